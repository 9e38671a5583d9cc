"""Elo against a budget of search, for players that differ in nothing else."""

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import polars as pl

from goleague.league.io.result_set import ResultSet, from_league
from goleague.league.players.identity import as_identity
from goleague.league.standings.standings import Standings, fit_source, rate
from goleague.league.store.costs import PLAYER_COSTS
from goleague.ratings.group import GroupFit
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import OneOf, validated_call

UNITS = ("visits", "seconds", "threads")

_SLOPES = pl.Schema({"player": pl.String, "elo_per_doubling": pl.Float64, "se": pl.Float64})
_BUDGETS = pl.Schema(
    dict.fromkeys(["name", "unit", "series", "rest"], pl.String) | {"budget": pl.Float64}
)


@dataclass(frozen=True, kw_only=True)
class Scaling:
    """The result of `league scale`."""

    unit: str
    """What the budgets count: `visits` or `seconds` for each move, or `threads`."""
    points: pl.DataFrame
    """`player`, `budget`, `name`, `elo`, `se`, `low`, `high`, `games`, `elo_per_doubling` since
    the budget before, and the costs that `Standings.players` has."""
    slopes: pl.DataFrame
    """`player`, the `elo_per_doubling` of the best straight line through its points, and `se`."""
    standings: Standings


@validated_call
def stored_scaling(
    league: str | os.PathLike[str], unit: Annotated[str | None, OneOf(UNITS)] = None
) -> Scaling:
    """Return the curves that a league holds. The default `unit` is that of most points."""
    standings = rate(league)
    source = from_league(standings.league or league, with_costs=False)
    series = budget_series(source, standings)
    unit = unit or max(UNITS, key=lambda it: len(series.filter(unit=it)))
    if series.filter(unit=unit).is_empty():
        raise LeagueError(
            f"{league} has no rated players that differ only in their budget of "
            f"{unit if len(series) else 'search'}.",
            "`league scale` plays such a league.",
        )
    budget = pl.col("budget").cast(pl.Float64 if unit == "seconds" else pl.Int64)
    entries = series.filter(unit=unit).select(player="series", budget=budget, name="name")
    return scaling_of(unit, entries, standings, source)


def scaling_of(
    unit: str, entries: pl.DataFrame, standings: Standings, source: ResultSet
) -> Scaling:
    """`entries` has the `player`, `budget` and `name` of each point, by player and budget."""
    gain = pl.col("elo").diff() / pl.col("budget").log(2).diff()
    points = entries.join(standings.players, "name", maintain_order="left").select(
        *("player", "budget", "name", "elo", "se", "low", "high", "games"),
        pl.when(pl.col("group").diff() == 0).then(gain).over("player").alias("elo_per_doubling"),
        *PLAYER_COSTS,
    )
    slopes = _slopes(points, fit_source(source)[1])
    return Scaling(unit=unit, points=points, slopes=slopes, standings=standings)


def budget_series(source: ResultSet, standings: Standings) -> pl.DataFrame:
    """Return the players that differ only in their `budget`, with their `series` and `unit`."""
    rows = [
        (name, *budget)
        for name, facts in source.descriptions.items()
        if name not in source.superseded
        for budget in _budgets(source.default_names.get(name, name), facts)
    ]
    players = pl.DataFrame(rows, _BUDGETS, orient="row").join(standings.players, "name")
    same_series = "rest", "unit", "group"
    return (
        players.drop_nulls("elo")
        .filter(pl.col("budget").n_unique().over(same_series) > 1)
        .with_columns(pl.min("series").over(same_series))
        .sort("series", "budget")
        .select("series", "unit", "budget", "name", "elo", "low", "high", "games")
    )


def _budgets(name: str, facts: Mapping[str, Any]) -> Iterator[tuple[str, str, str, float]]:
    """Yield for each of a player's budgets the unit, its name and identity without it, and itself.

    Only its name tells an engine's threads, and the budget of one whose protocol takes none.
    """
    search = facts.get("search", {})
    for unit in UNITS:
        key = "(?:visits|nodes)" if unit == "visits" else unit
        option = re.search(rf"(?<=[@,]){key}=(\d+(?:\.\d+)?(?:e-\d+)?)(?:,|$)", name)
        series = (name[: option.start()] + name[option.end() :]).rstrip("@,") if option else name
        if unit in search:
            others = {"search": {key: value for key, value in search.items() if key != unit}}
            yield unit, series, as_identity({**facts, **others}, ("id", "path")), search[unit]
        elif option and (not search or unit == "threads") and float(option[1]):
            yield unit, series, repr((series, facts.get("weights"), search)), float(option[1])


def _slopes(points: pl.DataFrame, groups: Sequence[GroupFit]) -> pl.DataFrame:
    """Fit a line to each player's Elo against its doublings, if one group holds all its points."""
    rows = []
    for series in points.partition_by("player", maintain_order=True):
        names, slope, error = series["name"].to_list(), None, None
        for group in groups:
            if len(names) > 1 and all(name in group.number for name in names):
                members = np.array([group.number[name] for name in names])
                doublings = np.log2(series["budget"].to_numpy())
                weights = (doublings - doublings.mean()) / (len(names) * doublings.var())
                slope = weights @ group.elo[members]
                error = math.sqrt(weights @ group.covariance(members) @ weights)
        rows.append((series["player"][0], slope, error))
    return pl.DataFrame(rows, _SLOPES, orient="row")
