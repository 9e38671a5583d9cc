"""The interface between one game and the analyses, figures and pages that all games share."""

import importlib
import importlib.util
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import ClassVar

import numpy as np

from goleague.analysis.corpus import Corpus
from goleague.analysis.diagram import Diagram, move_list_diagram
from goleague.analysis.named_positions import NamedOpening, NamedPositions, Starts
from goleague.analysis.notable import NotableFinder
from goleague.analysis.replay import Replay
from goleague.analysis.strategies import StrategyGroup
from goleague.analysis.style import Style
from goleague.analysis.tokenizer import END, MAX_LINE_MOVES, Tokenizer
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game, built_in_games, game_package
from goleague.selfplay.core.game_record import Array, GameRecord, packed
from goleague.selfplay.core.packed_games import PackedGames, pack


class GameAnalysis:
    """What one game gives the analyses.

    Every member has a default for any game. The defaults for joseki and style raise a LeagueError.

    A game subclasses it in a module `analysis`: in `goleague.analysis.NAME` if it is built in, and
    otherwise in its own package. Most games need only `diagram`, and perhaps `symmetries` and
    `opening_names`. A *line* is a sequence of moves, and its *key* is its text in JSON.
    """

    opening_names: ClassVar[Mapping[str, str]] = {}
    """By name, lines from the start of a game, as `read_line` reads them."""
    example_line: ClassVar[str] = "Moves, separated by spaces"
    """What an empty text box for a line shows."""
    notation: ClassVar[str | None] = None
    """The name of the notation of `move_texts`, if that is not the keys'. JSON then has both."""
    counts_plies: ClassVar[bool] = False
    """Whether people number a move of each side as one, and call a single move a ply."""
    has_named_positions: ClassVar[bool] = False
    """Whether `named_positions` is implemented."""
    has_strategies: ClassVar[bool] = False
    """Whether `strategies` gives any. Such a game also has named positions."""
    has_joseki: ClassVar[bool] = False
    """Whether `tokenizer` can give corner sequences."""
    has_style: ClassVar[bool] = False
    """Whether `style` is implemented."""
    notable_finder: ClassVar[type[NotableFinder]] = NotableFinder

    def __init__(self, game: Game) -> None:
        self.game = game

    @property
    def symmetries(self) -> Array | None:
        """[symmetries, moves]: where each symmetry of the board takes each move."""
        return None

    # Pictures

    def diagram(
        self, record: GameRecord, labels: Mapping[int, str], heat: Mapping[int, float]
    ) -> Diagram:
        """Draw the board after the record's moves.

        `labels` marks some of the moves played, and `heat` gives shares of possible next moves.
        """
        return move_list_diagram(list(map(self.game.format_move, record.moves.tolist())))

    def diagrams(self, record: GameRecord) -> Iterator[Diagram]:
        """Draw the board before each move and after the last, with the latest move marked."""
        yield self.diagram(record.first(0), {}, {})
        for count, move in enumerate(record.moves.tolist(), start=1):
            yield self.diagram(record.first(count), {move: "•"}, {})

    def flipped_diagrams(self, record: GameRecord) -> Iterator[Diagram] | None:
        """Return `diagrams` as the second player sees them, in a game whose board has sides."""
        return None

    def line_diagram(
        self, key: str, start: GameRecord | None = None, is_corner: bool = False
    ) -> Diagram:
        """Draw a line with numbered moves. It follows `start`, or else begins a game."""
        start = start or GameRecord.of(self.game)
        record = self.extend(start, key)
        line = record.moves[len(start.moves) :].tolist()
        return self.diagram(record, {move: str(n) for n, move in enumerate(line, start=1)}, {})

    # Lines as text. `turn` is the colour that is to play, and by default the game's first side.

    def read_line(self, text: str, turn: int | None = None) -> tuple[list[int], list[int]]:
        """Return the moves and colours of a key, or of a line that a user wrote."""
        try:
            moves = [self.game.parse_move(word) for word in re.findall(r"[^\s,;]+", text)]
        except ValueError as error:
            raise LeagueError(f"{text[:60]!r} is not a line of moves: {error}.") from error
        turn = turn or self.game.first_side
        return moves, np.resize([turn, BLACK + WHITE - turn], len(moves)).tolist()

    def line_key(self, moves: Sequence[int], colours: Sequence[int]) -> str:
        return " ".join(map(self.game.format_move, moves))

    def line_text(self, key: str, turn: int | None = None) -> str:
        """Return a key as people write it."""
        return key

    def read_after(
        self, record: GameRecord, text: str, turn: int | None = None
    ) -> tuple[list[int], list[int]]:
        """Do as `read_line`, for a line that follows a record's moves."""
        return self.read_line(text, turn or self.turn_after(record))

    def text_after(self, record: GameRecord, key: str, turn: int | None = None) -> str:
        """Do as `line_text`, for a line that follows a record's moves."""
        return self.line_text(key, turn or self.turn_after(record))

    def move_texts(self, record: GameRecord) -> list[str]:
        """Return each move of a record as people write it."""
        return list(map(self.game.format_move, record.moves.tolist()))

    def next_move_texts(self, record: GameRecord, moves: Iterable[int]) -> list[str]:
        """Return as people write them some moves, each of which could follow the record's."""
        return list(map(self.game.format_move, moves))

    def move_numbers(self, record: GameRecord) -> list[str]:
        """Return the number by which people know each move of a record."""
        return [str(number) for number in range(1, len(record.moves) + 1)]

    # Openings

    def tokenizer(self, in_corners: bool) -> Tokenizer:
        if in_corners:
            raise LeagueError(
                f"The game {self.game.name} has no joseki.",
                "`league openings` counts its openings.",
            )
        return Tokenizer(self.game, self.symmetries)

    def tokens_of(self, line: str, tokenizer: Tokenizer) -> Array:
        """Return the folded tokens of a written line."""
        moves, colours = self.read_line(line)
        if not 1 <= len(moves) <= MAX_LINE_MOVES:
            raise LeagueError(
                f"A line has 1 to {MAX_LINE_MOVES} moves, and {line[:60]!r} has {len(moves)}."
            )
        games = pack(self.game.size, [(np.array(moves, "<u2").data, bytes(colours), None)])
        tokens: Array = max((row[row != END] for row in tokenizer.rows(games).tokens), key=len)
        return tokens

    def named_lines(self, tokenizer: Tokenizer) -> dict[str, Array]:
        """Return the folded tokens of each line that has a name."""
        return {name: self.tokens_of(text, tokenizer) for name, text in self.opening_names.items()}

    def formations(self, openings: Array) -> Iterator[tuple[str, Array, Array]]:
        """Yield the named sets of moves that the first player may play in any order.

        Each comes with its name, its tokens, and a mask of the rows of `openings` that have it.
        """
        return iter(())

    def named_positions(self) -> NamedPositions:
        raise LeagueError(
            f"The game {self.game.name} has no table of named positions.",
            "--line chooses an opening by its moves.",
        )

    def strategies(self, games: PackedGames) -> Sequence[StrategyGroup]:
        """Classify the opening of each player of some games from the usual start."""
        return ()

    # Positions and style

    def game_of(self, record: GameRecord) -> Game:
        """Return the game under any rules that the record itself states."""
        return self.game

    def replay(self, record: GameRecord, source: str) -> Replay:
        return Replay(self.game, record, self.symmetries, source)

    def can_replay(self, games: PackedGames) -> Array:
        """Return a mask of the games to take positions from. `replay` refuses a faulty one."""
        return np.ones(len(games.lengths), bool)

    def style(self, corpus: Corpus) -> Style:
        raise LeagueError(f"The game {self.game.name} has no measures of style.")

    def turn_after(self, record: GameRecord) -> int:
        return record.turn_at(len(record.moves), self.game.first_side)

    # These follow from the members above, and are not meant to be overridden.

    def line_after(self, record: GameRecord, moves: Sequence[int]) -> str:
        """Return as people write them some moves, in turn, that follow a record's."""
        turn = self.turn_after(record)
        colours = np.resize([turn, BLACK + WHITE - turn], len(moves)).tolist()
        return self.text_after(record, self.line_key(moves, colours))

    def opening_of(self, record: GameRecord) -> NamedOpening | None:
        return self.openings_of(packed([record]), [record.start])[0]

    def openings_of(self, games: PackedGames, starts: Starts = None) -> list[NamedOpening | None]:
        """Return the last named position in the first part of each game, where there is one."""
        if not self.has_named_positions:
            return [None] * len(games.lengths)
        return self.named_positions().of_games(games, starts)

    def extend(self, record: GameRecord, line: str) -> GameRecord:
        """Return the record with the moves of a written line added."""
        return record.extended(*self.read_after(record, line))


def analysis_of(game: Game) -> GameAnalysis:
    return _analysis_class(game.name)(game)


@cache
def _analysis_class(name: str) -> type[GameAnalysis]:
    package = f"goleague.analysis.{name}" if name in built_in_games() else game_package(name)
    module = f"{package}.analysis"
    if not (importlib.util.find_spec(package) and importlib.util.find_spec(module)):
        return GameAnalysis
    classes = (v for v in vars(importlib.import_module(module)).values() if isinstance(v, type))
    own = (it for it in classes if issubclass(it, GameAnalysis) and it.__module__ == module)
    return next(own, GameAnalysis)
