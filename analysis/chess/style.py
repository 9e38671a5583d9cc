"""The measures of style in chess."""

import numpy as np
import polars as pl

from goleague.analysis.chess.boards import move_events
from goleague.analysis.corpus import BLACK_SCORE, Corpus
from goleague.analysis.style import Style, StyleMeasure, style_by_period
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.game_record import Array
from goleague.selfplay.core.packed_games import PackedGames

MEASURES = (
    StyleMeasure("captures", "Moves that capture", "Captures", is_share=True),
    StyleMeasure("checks", "Moves that give check", "Checks", is_share=True),
    StyleMeasure("castling", "Players who castle", "Castles", is_share=True),
    StyleMeasure("imbalance", "Difference in material, in pawns", "Imbalance"),
    StyleMeasure("length", "Plies a game", "Plies", digits=0),
    StyleMeasure("mates", "Checkmates", "Mates", is_share=True),
    StyleMeasure("draws", "Draws", "Draws", is_share=True),
    StyleMeasure("white_score", "White's score", "White", is_share=True),
)


def measure_style(corpus: Corpus) -> Style:
    table = corpus.table
    sides = pl.concat(
        _by_side(part, table.slice(first, len(part.lengths)))
        for first, part in corpus.games.parts()
    )
    games = table.select(
        length="moves", draws=pl.col("winner") == "draw", white_score=1 - BLACK_SCORE
    )
    sides = sides.hstack(games[np.arange(len(table)).repeat(2)])
    return style_by_period(corpus, MEASURES, sides)


def _by_side(games: PackedGames, table: pl.DataFrame) -> pl.DataFrame:
    """Return Black's row and White's row for each game."""
    events, (game, turn) = move_events(games, table["start"].to_list()), games.places()
    side, is_chosen = (
        2 * game + (games.colours != BLACK),
        turn >= table["book_moves"].to_numpy()[game],
    )

    def total(values: Array) -> Array:
        return np.bincount(side, values, minlength=2 * len(table)).astype(float)

    def mean(values: Array, among: Array) -> Array:
        with np.errstate(invalid="ignore"):
            means: Array = total(values * among) / total(among)
        return means

    is_quiet = ~(events["captures"] | np.roll(events["captures"], -1))  # No exchange is under way.
    columns = {
        "captures": mean(events["captures"], is_chosen),
        "checks": mean(events["checks"], is_chosen),
        "castling": total(events["castles"]),
        "imbalance": mean(np.abs(events["lead"]), is_chosen & is_quiet),
        "mates": total(events["mates"]).reshape(-1, 2).sum(axis=1).repeat(2),
    }
    return pl.DataFrame(columns, nan_to_null=True)
