"""Print the results of `league scale`."""

import polars as pl
from rich.console import Console

from goleague.analysis.formatting import number, rating_interval
from goleague.league.display.costs import print_costs
from goleague.league.display.standings import print_references
from goleague.league.display.terminal import make_table, plain, print_warnings
from goleague.league.standings.scaling import Scaling
from goleague.ratings.units import Z95


def print_scaling(console: Console, scaling: Scaling) -> None:
    table = make_table(
        ["Player"], [scaling.unit.title(), "Elo", "95% interval", "Games", "Elo a doubling"]
    )
    label = pl.when(pl.col("player").is_first_distinct()).then("player").otherwise(pl.lit(""))
    rows = scaling.points.with_columns(player=label).rows(named=True)
    baselines = scaling.standings.players.join(
        scaling.points, "name", "anti", maintain_order="left"
    )
    for row in rows + baselines.rows(named=True):
        budget = f"{row['budget']:,g}" if "budget" in row else ""
        figures = number(row["elo"]), rating_interval(row), number(row["games"])
        gain = number(row.get("elo_per_doubling"))
        name = plain(row.get("player", row["name"]))
        table.add_row(name, budget, *figures, gain, style="" if budget else "dim")
    console.print(table)
    print_costs(console, pl.concat([scaling.points, baselines], how="diagonal_relaxed"))
    console.print()
    for player, slope, error in scaling.slopes.drop_nulls().iter_rows():
        text = (
            f"{player}: {number(slope)} ± {number(Z95 * error)} Elo per doubling of {scaling.unit}."
        )
        console.print(plain(text, "bold"))
    print_references(console, scaling.standings)
    print_warnings(console, scaling.standings.warnings)
