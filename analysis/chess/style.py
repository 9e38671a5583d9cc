"""The measures of style in chess."""

from goleague.analysis.chess.boards import BOARDS
from goleague.analysis.corpus import BLACK_SCORE, Corpus
from goleague.analysis.piece_games import style
from goleague.analysis.style import Style, StyleMeasure
from goleague.selfplay.core.game_record import Array

MEASURES = (
    style.CAPTURES,
    style.CHECKS,
    StyleMeasure("castling", "Players who castle", "Castles", is_share=True),
    StyleMeasure("imbalance", "Difference in material, in pawns", "Imbalance"),
    StyleMeasure("length", "Plies a game", "Plies", digits=0),
    style.MATES,
    style.DRAWS,
    StyleMeasure("white_score", "White's score", "White", is_share=True),
)


def measure_style(corpus: Corpus) -> Style:
    return style.style_of_events(corpus, BOARDS, MEASURES, _of_sides, white_score=1 - BLACK_SCORE)


def _of_sides(sides: style.EventsBySide) -> dict[str, Array]:
    return {"castling": sides.total(sides.events["castles"])}
