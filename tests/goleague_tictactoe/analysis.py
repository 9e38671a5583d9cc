"""What the analyses and the dashboard need to know of tic-tac-toe. All of it is optional."""

from goleague.analysis.diagram import grid_diagram
from goleague.analysis.game_analysis import GameAnalysis
from goleague.selfplay.core.colours import BLACK, WHITE

MARKS = {WHITE: "X", BLACK: "O"}


class TicTacToeAnalysis(GameAnalysis):
    opening_names = {"Centre": "b2", "Opposite corners": "a1 c3"}  # noqa: RUF012

    @property
    def symmetries(self):
        return self.game.square_symmetries  # A move is the number of its square.

    def diagram(self, record, labels, heat):
        marks = {move: MARKS[side] for move, side in zip(record.moves, record.colours, strict=True)}
        return grid_diagram(3, marks, labels, heat)
