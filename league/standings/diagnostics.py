"""Check whether one rating for each player describes the results."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from goleague.ratings import RatingError, curves
from goleague.ratings.cross_table import CrossTable
from goleague.ratings.group import GroupFit
from goleague.ratings.tiers import gaps_to_bridge, tier_reference, tiers_of
from goleague.ratings.units import ELO, Indices

MOST_COMPARED = 2500
"""The most players in a Nash average or a trend, each of which needs a dense matrix."""

TIERS = pl.Schema({"name": pl.String, "tier": pl.Int64, "se_tier": pl.Float64})
NASH = pl.Schema({"name": pl.String, "nash_weight": pl.Float64, "nash_average": pl.Float64})
TREND = pl.Schema({"name": pl.String, "trend": pl.Float64})
REGRESSIONS = pl.Schema(
    {"name": pl.String, "peak": pl.String, "drop": pl.Float64, "se": pl.Float64}
)
_PAIR: dict[str, Any] = {
    **dict.fromkeys(["name", "opponent"], pl.String),
    "games": pl.Int64,
    "score": pl.Float64,
}
FORGETTING = pl.Schema(_PAIR | {"p_value": pl.Float64})
CROSS_TABLE = pl.Schema(
    _PAIR | {"expected": pl.Float64, "p_value": pl.Float64, "surprising": pl.Boolean}
)


class Diagnostics:
    """The diagnostics of one group, as tables with the players' names.

    `runs` has the checkpoints of each training run, in training order. The `hidden` players are
    in no Nash mixture.
    """

    def __init__(
        self, group: GroupFit, runs: Iterable[Sequence[str]], hidden: Collection[str] = ()
    ) -> None:
        self._group, self._names = group, pl.Series(group.names)
        self._shown = np.flatnonzero([name not in hidden for name in group.names])
        self._strengths = group.parameters[:-1]
        numbered = ([group.number[n] for n in run if n in group.number] for run in runs)
        self._runs: list[Indices] = [np.array(run) for run in numbered if len(run) > 1]

    @cached_property
    def _pairs(self) -> CrossTable:
        return CrossTable.of(self._group.counts, self._group.parameters)

    def tiers(self) -> pl.DataFrame:
        """Return each player's tier, and the error of its distance from that tier's mean."""
        tiers, errors = tiers_of(self._strengths), np.full(len(self._names), np.nan)
        for tier in np.flatnonzero(np.bincount(tiers) > 1):
            mean = tier_reference(tiers == tier, self._group.in_mean)
            errors[tiers == tier] = self._group.errors_about(mean)[tiers == tier]
        return _frame(TIERS, self._names, tiers, errors).fill_nan(None)

    def gaps(self) -> list[tuple[str, str]]:
        """Return the stronger and the weaker player at each gap too wide to measure well."""
        names = self._group.names
        return [
            (names[a], names[b]) for a, b in gaps_to_bridge(self._strengths, self._group.counts)
        ]

    def regressions(self) -> pl.DataFrame:
        names, falls = self._group.names, curves.regressions(self._group, self._runs)
        rows = [(names[fall.player], names[fall.peak], fall.drop, fall.se) for fall in falls]
        return pl.DataFrame(rows, REGRESSIONS, orient="row")

    def forgetting(self) -> pl.DataFrame:
        """Return the checkpoints that lose significantly to an earlier one of their run."""
        pairs = self._pairs
        run_of, place = np.full((2, pairs.players), -1)
        for number, run in enumerate(self._runs):
            run_of[run], place[run] = number, np.arange(len(run))
        in_one_run = (run_of[pairs.first] == run_of[pairs.second]) & (run_of[pairs.first] >= 0)
        first_is_early = place[pairs.first] < place[pairs.second]
        rows, p_values = pairs.wins_of(first_is_early, in_one_run)
        ends, score = np.array([pairs.first, pairs.second]), pairs.points / pairs.games
        early, late = np.where(first_is_early, ends, ends[::-1])[:, rows]
        score = np.where(first_is_early, 1 - score, score)[rows]
        names = self._names.gather(late), self._names.gather(early)
        return _frame(FORGETTING, *names, pairs.games[rows], score, p_values).sort("p_value")

    def cycles(self) -> Iterator[tuple[tuple[str, ...], bool]]:
        """Yield each cycle's players, and whether all its pairs had even colours."""
        for cycle in self._pairs.cycles():
            is_even = all(self._pairs.has_even_colours(*p) for p in pairwise(cycle + cycle[:1]))
            yield tuple(self._group.names[player] for player in cycle), is_even

    def cross_table(self) -> pl.DataFrame:
        pairs = self._pairs
        names = self._names.gather(pairs.first), self._names.gather(pairs.second)
        scores = pairs.points / pairs.games, pairs.expected / pairs.games
        half = _frame(CROSS_TABLE, *names, pairs.games, *scores, *pairs.surprises())
        mirrored = half.with_columns(
            pl.col("score", "expected") * -1 + 1, name="opponent", opponent="name"
        )
        return pl.concat([half, mirrored])

    def nash(self) -> pl.DataFrame:
        from goleague.ratings import nash  # SciPy's optimisers are slow to import.

        _require_few(len(self._names), "--nash")
        if not len(shown := self._shown):
            return pl.DataFrame(schema=NASH)
        table = nash.payoffs(self._pairs, self._strengths)[np.ix_(shown, shown)]
        mix = nash.equilibrium(table)
        return _frame(NASH, self._names.gather(shown), mix, np.where(mix > 0, 0, ELO * table @ mix))

    def trend(self) -> pl.DataFrame:
        runs = [run for run in self._runs if len(run) >= curves.SHORTEST_TREND]
        _require_few(max(map(len, runs), default=0), "--trend")
        parts = (_frame(TREND, self._names.gather(r), curves.trend(self._group, r)) for r in runs)
        return stacked(TREND, parts)


def stacked(schema: pl.Schema, frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Concatenate frames, of which there may be none."""
    return pl.concat([pl.DataFrame(schema=schema), *frames])


def _frame(schema: pl.Schema, *columns: Any) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(schema, columns, strict=True))).cast(schema)


def _require_few(players: int, flag: str) -> None:
    if players > MOST_COMPARED:
        raise RatingError(
            f"{flag} compares up to {MOST_COMPARED:,} players, not {players:,}. Rate a selection."
        )
