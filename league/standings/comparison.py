"""Compare the training methods of a league, from the games that it has."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
import polars as pl

from goleague.analysis.comparison import Comparison
from goleague.analysis.formatting import some_of
from goleague.league.io.result_set import ResultSet, from_league
from goleague.league.standings.comparison_advice import advise
from goleague.league.standings.method_ratings import MethodRatings
from goleague.league.standings.method_runs import (
    GROUP_SETTING,
    LAST,
    Entry,
    MethodRuns,
    SeedRun,
)
from goleague.league.standings.standings import fit_source
from goleague.league.standings.warnings import fault_warnings, repeat_warnings
from goleague.league.store.reader import read_league
from goleague.league.store.run_entries import run_entries
from goleague.ratings import RatingError
from goleague.ratings.group import GroupFit
from goleague.ratings.seeds import SeedEstimate, holm
from goleague.ratings.threads import one_thread
from goleague.ratings.units import RISK, Z95, Floats
from goleague.selfplay.core.errors import LeagueError

Anchor: TypeAlias = Mapping[str, float] | Literal["mean"] | None

NEEDS_CURVES = "--reach needs curves. Give --by steps, games or hours."

_INTERVAL = dict.fromkeys(["elo", "low", "high"], pl.Float64)
_METHODS = {"name": pl.String, "runs": pl.Int64, **_INTERVAL}
_CURVES = {"method": pl.String, "at": pl.Float64, **_INTERVAL, "runs": pl.Int64}
_RUNS = {"method": pl.String, "run": pl.String, "at": pl.Float64, "elo": pl.Float64}
_DIFFERENCES = {
    **dict.fromkeys(["a", "b"], pl.String),
    **_INTERVAL,
    **dict.fromkeys(["p_value", "p_adjusted"], pl.Float64),
    "different": pl.Boolean,
    "games_error": pl.Float64,
}
_REACH = {
    "method": pl.String,
    **dict.fromkeys(["level", "at", "low", "high"], pl.Float64),
    "runs": pl.Int64,
}


def compare_league(
    league: Path,
    *,
    group: str | None = None,
    by: str | None = None,
    at: float | None = None,
    reach: float | str | None = None,
    anchor: Anchor = None,
) -> Comparison:
    """Play nothing. The keywords are those of `league.compare`."""
    source = from_league(league)
    try:
        entries, unplayed = _entries(source)
        methods = MethodRuns.of(entries, stored_group(league) if group is None else group, by, at)
        comparison = compare_methods(methods, source, reach, anchor)
    except (LeagueError, RatingError) as error:
        raise LeagueError(f"{league}: {error}") from error
    if not unplayed:
        return comparison
    left_out = f"These checkpoints have played no game, and are left out: {some_of(unplayed)}."
    advice = "More games would help most. Give `league compare` the pool and more --games."
    return replace(
        comparison, more="games", advice=advice, warnings=(left_out, *comparison.warnings)
    )


def stored_group(league: Path) -> str | None:
    with read_league(league) as reader:
        group: str | None = reader.setting(GROUP_SETTING)
    return group


def has_seeds(league: Path) -> bool:
    """Return whether the league has several methods, and several seeds of one of them."""
    try:
        entries, _ = _entries(from_league(league))
        runs = MethodRuns.of(entries, stored_group(league), LAST, None).runs
    except LeagueError:
        return False
    return len(runs) > 1 and max(map(len, runs.values())) > 1


@one_thread
def compare_methods(
    methods: MethodRuns, source: ResultSet, reach: float | str | None = None, anchor: Anchor = None
) -> Comparison:
    fit = _linking(methods, fit_source(source, anchor=anchor)[1])
    in_runs = np.isin(fit.names, methods.players)
    anchors = fit.number.keys() & anchor.keys() if isinstance(anchor, Mapping) else ()
    ratings = MethodRatings(methods, fit, anchors)
    means = {name: ratings.estimate(methods.at, name) for name in methods.runs}
    ranked = sorted(means, key=lambda name: -means[name].elo)
    gaps: dict[tuple[str, ...], SeedEstimate] = {
        pair: ratings.estimate(methods.at, *pair) for pair in combinations(ranked, 2)
    }
    rows = [(name, len(methods.runs[name]), *ratings.mean(methods.at, name)) for name in ranked]
    more, advice = advise(gaps or {(name,): means[name] for name in ranked}, methods)
    curves = [
        (name, time, *mean, len(methods.runs[name]))
        for name in ranked
        for time, mean in ratings.curve(name)
    ]
    untimed = [pl.lit(None, pl.Float64).alias("at")] if methods.axis == LAST else []
    return Comparison(
        axis=methods.axis,
        at=None if untimed else methods.at,
        methods=pl.DataFrame(rows, _METHODS, orient="row"),
        differences=_differences(gaps, ratings, methods.at),
        curves=pl.DataFrame(curves, _CURVES, orient="row").with_columns(untimed),
        runs=_runs(methods, fit).with_columns(untimed),
        baselines=_baselines(source, fit, methods, ratings),
        reach=None if reach is None else _reach(methods, fit, ranked, reach),
        zero=fit.summary()["reference"],
        zero_error=None if anchor else Z95 * float(fit.errors_about(in_runs)[0]),
        games=source.games,
        more=more,
        advice=advice,
        warnings=(
            *methods.warnings,
            *_search_warnings(methods, source),
            *_level_warnings(reach, ratings),
            *source.warnings,
            *repeat_warnings(source.repeated, source.varied, source.games),
            *fault_warnings([fault for fault in source.faults if fault[0] in methods.players]),
        ),
        league=source.league,
    )


def _entries(source: ResultSet) -> tuple[list[Entry], list[str]]:
    """Return the checkpoints that have played, and the names of those that have not.

    Of a run that has played under several search settings, the latest command's count.
    """
    assert source.league and source.players is not None
    rows = {row["name"]: row for row in source.players.iter_rows(named=True)}
    targets = set(source.targets)
    latest: dict[str, list[str]] = {}
    for names in sorted(source.runs, key=lambda names: not targets.isdisjoint(names)):
        latest[rows[names[0]]["run"]] = names
    current = [name for run in sorted(latest) for name in latest[run]]
    wanted = {*current, *targets}
    with read_league(source.league) as reader:
        stored = [entry for entry in run_entries(reader) if entry["name"] in wanted]
    played = {*source.results["black"], *source.results["white"]}
    entries = [*(rows[name] for name in current), *stored]
    entries = [entry for entry in entries if entry["name"] in rows]
    unplayed = sorted({entry["name"] for entry in entries} - played)
    return [entry for entry in entries if entry["name"] in played], unplayed


def _linking(methods: MethodRuns, groups: Sequence[GroupFit]) -> GroupFit:
    """Return the fit that has all the runs' checkpoints."""
    players = set(methods.players)
    fit = max(groups, key=lambda group: len(players.intersection(group.names)))
    if apart := sorted(players.difference(fit.names)):
        raise LeagueError(
            f"no games link {some_of(apart)} with the other checkpoints. Give `league compare` "
            "the pool and more --games, so that all runs are on one scale."
        )
    return fit


