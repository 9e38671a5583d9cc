"""Each player's wins, draws and losses as Black and as White."""

import polars as pl

from goleague.analysis.results import COLOUR_COUNTS

BY_COLOUR = pl.Schema({"name": pl.String} | dict.fromkeys(COLOUR_COUNTS, pl.Int64))


def results_by_colour(results: pl.DataFrame, players: pl.DataFrame) -> pl.DataFrame:
    """Sum up the `results` of a ResultSet, in the order of `players`. Repeated games count too."""
    games, draws, table = pl.col("games"), pl.col("draws"), players.select("name")
    for side, score in (("black", pl.col("score")), ("white", 1 - pl.col("score"))):
        wins = (score * games - draws / 2).round()
        counts = {"wins": wins, "draws": draws, "losses": games - draws - wins}
        sums = results.group_by(name=side).agg(
            count.sum().alias(f"{outcome}_as_{side}") for outcome, count in counts.items()
        )
        table = table.join(sums, "name", "left", maintain_order="left")
    return table.fill_null(0).cast(BY_COLOUR)
