"""The result of comparing training methods over seeds."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """Methods on one Elo scale. The 95% intervals allow for the luck of seeds and of games.

    Whatever needs the scatter of seeds is null for a method with one run. Otherwise an end of an
    interval is null where the games set no limit, because one side has scored nothing.
    """

    axis: str
    """What is held equal: `steps`, `games`, `hours` or `cpu_hours`. With `last`, each run's last
    checkpoint stands for it."""
    at: float | None
    """The point on that axis at which the methods are compared. It is None for `last`."""
    methods: pl.DataFrame
    """`name`, the number of `runs`, their mean `elo`, `low` and `high`. The strongest is first."""
    differences: pl.DataFrame
    """For each pair, the stronger `a` less `b`: `elo`, `low`, `high` and `p_value`. `p_adjusted`
    allows for the number of pairs, and decides whether they are `different`. `games_error` is the
    95% error from the games alone."""
    curves: pl.DataFrame
    """Each method over training: `method`, `at`, `elo`, `low`, `high` and `runs`."""
    runs: pl.DataFrame
    """Each run's own ratings: `method`, `run`, `at` and `elo`."""
    baselines: pl.DataFrame
    """`name`, `elo`, `low` and `high` of the players outside the runs."""
    reach: pl.DataFrame | None = None
    """When each `method`'s curve first reaches the Elo `level`: `at`, `low` and `high`, which are
    null if that has not happened yet, and how many of its `runs` have got there."""
    zero: str
    """What fixes the scale, as in `a/1/step-0 = 0`."""
    zero_error: float | None = None
    """The 95% error of the zero, which moves all methods together and is left out of their
    intervals. It is None with an anchor, since the intervals then include it."""
    games: int
    more: str | None = None
    """Which would narrow the widest interval more, if it were doubled: `games` or `seeds`."""
    advice: str = ""
    warnings: tuple[str, ...] = ()
    league: Path | None = None
