"""Which training runs are seeds of which method, and where each checkpoint lies in its run."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from statistics import median_high
from typing import Any, Self

import numpy as np

from goleague.analysis.formatting import some_of
from goleague.ratings.units import Floats
from goleague.selfplay.core.errors import LeagueError

COLUMNS = {"steps": "steps", "games": "training_games", "hours": "hours", "cpu_hours": "cpu_hours"}
"""The key of a checkpoint's entry that each axis reads."""
LAST = "last"
GROUP_SETTING = "group"
"""The key under which a league remembers `--group`."""

_SEED = re.compile(r"[-_.,/ ]*seed[-_= ]?\d+(?![a-z\d])|[-_]s\d+$", re.IGNORECASE)
_ENDS_EARLY = 0.8  # A run that is shorter than this share of the median run is pointed out.

Entry = Mapping[str, Any]
"""A checkpoint's `name`, its `run`, those of the COLUMNS that are known, and maybe its `method`."""


@dataclass(frozen=True)
class SeedRun:
    """One training run of a method."""

    name: str
    players: tuple[str, ...]
    times: tuple[float, ...]
    """Where each of the players lies on the axis. These rise."""

    def weights_at(self, time: float) -> dict[str, float]:
        """Return the one or two checkpoints between which the run is interpolated."""
        place = float(np.interp(time, self.times, range(len(self.times))))
        before, share = int(place), place % 1
        if not share or self.players[before] == self.players[before + 1]:
            return {self.players[before]: 1}
        return {self.players[before]: 1 - share, self.players[before + 1]: share}


@dataclass(frozen=True)
class MethodRuns:
    """The runs of each method, and the point at which they are compared."""

    runs: Mapping[str, list[SeedRun]]
    axis: str
    at: float
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, entries: Iterable[Entry], group: str | None, by: str | None, at: float | None
    ) -> Self:
        """Sort checkpoints into runs and methods."""
        by_run = _with_shared_starts(entries)
        given = {run: its[-1]["method"] for run, its in by_run.items() if its[-1].get("method")}
        method_of = given or _methods_of(by_run, group)
        axis = by or _default_axis([by_run[run] for run in method_of])
        runs, unplaced, warnings = defaultdict(list), set[str](), []
        for run, method in method_of.items():
            runs[method].append(seed := _on_axis(run, by_run[run], axis))
            unplaced |= {it["name"] for it in by_run[run]} - {*seed.players}
        if unplaced and axis != LAST:
            warnings.append(
                f"Left out for lack of {axis} of their own: {some_of(sorted(unplaced))}."
            )
        if others := [run or "." for run in by_run if run not in method_of]:
            warnings.append(f"These folders belong to no method: {some_of(others)}.")
        if not group and _looks_swapped(method_of):
            warnings.append(
                f"The methods are taken to be {some_of(list(runs))}. If those are seeds, give "
                r"--group '\d+/(.*)'."
            )
        if axis == LAST and not by:
            warnings.append("The runs have one checkpoint each, and may differ in length.")
        seeds = [run for its in runs.values() for run in its]
        if at is None:
            warnings += _short_run_warnings(seeds, axis)
        methods = cls(dict(runs), axis, _shared_point(seeds, axis, at), tuple(warnings))
        return methods._without_copies()

    @property
    def players(self) -> list[str]:
        names = (name for runs in self.runs.values() for run in runs for name in run.players)
        return list(dict.fromkeys(names))

    def means(self) -> list[Mapping[str, float]]:
        """Return the players whose weighted mean is each method's rating at the point `at`."""
        means: list[Mapping[str, float]] = []
        for runs in self.runs.values():
            weights: dict[str, float] = defaultdict(float)
            for run in runs:
                for player, share in run.weights_at(self.at).items():
                    weights[player] += share / len(runs)
            means.append(dict(weights))
        return means

    def _without_copies(self) -> Self:
        """Count once the runs that are the same network, as when the seed was never changed."""
        kept, warnings = {}, list(self.warnings)
        for method, runs in self.runs.items():
            firsts: dict[str, SeedRun] = {}
            for run in runs:
                if (first := firsts.setdefault(run.players[-1], run)) is not run:
                    warnings.append(
                        f"{run.name} ends in the same network as {first.name}, so they count as "
                        "one seed."
                    )
            kept[method] = list(firsts.values())
        return replace(self, runs=kept, warnings=tuple(warnings))


def run_weights(runs: Sequence[SeedRun], time: float, places: Mapping[str, int]) -> Floats:
    """Return a row for each run, whose product with the ratings is its rating at that time."""
    weights = np.zeros((len(runs), len(places)))
    for row, run in zip(weights, runs, strict=True):
        for player, share in run.weights_at(time).items():
            row[places[player]] += share
    return weights


def _compile_group(group: str) -> re.Pattern[str]:
    try:
        return re.compile(group)
    except re.error as error:
        raise LeagueError(
            f"--group {group!r} is not a regular expression ({error}). Write one whose first "
            r"group is the method, as in '(.*)-run\d+'."
        ) from error


