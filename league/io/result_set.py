"""The input of a rating: results, and what is known of their players."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from goleague.league.io.rateable_games import rateable_games
from goleague.league.players.identity import as_identity, is_imported, shareable
from goleague.league.store.reader import read_league
from goleague.league.store.repeats import OpeningKind
from goleague.league.store.schema import SUPERSEDED

_TIME_UNITS = ("steps", "training_games", "hours")
_TRAINING_ORDER = (*_TIME_UNITS, "modified", "name")
_ONLY_SELF_PLAY = (
    "This league has only self-play games, which count in no rating. Rate the run's checkpoints "
    "with `league run --pool DIR`."
)


@dataclass(frozen=True)
class ResultSet:
    """Results from one league, or from several leagues and files together."""

    results: pl.DataFrame
    """It has the columns of `Reader.results`."""
    runs: list[list[str]]
    """The checkpoints of each training run, in training order as far as it is known."""
    sequences: list[list[str]]
    """Parts of the runs, in which each checkpoint is surely later than the one before."""
    unknown: int
    """The number of games with no known result."""
    warnings: list[str] = field(default_factory=list)
    faults: list[tuple[str, str, int, str]] = field(default_factory=list)
    unscored: int = 0
    """How many games were void because their winner was in doubt."""
    league: Path | None = None
    players: pl.DataFrame | None = None
    targets: list[str] = field(default_factory=list)
    """Errors are measured from the mean of these players, or of all if they are fewer than two."""
    descriptions: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def games(self) -> int:
        return int(self.results["games"].sum())

    @property
    def repeated(self) -> int:
        return self.games - int(self.results["distinct"].sum())

    @property
    def varied(self) -> int:
        return int(self.results.filter(opening_kind=OpeningKind.VARIED.value)["games"].sum())

    @property
    def superseded(self) -> list[str]:
        players = self.players
        return [] if players is None else players.filter(role=SUPERSEDED)["name"].to_list()


def from_league(league: str | os.PathLike[str], size: int | None = None) -> ResultSet:
    """Read a league's results. `size` chooses among the boards of its imported games."""
    with read_league(league) as reader:
        results, faults, players = reader.results(), reader.faults(), reader.players()
        targets, descriptions, unscored = reader.targets(), reader.descriptions(), reader.unscored()
        is_all_self_play = players.is_empty() and reader.last_game() > 0
        own_size = reader.setting("size") if len(results) else None
        imported = rateable_games(reader.catalogue(only_imported=True), size or own_size)
    results = imported.results if size and own_size != size else results.vstack(imported.results)
    playing = pl.concat([results["black"], results["white"]]).implode()
    is_own = pl.col("name").is_in(
        [n for n, facts in descriptions.items() if not is_imported(facts)]
    )
    players = players.filter(
        is_own & (pl.col("role") != SUPERSEDED) | pl.col("name").is_in(playing)
    )
    checkpoints = players.filter(role="checkpoint").sort(_TRAINING_ORDER, nulls_last=True)
    runs: dict[tuple[str, str], list[str]] = {}
    for name, run in checkpoints.select("name", "run").iter_rows():
        runs.setdefault((run, _search_key(descriptions[name])), []).append(name)
    voids = sum(count for _, ending, count, _ in faults if ending == "void")
    return ResultSet(
        results,
        list(runs.values()),
        _in_sure_order(checkpoints, runs.values()),
        unknown=voids + unscored + imported.unknown,
        warnings=[_ONLY_SELF_PLAY] * is_all_self_play + imported.warnings,
        faults=faults,
        unscored=unscored,
        league=reader.folder,
        players=players.drop("modified"),
        targets=targets or checkpoints["name"].to_list(),
        descriptions=descriptions,
    )


def _search_key(facts: dict[str, Any]) -> str:
    """Return a key for the search settings, since one run under two of them makes two curves.

    The weight of the `score` is left out, because it follows from what a network predicts.
    """
    search = {key: value for key, value in facts.get("search", {}).items() if key != "score"}
    kept = ("kind", "search_version", "mix", "command", "version", "files", "copy")
    return as_identity({key: shareable(facts).get(key) for key in kept} | {"search": search})


def _in_sure_order(checkpoints: pl.DataFrame, runs: Iterable[list[str]]) -> list[list[str]]:
    """Split runs into sequences of known order. Modification times are not trusted for that.

    Checkpoints of one moment, such as a network and its moving average, go to separate sequences,
    and so do those whose training is measured in different units.
    """
    times = {
        name: tuple(time) for name, *time in checkpoints.select("name", *_TIME_UNITS).iter_rows()
    }
    sequences: list[list[str]] = []
    for run in runs:
        parts: dict[tuple[int, int], list[str]] = defaultdict(list)
        seen: Counter[tuple[float | None, ...]] = Counter()
        timed = [name for name in run if any(value is not None for value in times[name])]
        for name in sorted(timed, key=lambda name: ([value or 0 for value in times[name]], name)):
            unit = [value is not None for value in times[name]].index(True)
            parts[unit, seen[times[name]]].append(name)
            seen[times[name]] += 1
        sequences += parts.values()
    return sequences
