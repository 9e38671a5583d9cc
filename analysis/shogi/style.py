"""The measures of style in shogi."""

import polars as pl

from goleague.analysis.corpus import BLACK_SCORE, Corpus
from goleague.analysis.piece_games import style
from goleague.analysis.shogi.boards import BOARDS
from goleague.analysis.style import Style, StyleMeasure
from goleague.selfplay.core.game_record import Array

MEASURES = (
    style.CAPTURES,
    style.CHECKS,
    StyleMeasure("drops", "Moves that drop a piece", "Drops", is_share=True),
    StyleMeasure("promotions", "Moves that promote", "Promotes", is_share=True),
    StyleMeasure("entering", "Players whose king enters", "Enters", is_share=True),
    StyleMeasure("imbalance", "Difference in material, in points", "Imbalance"),
    StyleMeasure("length", "Moves a game", "Moves", digits=0),
    style.MATES,
    style.DRAWS,
    StyleMeasure("black_score", "Black's score without handicap", "Black", is_share=True),
)


def measure_style(corpus: Corpus) -> Style:
    handicaps = list(filter(corpus.game.handicap_of, corpus.table["start"].unique()))
    score = pl.when(~pl.col("start").is_in(handicaps).fill_null(False)).then(BLACK_SCORE)
    return style.style_of_events(corpus, BOARDS, MEASURES, _of_sides, black_score=score)


def _of_sides(sides: style.EventsBySide) -> dict[str, Array]:
    return {
        "drops": sides.mean(sides.events["drops"]),
        "promotions": sides.mean(sides.events["promotes"]),
        "entering": sides.total(sides.events["enters"]).clip(max=1),
    }