def _differences(
    gaps: Mapping[tuple[str, ...], SeedEstimate], ratings: MethodRatings, time: float
) -> pl.DataFrame:
    tested = {pair: gap.p_value for pair, gap in gaps.items() if gap.p_value is not None}
    adjusted = dict(zip(tested, holm([*tested.values()]), strict=True))
    rows = []
    for (a, b), gap in gaps.items():
        (elo, low, high), p_value = ratings.difference(time, a, b), adjusted.get((a, b))
        is_different = None if p_value is None else p_value < RISK and low is not None
        rows.append((a, b, elo, low, high, gap.p_value, p_value, is_different, gap.games_error))
    return pl.DataFrame(rows, _DIFFERENCES, orient="row")


def _runs(methods: MethodRuns, fit: GroupFit) -> pl.DataFrame:
    rows = [
        (method, run.name, time, fit.elo[fit.number[player]])
        for method, runs in methods.runs.items()
        for run in runs
        for player, time in zip(run.players, run.times, strict=True)
    ]
    return pl.DataFrame(rows, _RUNS, orient="row")


def _baselines(
    source: ResultSet, fit: GroupFit, methods: MethodRuns, ratings: MethodRatings
) -> pl.DataFrame:
    assert source.players is not None
    outside = set(source.players.filter(role="baseline")["name"]) - set(methods.players)
    rows = [(name, *ratings.player(name)) for name in fit.names if name in outside]
    return pl.DataFrame(rows, {"name": pl.String, **_INTERVAL}, orient="row")


def _reach(
    methods: MethodRuns, fit: GroupFit, ranked: list[str], goal: float | str
) -> pl.DataFrame:
    """Find when each curve and the two edges of its band first reach a level, or a player's.

    This band is about the level itself, so it includes the error of the zero or of that player.
    """
    if methods.axis == LAST:
        raise LeagueError(NEEDS_CURVES)
    if isinstance(goal, str) and goal not in fit.number:
        others = [name for name in fit.names if name not in methods.players] or fit.names
        raise LeagueError(
            f"--reach {goal!r} is neither an Elo nor a rated player, such as {some_of(others)}."
        )
    level = float(fit.elo[fit.number[goal]] if isinstance(goal, str) else goal)
    ratings = MethodRatings(methods, fit, [goal] if isinstance(goal, str) else fit.reference)
    rows = []
    for name in ranked:
        times, means = zip(*ratings.curve(name), strict=True)
        elo, low, high = np.array(means, float).T  # None becomes NaN, which reaches no level.
        if len(methods.runs[name]) > 1:
            high = np.nan_to_num(high, nan=np.inf)
        reached = (_first_time(times, values, level) for values in (elo, high, low))
        runs = sum(_has_reached(run, fit, level) for run in methods.runs[name])
        rows.append((name, level, *reached, runs))
    return pl.DataFrame(rows, _REACH, orient="row")


def _first_time(times: Sequence[float], elo: Floats, level: float) -> float | None:
    first = next((index for index, value in enumerate(elo) if value >= level), None)
    if first is None:
        return None
    around = slice(max(first - 1, 0), first + 1)
    if np.isnan(elo[around]).any():
        return float(times[first])
    return float(np.interp(level, elo[around], times[around]))


def _has_reached(run: SeedRun, fit: GroupFit, level: float) -> bool:
    return any(fit.elo[fit.number[player]] >= level for player in run.players)


def _search_warnings(methods: MethodRuns, source: ResultSet) -> list[str]:
    searches = (source.descriptions.get(name, {}).get("search", {}) for name in methods.players)
    if len({(it.get("visits"), it.get("seconds")) for it in searches}) == 1:
        return []
    return ["The runs played with different search budgets, which are part of the differences."]


def _level_warnings(goal: float | str | None, ratings: MethodRatings) -> list[str]:
    if not isinstance(goal, str) or None not in ratings.player(goal):
        return []
    return [f"The Elo of {goal} is only a bound, since only clean sweeps link it to the runs."]