def _with_shared_starts(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """Group entries by run. A lone checkpoint in a folder above runs may be the first of each."""
    by_run: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_run[entry["run"]].append(entry)
    for its in by_run.values():
        its.sort(key=lambda entry: [_or_last(entry.get(key)) for key in COLUMNS.values()])
    for folder in sorted(by_run, key=len, reverse=True):
        below = [run for run in by_run if PurePosixPath(folder) in PurePosixPath(run).parents]
        start, *others = by_run[folder]
        if below and not others and all(_is_before(start, by_run[run][0]) for run in below):
            for run in below:
                by_run[run].insert(0, start)
            del by_run[folder]
    return dict(by_run)


def _or_last(time: float | None) -> float:
    return math.inf if time is None else time


def _is_before(entry: Entry, other: Entry) -> bool:
    times = [(entry.get(key), other.get(key)) for key in COLUMNS.values()]
    return next((a <= b for a, b in times if a is not None and b is not None), False)


def _methods_of(runs: Collection[str], group: str | None) -> dict[str, str]:
    if not group:
        methods = dict(_by_layout([run for run in runs if run]))
    else:
        found = filter(None, map(_compile_group(group).search, runs))
        methods = {it.string: it[min(it.re.groups, 1)] or it[0] for it in found}
    if len(methods) < 2:
        folders = some_of([run for run in runs if run])
        advice = "Mend --group" if group else "Lay the checkpoints out as METHOD/SEED/FILE"
        raise LeagueError(
            f"A comparison needs at least two training runs, and found {len(methods)}. {advice}. "
            + (
                f"The folders with checkpoints are: {folders}."
                if folders
                else "No sub-folder has a checkpoint."
            )
        )
    return methods


def _by_layout(runs: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each run's method, which is the part of its path before its seed.

    What follows the seed is part of the method only where it tells two runs of one seed apart.
    """
    paths = [PurePosixPath(run).parts for run in runs]
    is_nested = len({path[0] for path in paths}) == 1 and all(  # As in sweep/METHOD/1.
        len(path) > 2 and path[2].isdigit() for path in paths
    )
    parts = {run: _around_seed(run, is_nested) for run in runs}
    seeds = [(method, seed) for method, seed, _ in parts.values()]
    split = {method for method, seed in seeds if seeds.count((method, seed)) > 1}
    for run, (method, _, rest) in parts.items():
        yield run, method + rest * (method in split)


def _looks_swapped(method_of: Mapping[str, str]) -> bool:
    """Whether the layout may be SEED/METHOD, as in `1/small`."""
    return all(
        method.isdigit() and not (_SEED.search(run) or run.replace("/", "").isdigit())
        for run, method in method_of.items()
    )


def _around_seed(run: str, is_nested: bool) -> tuple[str, str, str]:
    """Split a path at `seed-N`, a last `_sN`, or else its second folder (if nested, its third)."""
    if not (seed := _SEED.search(run)):
        method, name, rest = [*run.split("/", 2 + is_nested)[is_nested:], "", ""][:3]
        return method, name, rest and f"/{rest}"
    before, after = run[: seed.start()], run[seed.end() :]
    if before:
        return before, seed[0], after
    return after.lstrip("/-_") or "all", seed[0], ""  # It is SEED/METHOD, or there is one method.


def _default_axis(runs: list[list[Entry]]) -> str:
    for axis, key in COLUMNS.items():
        times = [[entry[key] for entry in run if entry.get(key) is not None] for run in runs]
        if all(times) and (max(map(len, runs)) > 1 or len({its[0] for its in times}) == 1):
            return axis
    return LAST if max(map(len, runs)) == 1 else "steps"


def _on_axis(name: str, entries: list[Entry], axis: str) -> SeedRun:
    if axis == LAST:
        timed = [it for it in entries if any(it.get(key) is not None for key in COLUMNS.values())]
        return SeedRun(name, ((timed or entries)[-1]["name"],), (0,))
    players = {entry.get(COLUMNS[axis]): entry["name"] for entry in reversed(entries)}
    if not (times := sorted(time for time in players if time is not None)):
        raise LeagueError(
            f"No checkpoint of {name} has known {axis}. Give them in a checkpoints.csv, or steps "
            "with --steps-regex; or compare each run's last checkpoint with --by last."
        )
    return SeedRun(name, tuple(players[time] for time in times), tuple(times))


def _shared_point(runs: list[SeedRun], axis: str, at: float | None) -> float:
    latest, shortest = max(runs, key=lambda it: it.times[0]), min(runs, key=lambda it: it.times[-1])
    first, last = latest.times[0], shortest.times[-1]
    if first > last:
        raise LeagueError(
            f"The runs share no point: {shortest.name} ends at {last:,.10g} {axis}, and "
            f"{latest.name} begins at {first:,.10g}. Add earlier checkpoints, or use --by last."
        )
    if at is not None and axis == LAST:
        raise LeagueError("--at needs an axis. Add --by steps, games or hours.")
    if at is not None and not first <= at <= last:
        raise LeagueError(
            f"--at {at:,.10g} is outside the range that all runs share, which is {first:,.10g} to "
            f"{last:,.10g} {axis}."
        )
    return last if at is None else at


def _short_run_warnings(runs: list[SeedRun], axis: str) -> list[str]:
    usual = median_high(run.times[-1] for run in runs)
    if not (short := [run.name for run in runs if run.times[-1] < _ENDS_EARLY * usual]):
        return []
    return [
        f"At least half of the runs reach {usual:,.10g} {axis}, but these end sooner and set the "
        f"point of comparison: {some_of(short)}."
    ]
