"""How the games of each period are played."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from goleague.analysis.corpus import BLACKS_POINTS, Corpus
from goleague.analysis.go.tokenizer import SMALLEST_WITH_CORNERS
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.game_record import Array
from goleague.selfplay.core.packed_games import PackedGames

MEASURES = {
    "captures": "Stones that a player captures",
    "ko_fights": "Ko fights a game",
    "height": "Line of early moves",
    "local": "Local answers",
    "length": "Moves a game",
    "margin": "Margin of counted wins",
    "resignations": "Resignations",
    "black_score": "Black's score",
}
SHARES = ("local", "resignations", "black_score")


@dataclass(frozen=True, kw_only=True)
class Style:
    size: int
    by: str
    """What a `period` is."""
    games: int
    periods: pl.DataFrame
    """`period`, `games`, each measure's mean, and its standard error in a column `…_se`."""
    warnings: tuple[str, ...] = ()


def measure_style(corpus: Corpus) -> Style:
    table, timeline, booked = corpus.table, corpus.timeline, corpus.table["book_moves"].to_numpy()
    of_seats = pl.concat(_of_seats(part, booked[first:]) for first, part in corpus.games.parts())
    # A game that is cut short at an edit has only some of its captures.
    is_whole = pl.Series((corpus.games.lengths == table["moves"].to_numpy()).repeat(2))
    of_seats = of_seats.with_columns(pl.when(is_whole).then(pl.col("captures", "ko_fights")))
    ending = pl.col("ending")
    of_games = table.select(
        game=pl.int_range(pl.len()),
        length="moves",
        margin=pl.when(pl.col("margin") != 0).then(pl.col("margin").abs()),
        resignations=pl.when(~ending.is_in(["unknown", "void"])).then(ending == "resignation"),
        black_score=BLACKS_POINTS,
    )
    seats = of_seats.hstack(of_games[np.arange(len(table)).repeat(2)])
    seats = seats.with_columns(index=timeline.periods.ravel())
    periods = (
        seats.filter(pl.col("index") >= 0, pl.col("length") > 0)
        .group_by("index", "game")  # The two seats of one game are no independent evidence.
        .mean()
        .group_by("index")
        .agg(
            pl.len().cast(pl.Int64).alias("games"),
            *(c for m in MEASURES for c in _mean_and_error(m)),
        )
        .sort("index")
    )
    return Style(
        size=corpus.size,
        by=timeline.by,
        games=int((corpus.games.lengths > 0).sum()),
        periods=periods.drop("index").insert_column(0, timeline.labels.gather(periods["index"])),
        warnings=corpus.warnings,
    )


def _mean_and_error(name: str) -> tuple[pl.Expr, pl.Expr]:
    column = pl.col(name).cast(pl.Float64)
    return column.mean(), (column.std() / column.count().sqrt()).alias(f"{name}_se")


def _of_seats(games: PackedGames, booked: Array) -> pl.DataFrame:
    """Black's row and White's for each game."""
    from goleague.selfplay.games.go.rules.replay import replay

    size, count, events = games.size, len(games.setup_of), replay(games)[0]
    game, turn = games.places()
    seat = 2 * game + (games.colours != BLACK)
    lines = np.array(np.divmod(games.moves.astype(np.int16), size))
    is_stone = lines[0] < size
    is_chosen = is_stone & (turn >= booked[game])
    is_answer = is_chosen & (turn > 0) & np.roll(is_stone, 1) & (seat != np.roll(seat, 1))
    distance = np.abs(lines - np.roll(lines, 1, axis=1)).max(axis=0)

    def total(values: Array) -> Array:
        return np.bincount(seat, values, minlength=2 * count).astype(float)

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
