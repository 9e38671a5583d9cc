"""The input of a rating: results, and what is known of their players."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from goleague.analysis.formatting import counted
from goleague.league.io.rateable_games import rateable_games
from goleague.league.players.identity import as_identity, is_imported, shareable
from goleague.league.store.handicap_books import handicaps_in
from goleague.league.store.reader import read_league
from goleague.league.store.repeats import OpeningKind
from goleague.league.store.schema import SUPERSEDED

_TIME_UNITS = ("steps", "training_games", "hours")
_TRAINING_ORDER = (*_TIME_UNITS, "modified", "name")
_ONLY_SELF_PLAY = (
    "This league has only self-play games, which count in no rating. Rate the run's checkpoints "
    "with `league run --pool DIR`."
)
_ONLY_HANDICAP = (
    "This league has only handicap games, which count in no rating. `league match` gives their "
    "score."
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
    stored_settings: dict[str, Any] = field(default_factory=dict)
    """The league's table `settings`."""
    handicaps: list[str] = field(default_factory=list)
    """The names of those that rated games began from, whether played here or imported."""
    hidden: list[str] = field(default_factory=list)
    """Players whose results count, and who are in no run, no target and no table."""
    default_names: dict[str, str] = field(default_factory=dict)
    """The name that each renamed player had."""
    costs: pl.DataFrame | None = None
    """What each player's moves cost, by `name`."""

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

    def without_hidden(self, table: pl.DataFrame) -> pl.DataFrame:
        """Leave out the rows whose `name` or `opponent` is a hidden player."""
        names = pl.col({"name", "opponent"} & {*table.columns})
        return table.filter(~pl.any_horizontal(names.is_in(self.hidden))) if self.hidden else table


def from_league(
    league: str | os.PathLike[str], size: int | None = None, with_costs: bool = True
) -> ResultSet:
    """Read a league's results. `size` chooses among the boards of its imported games."""
    with read_league(league) as reader:
        results, faults, players = reader.results(), reader.faults(), reader.players()
        targets, descriptions, unscored = reader.targets(), reader.descriptions(), reader.unscored()
        settings, hidden, default_names = reader.settings(), reader.hidden(), reader.default_names()
        costs = reader.costs() if with_costs else None
        unrated = []
        if players.is_empty() and reader.last_game():
            unrated.append(_ONLY_HANDICAP if reader.has_handicap_games() else _ONLY_SELF_PLAY)
        own_size = reader.setting("size") if len(results) else None
        imported = rateable_games(reader.catalogue(only_imported=True), size or own_size, reader)
    results = imported.results if size and own_size != size else results.vstack(imported.results)
    playing = pl.concat([results["black"], results["white"]]).implode()
    is_own = pl.col("name").is_in(
        [n for n, facts in descriptions.items() if not is_imported(facts)]
    )
    players = players.filter(
        is_own & (pl.col("role") != SUPERSEDED) | pl.col("name").is_in(playing)
    )
    is_hidden = pl.col("name").is_in(hidden)
    # The first player is the reference. Imported checkpoints joined in the order of their games.
    is_checkpoint = pl.col("role") == "checkpoint"
    steps = pl.when(is_checkpoint & ~is_own).then(pl.col("steps").fill_null(math.inf))
    players = players.sort(is_hidden, ~is_checkpoint, steps, maintain_order=True)
    checkpoints = players.filter(~is_hidden, role="checkpoint").sort(
        _TRAINING_ORDER, nulls_last=True
    )
    runs: dict[tuple[str, str], list[str]] = {}
    for name, run in checkpoints.select("name", "run").iter_rows():
        runs.setdefault((run, _search_key(descriptions[name])), []).append(name)
    voids = sum(count for _, ending, count, _ in faults if ending == "void")
    return ResultSet(
        results,
        list(runs.values()),
        _in_sure_order(checkpoints, runs.values()),
        unknown=voids + unscored + imported.unknown,
        warnings=unrated + imported.warnings + _hidden_note(hidden),
        faults=[fault for fault in faults if fault[0] not in hidden],
        unscored=unscored,
        league=reader.folder,
        players=players.drop("modified"),
        targets=targets or checkpoints["name"].to_list(),
        descriptions=descriptions,
        stored_settings=settings,
        handicaps=sorted(imported.handicaps.union(handicaps_in(settings))),
        hidden=hidden,
        default_names=default_names,
        costs=costs,
    )


def _hidden_note(hidden: list[str]) -> list[str]:
    verb, their = ("is", "Its") if len(hidden) == 1 else ("are", "Their")
    return [
        f"{counted(len(hidden), 'player')} {verb} hidden. {their} games still count in the others' "
        "ratings. `league players` lists and unhides players."
    ] * bool(hidden)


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
