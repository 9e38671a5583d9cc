"""The interface between one game, such as Go, and everything that is shared between games."""

import hashlib
import importlib
import importlib.util
import pkgutil
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.diagnosis import Diagnosis
from goleague.selfplay.core.encoder import Encoder
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.core.network_format import NetworkFormat
from goleague.selfplay.core.scores import PAWN_SCALE
from goleague.selfplay.core.termination import Termination

if TYPE_CHECKING:
    from goleague.selfplay.core.record_format import RecordFormat
    from goleague.selfplay.core.rules import CompiledRules
    from goleague.selfplay.core.state import LegalMoves, State

DEFAULT_GAME = "go"
"""The game of a league, a checkpoint or a training run that names none."""

Opening: TypeAlias = tuple[int, ...]
"""Legal moves from the start of a game."""

_Player = TypeVar("_Player")

_BUILT_IN, _PLUGIN_PREFIX = "goleague.selfplay.games", "goleague_"
_VARIED_MOVES, _MOST_MISSES = range(2, 9, 2), 200


class SearchConstants(NamedTuple):
    """The numbers in the search that depend on the game."""

    dirichlet_alpha: float
    """The concentration of the root's noise. AlphaZero's is about 10 over the legal moves."""
    temperature_half_life: float
    """The number of moves in which the temperature goes halfway to its final value."""
    first_resignation: int
    """The number of moves before which nobody resigns."""
    margin_scale: float = 1.0
    """The lead, in points beyond the expected one, that earns half of the score utility."""
    proves_mates: bool = False
    """Whether the search proves wins and losses inside its tree, and plays by those proofs."""


