"""What the charts of ratings share: one scale, intervals without limits, and baselines."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import polars as pl

from goleague.analysis.charts.chart import MOST_CURVES, Curve, omitted
from goleague.analysis.results import StandingsLike
from goleague.analysis.timeline import natural_order
from goleague.selfplay.core.errors import LeagueError

LOW, HIGH = pl.col("low").fill_null(-math.inf), pl.col("high").fill_null(math.inf)
"""The ends of a rating's interval, which are null in a result where they have no limit."""
TRAINING_TITLES = {
    "steps": "Training steps",
    "games": "Training games",
    "hours": "Hours of training",
    "cpu_hours": "CPU hours of training",
    "order": "Checkpoint",
}
_MOST_BASELINES = 8


class OneScale(NamedTuple):
    """The players of one group, and what a chart says of them and of the others."""

    players: pl.DataFrame
    reference: str
    omissions: list[str]

    @property
    def note(self) -> str:
        return f"Elo and its 95% intervals are relative to {self.reference}."


def on_one_scale(standings: StandingsLike, wanted: Iterable[str] = ()) -> OneScale:
    """Choose the group with the most `wanted` players, or else with the most players."""
    players, omissions = standings.players, []
    if "role" in players.columns:
        is_superseded = pl.col("role").eq_missing("superseded")
        omissions += omitted(players.filter(is_superseded)["name"], "superseded")
        players = players.filter(~is_superseded)
    omissions += omitted(players.filter(pl.col("elo").is_null())["name"], "not rated yet")
    if (players := players.drop_nulls("elo")).is_empty():
        raise LeagueError("No player is rated yet.", "Play some games with `league run`.")
    sizes = players.group_by("group").agg(pl.col("name").is_in(list(wanted)).sum(), pl.len())
    group = sizes.sort("name", "len", "group", descending=[True, True, False])["group"][0]
    others = players.filter(pl.col("group") != group)["name"]
    omissions += omitted(others, "no games link them to the rest")
    reference = standings.groups.filter(group=group)["reference"][0]
    return OneScale(players.filter(group=group), reference, omissions)


def rating_curves(
    players: pl.DataFrame, label: str, x: str, is_joined: bool = True
) -> tuple[list[Curve], list[str]]:
    """Return a curve for each `label`, and the omissions. The longest curves are kept."""
    top = pl.col(label).str.split("/").list.first()  # The natural order has 0.003 equal to 0.03.
    order = natural_order(top), top, natural_order(pl.col(label))
    in_order = players.sort(order, maintain_order=True)
    parts = in_order.partition_by(label, maintain_order=True)
    kept = sorted(range(len(parts)), key=lambda index: -len(parts[index]))[:MOST_CURVES]
    curves = [
        Curve(
            parts[index].sort(x, maintain_order=True).select("name", LOW, HIGH, x=x, y="elo"),
            parts[index][label][0],
            style,
            mode="line" if is_joined else "points",
        )
        for style, index in enumerate(sorted(kept))
    ]
    dropped = [part[label][0] for index, part in enumerate(parts) if index not in kept]
    return curves, omitted(dropped, f"a figure holds {MOST_CURVES} curves")


def baseline_levels(
    baselines: pl.DataFrame, curves: Sequence[Curve]
) -> tuple[dict[str, float], list[str]]:
    """Return the Elo of the baselines nearest to the curves, by label, and the omissions."""
    elos = pl.concat(curve.points["y"] for curve in curves)
    distance = (pl.col("elo") - pl.col("elo").clip(elos.min(), elos.max())).abs()  # type: ignore[arg-type]
    nearest = baselines.drop_nulls("elo").sort(distance, maintain_order=True)
    levels = {}
    for row in nearest.head(_MOST_BASELINES).sort("elo", descending=True).iter_rows(named=True):
        arrows = "↑" * (row.get("high", 0) is None) + "↓" * (row.get("low", 0) is None)
        levels[f"{row['name']} {arrows}".strip()] = row["elo"]
    cause = f"a figure holds {_MOST_BASELINES} baselines"
    return levels, omitted(nearest["name"][_MOST_BASELINES:], cause)


def open_end_notes(ratings: pl.DataFrame) -> list[str]:
    has_open_end = ratings["low"].has_nulls() or ratings["high"].has_nulls()
    return ["An arrow marks an interval that the games leave without a limit."] * has_open_end
