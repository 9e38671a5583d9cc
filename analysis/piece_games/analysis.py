"""The part of GameAnalysis that is the same in chess and shogi."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from goleague.analysis.game_analysis import GameAnalysis
from goleague.analysis.piece_games.boards import BoardKernels
from goleague.analysis.piece_games.tokenizer import PositionTokenizer
from goleague.analysis.tokenizer import Tokenizer
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import Array, GameRecord


class PieceGameAnalysis(GameAnalysis, ABC):
    """A key is in the engines' notation, and text for people in the players'. Either is read.

    The players' notation needs the rules, so each member loads Numba when it is called. A `start`
    is as a record's.
    """

    has_named_positions = has_style = True

    @property
    @abstractmethod
    def boards(self) -> BoardKernels: ...

    @abstractmethod
    def parse_line(self, text: str, start: str | None) -> Sequence[int]:
        """Raises ValueError, naming the move, unless all are legal."""

    @abstractmethod
    def write_moves(self, moves: Sequence[int] | Array, start: str | None) -> list[str]: ...

    @abstractmethod
    def move_number(self, index: int, start: str | None) -> str: ...

    def write_line(self, moves: Sequence[int], start: str | None) -> str:
        return " ".join(self.write_moves(moves, start))

    def read_line(self, text: str, turn: int | None = None) -> tuple[list[int], list[int]]:
        return self.read_after(GameRecord.of(self.game), text)

    def read_after(
        self, record: GameRecord, text: str, turn: int | None = None
    ) -> tuple[list[int], list[int]]:
        start = self._position_after(record)
        try:
            moves = list(self.parse_line(text, start))
        except ValueError as error:
            raise LeagueError(f"{text[:60]!r} is not a line of moves: {error}.") from error
        turns = (WHITE, BLACK) if self.turn_after(record) == WHITE else (BLACK, WHITE)
        return moves, [turns[index % 2] for index in range(len(moves))]

    def line_text(self, key: str, turn: int | None = None) -> str:
        return self.text_after(GameRecord.of(self.game), key)

    def text_after(self, record: GameRecord, key: str, turn: int | None = None) -> str:
        return self.write_line(self.read_after(record, key)[0], self._position_after(record))

    def move_texts(self, record: GameRecord) -> list[str]:
        return self.write_moves(record.moves, record.start)

    def next_move_texts(self, record: GameRecord, moves: Iterable[int]) -> list[str]:
        start = self._position_after(record)
        return [self.write_moves([move], start)[0] for move in moves]

    def move_numbers(self, record: GameRecord) -> list[str]:
        return [self.move_number(index, record.start) for index in range(len(record.moves))]

    def tokenizer(self, in_corners: bool) -> Tokenizer:
        if in_corners:
            return super().tokenizer(in_corners)
        return PositionTokenizer(self.game, self.boards.position_keys)

    def turn_after(self, record: GameRecord) -> int:
        if record.start and not len(record.moves):
            return self.game.first_mover(record.start)
        return super().turn_after(record)

    def _position_after(self, record: GameRecord) -> str | None:
        return self.replay(record, "The line").describe(-1) if len(record.moves) else record.start