@dataclass(frozen=True)
class Game(ABC):
    """One game under one set of rules. It loads neither torch nor Numba until a member needs them.

    A subclass is a frozen dataclass whose fields are its rules, and `str` puts them into words.
    A *move* is a whole number below 65,536 whose meaning is the game's own. The sides take turns.
    """

    name: ClassVar[str]
    """What `load_game` finds it by, and what leagues and checkpoints store."""
    version: ClassVar[int]
    """Raise it with any change to the rules that could alter a result."""
    first_side: ClassVar[int]
    """The colour that moves first: BLACK or WHITE."""
    has_margin: ClassVar[bool] = False
    """Whether a game that ends on the board is won by a number of points."""
    has_sizes: ClassVar[bool] = False
    """Whether it is played on boards of several sizes, so that pages name the board."""
    has_draws: ClassVar[bool] = False
    """Whether draws are common, so that our networks predict them and tables count them."""
    start_notation: ClassVar[str | None] = None
    """What the text of a starting position is called, in a game that can begin from any."""
    pawn_scale: ClassVar[float] = PAWN_SCALE
    """The lead in pawns, as its engines count them, at which the odds are ten to one."""
    adds_increment_first: ClassVar[bool] = False
    """Whether its clocks get their increment before each move, and not after it."""
    demo_visits: ClassVar[int] = 1
    """The fewest visits that show how far its bundled checkpoints rise. A demo must be quick."""
    training_rules: ClassVar[Mapping[str, Any]] = {}
    """The rules of a new training run, where they differ from the defaults."""

    size: int
    """The number of squares or points along one side of the board."""

    # Its rules.

    @classmethod
    def rule_names(cls) -> tuple[str, ...]:
        return tuple(field.name for field in fields(cls))

    @classmethod
    def with_rules(cls, usual: "Game | None" = None, /, **rules: Any) -> Self:
        """Return the game under these rules.

        A rule that is None or left out is as in `usual`, if that is the same game on the same
        board, and otherwise takes its default.
        """
        given = {name: value for name, value in rules.items() if value is not None}
        if unknown := sorted(given.keys() - cls.rule_names()):
            raise LeagueError(f"The game {cls.name} has no rule {unknown[0]}. Leave it out.")
        if isinstance(usual, cls) and given.get("size", usual.size) == usual.size:
            given = usual.rules | given
        return cls(**cls._complete(given))

    @classmethod
    def _complete(cls, rules: dict[str, Any]) -> dict[str, Any]:
        """Fill in the rules whose defaults depend on other rules."""
        return rules

    @property
    def rules(self) -> dict[str, Any]:
        """The rules by name, as files store them and as `with_rules` takes them."""
        return asdict(self)

    @classmethod
    def for_record(cls, record: GameRecord) -> Self:
        """Return the game under the rules that are nearest to a record's."""
        return cls.with_rules(size=record.size)

    def with_handicap(self, stones: int, komi: float | None = None) -> "Game":
        """Return the game in which Black starts with this many stones. Its `komi` has a default."""
        raise LeagueError(f"The game {self.name} has no handicap. Leave out --handicap.")

    @property
    def handicap(self) -> tuple[int, ...]:
        """The points that Black has before the first move. They are not among the `rules`."""
        return ()

    # Its sizes and constants.

    @property
    @abstractmethod
    def max_moves(self) -> int:
        """The length of the longest game."""

    @property
    @abstractmethod
    def typical_moves(self) -> float:
        """The length of a usual game, from which the time of a run is estimated."""

    @property
    @abstractmethod
    def max_legal(self) -> int:
        """The most legal moves that any position has."""

    @property
    @abstractmethod
    def policy_size(self) -> int:
        """The number of logits in a network's policy."""

    @property
    def policy_targets(self) -> NDArray[Any] | None:
        """[policy_size]: the square on which each logit's move ends, if pieces move."""
        return None

    @property
    def policy_groups(self) -> NDArray[Any] | None:
        """[planes of the policy]: a group for each, numbered from 0, if there are very many.

        A group shares its weights in our quickest networks. The game must have no symmetries.
        """
        return None

    @property
    def pass_move(self) -> int | None:
        """The move that passes, in a game that has one."""
        return None

    @property
    def symmetries(self) -> NDArray[np.uint16]:
        """[symmetries, policy_size]: where each takes each logit. The first changes nothing."""
        return np.arange(self.policy_size, dtype=np.uint16)[None]

    @property
    def square_symmetries(self) -> NDArray[np.uint16]:
        """[symmetries, size²]: where each takes each square. The first logits are the squares."""
        if len(self.symmetries) == 1:
            return np.arange(self.size**2, dtype=np.uint16)[None]
        return self.symmetries[:, : self.size**2]

    @property
    @abstractmethod
    def search_constants(self) -> SearchConstants: ...

    @classmethod
    def colours(cls, moves: int) -> NDArray[np.uint8]:
        """Return who plays each of the first this many moves."""
        return np.resize(np.array([cls.first_side, BLACK + WHITE - cls.first_side], "u1"), moves)

    # Playing it.

    @property
    @abstractmethod
    def kernels(self) -> "CompiledRules":
        """The rules as compiled code."""

    @abstractmethod
    def new_state(self, seed: int = 0) -> "State":
        """Return the starting position. `seed` is for its random moves."""

    def state_at(self, start: str | None, seed: int = 0) -> "State":
        """Return the position that `start` gives in the `start_notation`, or else the usual one.

        Raises ValueError, with the reason, for text that is no position.
        """
        if start is not None:
            raise ValueError(f"a game of {self.name} cannot begin from a written position")
        return self.new_state(seed)

    def normal_start(self, text: str) -> str | None:
        """Return a starting position as records hold it: in one form, and None for the usual one.

        Raises ValueError as `state_at` does.
        """
        self.state_at(text)
        return text

    def first_mover(self, start: str | None) -> int:
        """Return the colour that is to play at a start, which is as `normal_start` gives it."""
        return self.first_side

    def named_book(self, name: str) -> list[str] | None:
        """Return the starting positions of the built-in book of this name, if there is one."""
        return None

    def handicap_of(self, start: str | None) -> str | None:
        """Return the name of the handicap that a start is, in a game whose handicaps are books."""
        return None

    def material(self, positions: NDArray[Any]) -> NDArray[Any] | None:
        """Return the mover's lead in material in each position, in a game whose pieces differ.

        Training can learn it in place of a margin, and then `outcome` must give it as the margin.
        """
        return None

    @abstractmethod
    def ending(self, position: Any) -> str:
        """Say in a word or two why a position is the end of its game."""

    def legal_moves(self, positions: NDArray[Any], symmetry: Any = 0) -> "LegalMoves":
        """Return the legal moves of each position, and which logits they have under a symmetry."""
        from goleague.selfplay.core.state import LegalMoves

        rows = self.symmetries[np.broadcast_to(symmetry, len(positions))]
        return LegalMoves.of(positions, rows, self.max_legal)

    def random_state(self, moves: int, seed: int) -> "State":
        """Return the position after this many random moves, or the last before the game ended."""
        state = self.new_state(seed)
        for _ in range(moves):
            before = np.array([state.position])[0]
            state.play(state.random_move())
            if state.is_over:
                state.position = before
                break
        return state

    # Moves, openings and records.

    @abstractmethod
    def parse_move(self, text: str) -> int:
        """Raises ValueError, with the reason, for text that is not a move."""

    @abstractmethod
    def format_move(self, move: int) -> str:
        """Return the move as one word, which `parse_move` reads."""

    def fingerprint(self, moves: NDArray[np.uint16]) -> int:
        """Return a signed 64-bit hash that a game shares only with any symmetric copies."""
        digest = hashlib.blake2b(moves.astype("<u2").tobytes(), digest_size=8).digest()
        return int.from_bytes(digest, signed=True)

    def read_move(self, state: "State", text: str) -> int:
        """Like `parse_move`, but it also takes the spellings that only a position can explain."""
        return self.parse_move(text)

    def parse_opening(self, text: str) -> Opening:
        """Read the first moves of a game, legal or not. Raises ValueError as `parse_move` does."""
        return tuple(map(self.parse_move, re.findall(r"[^\s,;]+", text)))

    @property
    def opening_moves(self) -> int:
        """How many moves are taken from each line of a book, unless the user says."""
        return max(1, int(self.typical_moves / 4))

    def varied_openings(
        self, line: Opening, seed: int, start: str | None = None
    ) -> Iterator[Opening]:
        """Yield different moves to add to `line`, for players who would otherwise repeat a game."""
        generator, seen = np.random.default_rng(seed), set[int]()
        for length in _VARIED_MOVES:
            misses = 0
            while misses < _MOST_MISSES:
                state, misses = self.state_at(start, int(generator.integers(2**63))), misses + 1
                state.replay(np.array(line))
                while len(state.moves) < len(line) + length and not state.is_over:
                    state.play(state.random_move())
                key = self.fingerprint(np.array(state.moves, np.uint16))
                if not state.is_over and key not in seen:
                    seen.add(key)
                    misses = 0
                    yield tuple(state.moves[len(line) :])

    @classmethod
    @abstractmethod
    def records(cls) -> "RecordFormat":
        """Return the format of the game's record files. Each record carries its own rules."""

    def positions_of(self, record: GameRecord) -> NDArray[Any]:
        """Return the position before each move of a record. Raises ValueError if one is illegal."""
        return self.state_at(record.start).replay(record.moves)

    # Networks. From here on, `Any` stands for the higher layer's class that the docstring names.

    @classmethod
    @abstractmethod
    def encoders(cls) -> Mapping[str, Encoder]:
        """Return the game's input encodings by name. The first is the default."""

    @classmethod
    def training_inputs(cls) -> Mapping[str, str]:
        """Return which of its encodings stands in for each that a recipe names and it lacks."""
        return {}

    @classmethod
    def custom_encoder(cls, function: Callable[[Any], Any]) -> Encoder:
        """Return an encoder that shows each position to a function from the user's loader."""
        raise PlayerError(f"its loader must name an encoding: {' or '.join(cls.encoders())}.")

    @classmethod
    def lacks_pass(cls, moves: int) -> bool:
        """Return whether a policy of this many moves has every one but the pass, which is last."""
        return False

    @classmethod
    def network_formats(cls) -> Sequence[NetworkFormat]:
        """Return the other programs' network files that a built-in game can read."""
        return ()

    def check_network(self, backend: Any) -> Diagnosis | None:
        """Look for the usual mistakes of a loader in a `Backend`. None means there is no check."""
        return None

    # Players. Every game has networks, `random` and `rollout`, and need have no others.

    @classmethod
    def default_baselines(cls) -> list[str]:
        """Return the players that a pool is rated against when the user names none."""
        return ["random", "rollout@visits=200"]

    @classmethod
    def player_options(cls) -> Mapping[str, Sequence[str]]:
        """Return the game's own kinds of PLAYER, such as an engine, each with its options' names.

        Under `network` and `rollout` are any options that it adds to those shared kinds.
        `engine` has those of the user's own engines, if the protocol can send budgets and options.
        """
        return {}

    def make_player(
        self, kind: str, options: Mapping[str, str], timeout: float, resigns: bool
    ) -> tuple[Any, dict[str, object]]:
        """Return a `Player` of one of the game's own kinds, and the options that its name shows.

        If there are none to show, it is named as the user wrote it. Bad values raise a LeagueError.
        """
        raise NotImplementedError(f"{self.name} lists the player {kind}, but does not make it.")

    def customise_player(self, player: _Player, options: Mapping[str, str]) -> _Player:
        """Apply the options that the game adds to a network, to `rollout` or to an engine."""
        return player

    def engine_client(self, player: Any) -> Any:
        """Return the `Engine` that speaks the game's protocol to an `EnginePlayer`."""
        raise PlayerError(f"league knows no protocol for engines that play {self.name}.")

    @property
    def resigns_by_default(self) -> bool:
        """Where draws are common, a weak side often fails to win a won game."""
        return not self.has_draws

    @property
    def takes_referee(self) -> bool:
        """Whether it has an `adjudicate` of its own, since its rules do not decide every game."""
        return type(self).adjudicate is not Game.adjudicate

    def adjudicate(
        self, moves: Sequence[int], on_board: Termination, engines: Sequence[Any], referee: Any
    ) -> Termination:
        """Correct the result of a game that an `Engine` played out. `referee` may be None."""
        return on_board

    def alphabeta(self, player: Any, seed: int) -> Any:
        """Return the `Searcher` of an `AlphaBetaPlayer`."""
        raise PlayerError(f"there is no alpha-beta search for {self.name}.")

    def mixed_evaluator(self, mix: Any, backend: Any) -> Any:
        """Return a `LeafEvaluator` that adds a `Mix`'s learnt rollouts to a `Backend` or None."""
        raise PlayerError(f"there are no learnt rollouts for {self.name}.")


@cache
def load_game(name: str) -> type[Game]:
    """Return the subclass of Game in the module `game` of the package of that name."""
    module = importlib.import_module(f"{game_package(name)}.game")
    for value in vars(module).values():
        if isinstance(value, type) and issubclass(value, Game) and vars(value).get("name") == name:
            return value
    raise LeagueError(f"{module.__file__} must define a subclass of Game whose name is {name!r}.")


def game_package(name: str) -> str:
    """A game is a folder of `selfplay/games`, or else an installed package `goleague_NAME`."""
    if name in built_in_games():
        return f"{_BUILT_IN}.{name}"
    if name.isidentifier() and importlib.util.find_spec(_PLUGIN_PREFIX + name):
        return _PLUGIN_PREFIX + name
    raise LeagueError(
        f"There is no game {name!r}. This league plays {', '.join(built_in_games())}, and any game "
        f"that is installed as a package {_PLUGIN_PREFIX}NAME."
    )


@cache
def built_in_games() -> list[str]:
    folders = importlib.import_module(_BUILT_IN).__path__
    return sorted(module.name for module in pkgutil.iter_modules(folders))
