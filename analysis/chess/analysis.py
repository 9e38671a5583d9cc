"""Chess behind the GameAnalysis interface."""

from collections.abc import Iterable, Iterator, Mapping

from goleague.analysis.chess.notable import ChessNotableFinder
from goleague.analysis.chess.tokenizer import ChessTokenizer
from goleague.analysis.corpus import Corpus
from goleague.analysis.diagram import Diagram
from goleague.analysis.game_analysis import GameAnalysis
from goleague.analysis.named_positions import NamedPositions
from goleague.analysis.replay import Replay
from goleague.analysis.style import Style
from goleague.analysis.tokenizer import Tokenizer
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import GameRecord


class ChessAnalysis(GameAnalysis):
    """A key is in UCI's notation, and text for people in SAN. Either is read.

    Both need the rules, so each member loads Numba when it is called.
    """

    example_line = "1. e4 c5 2. Nf3"
    notation = "san"
    counts_plies = has_named_positions = has_style = True
    notable_finder = ChessNotableFinder

    def diagram(
        self, record: GameRecord, labels: Mapping[int, str], heat: Mapping[int, float]
    ) -> Diagram:
        """Pieces move, so only the last move is marked."""
        from goleague.analysis.chess.diagrams import position_diagram

        return position_diagram(record, heat)

    def diagrams(self, record: GameRecord) -> Iterator[Diagram]:
        from goleague.analysis.chess.diagrams import game_diagrams

        return game_diagrams(record)

    def flipped_diagrams(self, record: GameRecord) -> Iterator[Diagram]:
        from goleague.analysis.chess.diagrams import game_diagrams

        return game_diagrams(record, BLACK)

    def read_line(self, text: str, turn: int | None = None) -> tuple[list[int], list[int]]:
        return self.read_after(GameRecord.of(self.game), text)

    def read_after(
        self, record: GameRecord, text: str, turn: int | None = None
    ) -> tuple[list[int], list[int]]:
        from goleague.selfplay.games.chess.records.san import parse_line

        start = self._fen_after(record)
        try:
            moves = list(parse_line(text, start))
        except ValueError as error:
            raise LeagueError(f"{text[:60]!r} is not a line of moves: {error}.") from error
        turns = (WHITE, BLACK) if self.turn_after(record) == WHITE else (BLACK, WHITE)
        return moves, [turns[index % 2] for index in range(len(moves))]

    def line_text(self, key: str, turn: int | None = None) -> str:
        return self.text_after(GameRecord.of(self.game), key)

    def text_after(self, record: GameRecord, key: str, turn: int | None = None) -> str:
        from goleague.selfplay.games.chess.records.san import movetext

        return movetext(self.read_after(record, key)[0], self._fen_after(record))

    def move_texts(self, record: GameRecord) -> list[str]:
        from goleague.selfplay.games.chess.records.san import san_of

        return san_of(record.moves, record.start)

    def next_move_texts(self, record: GameRecord, moves: Iterable[int]) -> list[str]:
        from goleague.selfplay.games.chess.records.san import san_of

        start = self._fen_after(record)
        return [san_of([move], start)[0] for move in moves]

    def move_numbers(self, record: GameRecord) -> list[str]:
        from goleague.selfplay.games.chess.records.san import move_number

        return [move_number(index, record.start) for index in range(len(record.moves))]

    def tokenizer(self, in_corners: bool) -> Tokenizer:
        return super().tokenizer(in_corners) if in_corners else ChessTokenizer(self.game, None)

    def named_positions(self) -> NamedPositions:
        from goleague.analysis.chess.names import eco_positions

        return eco_positions()

    def replay(self, record: GameRecord, source: str) -> Replay:
        from goleague.analysis.chess.replay import ChessReplay

        return ChessReplay(self.game, record, None, source)

    def style(self, corpus: Corpus) -> Style:
        from goleague.analysis.chess.style import measure_style

        return measure_style(corpus)

    def turn_after(self, record: GameRecord) -> int:
        if record.start and not len(record.moves):
            return self.game.state_at(record.start).to_play
        return super().turn_after(record)

    def _fen_after(self, record: GameRecord) -> str | None:
        return self.replay(record, "The line").describe(-1) if len(record.moves) else record.start
