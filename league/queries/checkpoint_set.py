"""The checkpoints of a league or a pool, for the commands that consult them."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
import polars as pl

from goleague.league.players import pool as pools
from goleague.league.players.pool_layout import PoolFilter
from goleague.league.standings.standings import current, quick_standings
from goleague.league.store.reader import locate, read_league
from goleague.league.store.schema import FILE
from goleague.ratings import RatingError
from goleague.selfplay.core.checks import require_range
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.ruleset import MAX_SIZE
from goleague.selfplay.networks.checkpoint_files import exists, parts_of
from goleague.selfplay.networks.loading import load_network
from goleague.selfplay.networks.trained_rules import trained_rules
from goleague.selfplay.players.analyzer import Analyzer
from goleague.selfplay.players.specs import Weights

Progress: TypeAlias = Callable[[int, int], object]
"""Hears how much is done, and of how much."""

_SMALL_BYTES = 8 << 20
_Answer = TypeVar("_Answer")
_COLUMNS: dict[str, Any] = {
    **{"name": pl.String, "run": pl.String, "steps": pl.Int64},
    **dict.fromkeys(["hours", "elo", "se"], pl.Float64),
}


def silently(done: int, total: int) -> None:
    """A Progress."""


@dataclass
class CheckpointSet:
    source: str
    table: pl.DataFrame
    """By run, in training order."""
    weights: dict[str, Weights]
    loader: str | None
    settings: dict[str, Any] = field(default_factory=dict)
    """The rules that a league remembers."""
    left_out: dict[str, str] = field(default_factory=dict)

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(f"{name} is left out: {cause}" for name, cause in self.left_out.items())

    def only(self, names: Collection[str]) -> "CheckpointSet":
        return replace(self, table=self.table.filter(pl.col("name").is_in(names)), left_out={})

    def thinned(self, most: int) -> "CheckpointSet":
        """Evenly, with both ends."""
        kept = np.linspace(0, len(self.table) - 1, min(most, len(self.table))).round().astype(int)
        return self.only(self.table["name"].gather(kept).to_list())

    def rules(self, size: int | None, komi: float | None) -> Go:
        """What is not given is the league's, or else the first checkpoint's or the default."""
        size = self.settings.get("size") or self._declared_size() if size is None else size
        if size != self.settings.get("size"):
            trained = (trained_rules(weights.path) for weights in self.weights.values())
            return Go.with_rules(next(filter(None, trained), None), size=size, komi=komi)
        known = self.settings
        return Go(size, known["komi"] if komi is None else komi, known["ko"], known["suicide"])

    def consult(
        self, rules: Go, device: str, ask: Callable[[Analyzer], _Answer], progress: Progress
    ) -> tuple[pl.DataFrame, list[_Answer]]:
        """The rows of those who could answer, and their answers."""
        answers = {}
        for done, name in enumerate(self.table["name"]):
            progress(done, len(self.table))
            try:
                _require_present(self.weights[name])
                answers[name] = ask(_analyst(self.weights[name], rules, self.loader, device))
            except PlayerError as error:
                self.left_out[name] = str(error)
        if not answers:
            nobody = f"No checkpoint of {self.source} can answer. " * (len(self.table) > 1)
            raise PlayerError(f"{nobody}{self.warnings[0]}")
        return self.table.filter(pl.col("name").is_in(list(answers))), list(answers.values())

    def _declared_size(self) -> int:
        for weights in self.weights.values():
            with suppress(PlayerError):
                return load_network(weights.path, self.loader).board_size or MAX_SIZE
        return MAX_SIZE


def find_checkpoint_set(
    source: str | os.PathLike[str], loader: str | None, every: int
) -> CheckpointSet:
    """From a league, a pool or one file. A loader that a league remembers is never run."""
    require_range("every", every, 1, 1_000_000)
    path = Path(source).expanduser()
    league = locate(path)
    if league and (path.name == FILE or league == path or not path.exists()):
        panel = _of_league(league, loader)
        place = pl.int_range(pl.len()).over("run")
        panel.table = panel.table.filter((place % every == 0) | pl.col("run").is_last_distinct())
        return panel
    if path.is_dir():
        pool = pools.discover(path, PoolFilter(any_format=bool(loader)), every)
    elif exists(path):
        pool = pools.single(path)
    else:
        raise LeagueError(f"{path} does not exist. Give a league, a pool or one checkpoint.")
    settings, ratings = {}, {}
    with suppress(LeagueError):  # The league that has the pool's name lends its rules and Elo.
        if league:
            rated = _of_league(league, loader)
            settings, rows = rated.settings, rated.table.select("name", "elo", "se").rows()
            ratings = {rated.weights[name].sha256: rating for name, *rating in rows}
    rows = [
        (c.name, c.run, c.time.steps, c.time.hours, *ratings.get(c.weights.sha256, [None, None]))
        for c in pool.checkpoints
    ]
    weights = {checkpoint.name: checkpoint.weights for checkpoint in pool.checkpoints}
    table = pl.DataFrame(rows, _COLUMNS, orient="row")
    return CheckpointSet(str(path), table, weights, loader, settings, pool.unreadable)


def _of_league(league: Path, loader: str | None) -> CheckpointSet:
    with read_league(league) as reader:
        settings = {key: reader.setting(key) for key in ("size", "komi", "ko", "suicide")}
        weights = dict(_networks(reader.descriptions()))
        players = current(reader.players()).filter(pl.col("name").is_in(list(weights)))
    if len(checkpoints := players.filter(role="checkpoint")):
        players = checkpoints
    else:  # A match has none, and a scaling curve has one file at several budgets.
        hashes = pl.Series([weights[name].sha256 for name in players["name"]], dtype=pl.String)
        players = players.filter(hashes.is_first_distinct())
    if players.is_empty():
        raise LeagueError(f"{league} has rated no network's file. Give the folder of checkpoints.")
    ratings = pl.DataFrame(schema={name: _COLUMNS[name] for name in ("name", "elo", "se")})
    with suppress(RatingError):
        ratings = quick_standings(league).players.select(ratings.columns)
    players = players.sort("run", "steps", "training_games", "hours", "modified", nulls_last=True)
    table = players.join(ratings, "name", "left", maintain_order="left").select(*_COLUMNS)
    return CheckpointSet(str(league), table, weights, loader, settings)


def _analyst(weights: Weights, *setting: Any) -> Analyzer:
    """Small ones are kept, as loading them takes longer than most questions."""
    is_small = sum(file.stat().st_size for file in parts_of(weights.path).values()) < _SMALL_BYTES
    return _kept_analyst(weights, *setting) if is_small else Analyzer(weights.path, *setting)


@lru_cache(32)
def _kept_analyst(weights: Weights, *setting: Any) -> Analyzer:
    return Analyzer(weights.path, *setting)


def _require_present(weights: Weights) -> None:
    try:
        weights.require_unchanged()
    except PlayerError as error:
        raise PlayerError(
            f"{weights.path} is gone or has changed. Give the folder that has the checkpoints now."
        ) from error


def _networks(descriptions: dict[str, dict[str, Any]]) -> Iterator[tuple[str, Weights]]:
    for name, facts in descriptions.items():
        if facts["kind"] == "network" and facts["path"]:
            yield name, Weights(Path(facts["path"]), facts["weights"])
