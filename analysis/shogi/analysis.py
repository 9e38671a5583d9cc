"""Shogi behind the GameAnalysis interface."""

from collections.abc import Iterator, Mapping, Sequence

from goleague.analysis.corpus import Corpus
from goleague.analysis.diagram import Diagram
from goleague.analysis.named_positions import NamedPositions
from goleague.analysis.piece_games.analysis import PieceGameAnalysis
from goleague.analysis.piece_games.boards import BoardKernels
from goleague.analysis.replay import Replay
from goleague.analysis.shogi.notable import ShogiNotableFinder
from goleague.analysis.strategies import StrategyGroup
from goleague.analysis.style import Style
from goleague.selfplay.core.colours import WHITE
from goleague.selfplay.core.game_record import Array, GameRecord
from goleague.selfplay.core.packed_games import PackedGames


class ShogiAnalysis(PieceGameAnalysis):
    """A key is in USI's notation, and text for people in the Western one."""

    example_line = "P-7f P-3d P-2f"
    notation = "western"
    has_strategies = True
    notable_finder = ShogiNotableFinder

    @property
    def boards(self) -> BoardKernels:
        from goleague.analysis.shogi.boards import BOARDS

        return BOARDS

    def diagram(
        self, record: GameRecord, labels: Mapping[int, str], heat: Mapping[int, float]
    ) -> Diagram:
        """Pieces move, so only the last move is marked."""
        from goleague.analysis.shogi.diagrams import position_diagram

        return position_diagram(record, heat)

    def diagrams(self, record: GameRecord) -> Iterator[Diagram]:
        from goleague.analysis.shogi.diagrams import game_diagrams

        return game_diagrams(record)

    def flipped_diagrams(self, record: GameRecord) -> Iterator[Diagram]:
        from goleague.analysis.shogi.diagrams import game_diagrams

        return game_diagrams(record, WHITE)

    def parse_line(self, text: str, start: str | None) -> Sequence[int]:
        from goleague.selfplay.games.shogi.records.western import parse_line

        return parse_line(text, start)

    def write_moves(self, moves: Sequence[int] | Array, start: str | None) -> list[str]:
        from goleague.selfplay.games.shogi.records.western import western_of

        return western_of(moves, start)

    def move_number(self, index: int, start: str | None) -> str:
        from goleague.selfplay.games.shogi.records.western import ply_number

        return ply_number(index, start)

    def named_positions(self) -> NamedPositions:
        from goleague.analysis.shogi.names import named_lines

        return named_lines()

    def strategies(self, games: PackedGames) -> Sequence[StrategyGroup]:
        from goleague.analysis.shogi.strategies import strategy_groups

        return strategy_groups(games)

    def replay(self, record: GameRecord, source: str) -> Replay:
        from goleague.analysis.shogi.replay import ShogiReplay

        return ShogiReplay(self.game, record, None, source)

    def style(self, corpus: Corpus) -> Style:
        from goleague.analysis.shogi.style import measure_style

        return measure_style(corpus)
