"""Results, and whatever else is known of their players."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from goleague.league.identity import is_imported
from goleague.league.rating.imported import comparable
from goleague.league.store.reader import read_league

_CLOCKS = ("steps", "training_games", "hours")
_TRAINING_ORDER = (*_CLOCKS, "modified", "name")
_ONLY_SELF_PLAY = (
    "This league has only self-play games, which count in no rating. Rate the run's checkpoints "
    "with `league run --pool DIR`."
)


@dataclass(frozen=True)
class Source:
    results: pl.DataFrame
    """As `fit` takes them."""
    runs: list[list[str]]
    """The checkpoints of each, in training order as far as it is known."""
    sequences: list[list[str]]
    """Parts of the runs, in which each checkpoint is surely later than the one before."""
    repeated: int
    unknown: int
    warnings: list[str] = field(default_factory=list)
    faults: list[tuple[str, str, int, str]] = field(default_factory=list)
    league: Path | None = None
    players: pl.DataFrame | None = None
    focus: list[str] = field(default_factory=list)
    """Whose mean the errors are about. Everyone's, if there are not two."""
    descriptions: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def games(self) -> int:
        results = self.results
        return int(results["games"].sum()) if "games" in results.columns else len(results)


def from_league(league: str | os.PathLike[str], size: int | None = None) -> Source:
    """`size` chooses among imported games."""
    with read_league(league) as reader:
        results, faults, players = reader.results(), reader.faults(), reader.players()
        focus, descriptions = reader.focus(), reader.descriptions()
        is_all_self_play = players.is_empty() and reader.last_game() > 0
        own_size = reader.setting("size") if len(results) else None
        imported = comparable(reader.catalogue(only_imported=True), size or own_size)
    results = imported.results if size and own_size != size else results.vstack(imported.results)
    seated = pl.concat([results["black"], results["white"]]).implode()
    is_own = pl.col("name").is_in(
        [n for n, facts in descriptions.items() if not is_imported(facts)]
    )
    players = players.filter(is_own | pl.col("name").is_in(seated))
    checkpoints = players.filter(role="checkpoint").sort(_TRAINING_ORDER, nulls_last=True)
    # One run at two budgets makes two curves.
    runs: dict[tuple[str, str], list[str]] = {}
    for name, run in checkpoints.select("name", "run").iter_rows():
        search = descriptions[name].get("search", {})
        runs.setdefault((run, f"{search.get('visits')} {search.get('seconds')}"), []).append(name)
    return Source(
        results,
        list(runs.values()),
        _in_sure_order(checkpoints, runs.values()),
        repeated=int((results["games"] - results["distinct"]).sum()),
        unknown=sum(count for _, ending, count, _ in faults if ending == "void") + imported.unknown,
        warnings=[_ONLY_SELF_PLAY] * is_all_self_play + imported.warnings,
        faults=faults,
        league=reader.folder,
        players=players.drop("modified"),
        focus=focus or checkpoints["name"].to_list(),
        descriptions=descriptions,
    )


def _in_sure_order(checkpoints: pl.DataFrame, runs: Iterable[list[str]]) -> list[list[str]]:
    """A modification time proves nothing, since copying a folder scrambles those.

    Checkpoints of one moment, such as a network and its moving average, go to separate sequences,
    and so do those that are timed by different clocks.
    """
    times = {name: tuple(time) for name, *time in checkpoints.select("name", *_CLOCKS).iter_rows()}
    sequences: list[list[str]] = []
    for run in runs:
        parts: dict[tuple[int, int], list[str]] = defaultdict(list)
        seen: Counter[tuple[float | None, ...]] = Counter()
        timed = [name for name in run if any(value is not None for value in times[name])]
        for name in sorted(timed, key=lambda name: ([value or 0 for value in times[name]], name)):
            clock = [value is not None for value in times[name]].index(True)
            parts[clock, seen[times[name]]].append(name)
            seen[times[name]] += 1
        sequences += parts.values()
    return sequences
