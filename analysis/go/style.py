"""Go's measures of style."""

import numpy as np
import polars as pl

from goleague.analysis.corpus import BLACK_SCORE, Corpus
from goleague.analysis.go.tokenizer import SMALLEST_WITH_CORNERS
from goleague.analysis.style import Style, StyleMeasure, style_by_period
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.game_record import Array
from goleague.selfplay.core.packed_games import PackedGames

MEASURES = (
    StyleMeasure("captures", "Stones that a player captures", "Captures"),
    StyleMeasure("ko_fights", "Ko fights a game", "Kos", digits=2),
    StyleMeasure("height", "Line of early moves", "Height", digits=2),
    StyleMeasure("local", "Local answers", "Local", is_share=True),
    StyleMeasure("length", "Moves a game", "Moves", digits=0),
    StyleMeasure("margin", "Margin of counted wins", "Margin"),
    StyleMeasure("resignations", "Resignations", "Resigned", is_share=True),
    StyleMeasure("black_score", "Black's score", "Black", is_share=True),
)


def measure_style(corpus: Corpus) -> Style:
    table, book_moves = corpus.table, corpus.table["book_moves"].to_numpy()
    sides = pl.concat(_by_side(part, book_moves[first:]) for first, part in corpus.games.parts())
    # A game that is cut short at an edit has only some of its captures.
    is_whole = pl.Series((corpus.games.lengths == table["moves"].to_numpy()).repeat(2))
    sides = sides.with_columns(pl.when(is_whole).then(pl.col("captures", "ko_fights")))
    ending = pl.col("ending")
    games = table.select(
        length="moves",
        margin=pl.when(pl.col("margin") != 0).then(pl.col("margin").abs()),
        resignations=pl.when(~ending.is_in(["unknown", "void"])).then(ending == "resignation"),
        black_score=BLACK_SCORE,
    )
    return style_by_period(corpus, MEASURES, sides.hstack(games[np.arange(len(table)).repeat(2)]))


def _by_side(games: PackedGames, book_moves: Array) -> pl.DataFrame:
    """Return Black's row and White's row for each game."""
    from goleague.selfplay.games.go.rules.replay import replay

    size, count, events = games.size, len(games.setup_of), replay(games)[0]
    game, turn = games.places()
    side = 2 * game + (games.colours != BLACK)
    lines = np.array(np.divmod(games.moves.astype(np.int16), size))
    is_stone = lines[0] < size
    is_chosen = is_stone & (turn >= book_moves[game])
    is_answer = is_chosen & (turn > 0) & np.roll(is_stone, 1) & (side != np.roll(side, 1))
    distance = np.abs(lines - np.roll(lines, 1, axis=1)).max(axis=0)

    def total(values: Array) -> Array:
        return np.bincount(side, values, minlength=2 * count).astype(float)

    def mean(values: Array, among: Array) -> Array:
        with np.errstate(invalid="ignore"):
            means: Array = total(values * among) / total(among)
        return means

    height = np.minimum(lines, size - 1 - lines).min(axis=0) + 1
    columns = {
        "captures": total(events["captures"].clip(min=0)),
        "ko_fights": total(events["ko"] == 2).reshape(-1, 2).sum(axis=1).repeat(2),
        "height": mean(height, is_chosen & (turn < size**2 // 4)),
        "local": mean(distance <= (3 if size >= SMALLEST_WITH_CORNERS else 2), is_answer),
    }
    return pl.DataFrame(columns, nan_to_null=True)
