"""The interface between one game, such as Go, and everything that is shared between games."""

import importlib
import importlib.util
import pkgutil
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.errors import LeagueError

if TYPE_CHECKING:
    from goleague.selfplay.core.record_format import RecordFormat

DEFAULT_GAME = "go"
"""The game of a league, a checkpoint or a training run that names none."""

Opening: TypeAlias = tuple[int, ...]
"""Legal moves from the start of a game."""

_Player = TypeVar("_Player")

_BUILT_IN, _PLUGIN_PREFIX = "goleague.selfplay.games", "goleague_"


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
    """BLACK or WHITE."""

    size: int
    """The number of squares or points along one side of the board."""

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
    def symmetries(self) -> NDArray[np.uint16]:
        """[symmetries, policy_size]: where each takes each logit. The first changes nothing."""
        return np.arange(self.policy_size, dtype=np.uint16)[None]

    @abstractmethod
    def parse_move(self, text: str) -> int:
        """Raises ValueError, with the reason, for text that is not a move."""

    @abstractmethod
    def format_move(self, move: int) -> str:
        """Return the move as one word, which `parse_move` reads."""

    @abstractmethod
    def fingerprint(self, moves: NDArray[np.uint16]) -> int:
        """Return a signed 64-bit hash that a game shares only with its symmetric copies."""

    @classmethod
    @abstractmethod
    def records(cls) -> "RecordFormat":
        """Return the format of the game's record files. Each record carries its own rules."""

    @classmethod
    def colours(cls, moves: int) -> NDArray[np.uint8]:
        """Return who plays each of the first so many moves."""
        return np.resize(np.array([cls.first_side, BLACK + WHITE - cls.first_side], "u1"), moves)

    @classmethod
    def default_baselines(cls) -> list[str]:
        """Return the players that a pool is rated against when the user names none."""
        return ["random", "rollout@visits=200"]

    @classmethod
    def player_options(cls) -> Mapping[str, Sequence[str]]:
        """Return the game's own kinds of PLAYER, such as an engine, each with its options' names.

        Under `network` and `rollout` are any options that it adds to those shared kinds.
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
        """Apply the options that the game adds to a network or to `rollout`."""
        return player

    @property
    def opening_moves(self) -> int:
        """How many moves are taken from each line of a book, unless the user says."""
        return max(1, int(self.typical_moves / 4))

    def parse_opening(self, text: str) -> Opening:
        """Read the first moves of a game, legal or not. Raises ValueError as `parse_move` does."""
        return tuple(map(self.parse_move, re.findall(r"[^\s,;]+", text)))


@cache
def load_game(name: str) -> type[Game]:
    """Return the subclass of Game in the module `game` of the package of that name."""
    module = importlib.import_module(f"{game_package(name)}.game")
    return next(
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Game) and vars(value).get("name") == name
    )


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
