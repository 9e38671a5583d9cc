"""Chess behind the GameAnalysis interface."""

from collections.abc import Iterator, Mapping, Sequence

from goleague.analysis.chess.notable import ChessNotableFinder
from goleague.analysis.corpus import Corpus
from goleague.analysis.diagram import Diagram
from goleague.analysis.named_positions import NamedPositions
from goleague.analysis.piece_games.analysis import PieceGameAnalysis
from goleague.analysis.piece_games.boards import BoardKernels
from goleague.analysis.replay import Replay
from goleague.analysis.style import Style
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.game_record import Array, GameRecord


class ChessAnalysis(PieceGameAnalysis):
    """A key is in UCI's notation, and text for people in SAN."""

    example_line = "1. e4 c5 2. Nf3"
    notation = "san"
    counts_plies = True
    notable_finder = ChessNotableFinder

    @property
    def boards(self) -> BoardKernels:
        from goleague.analysis.chess.boards import BOARDS

        return BOARDS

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

    def parse_line(self, text: str, start: str | None) -> Sequence[int]:
        from goleague.selfplay.games.chess.records.san import parse_line

        return parse_line(text, start)

    def write_moves(self, moves: Sequence[int] | Array, start: str | None) -> list[str]:
        from goleague.selfplay.games.chess.records.san import san_of

        return san_of(moves, start)

    def write_line(self, moves: Sequence[int], start: str | None) -> str:
        from goleague.selfplay.games.chess.records.san import movetext

        return movetext(moves, start)

    def move_number(self, index: int, start: str | None) -> str:
        from goleague.selfplay.games.chess.records.san import move_number

        return move_number(index, start)

    def named_positions(self) -> NamedPositions:
        from goleague.analysis.chess.names import eco_positions

        return eco_positions()

    def replay(self, record: GameRecord, source: str) -> Replay:
        from goleague.analysis.chess.replay import ChessReplay

        return ChessReplay(self.game, record, None, source)

    def style(self, corpus: Corpus) -> Style:
        from goleague.analysis.chess.style import measure_style

        return measure_style(corpus)
