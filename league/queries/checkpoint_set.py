"""The checkpoints of a league or a pool, for the commands that ask them about positions."""

import os
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar

import numpy as np
import polars as pl
from cachetools import LRUCache, cached

from goleague.analysis.corpus import Notice
from goleague.league.players import pool as pools
from goleague.league.players.pool_layout import PoolFilter
from goleague.league.standings.standings import quick_standings, without_superseded
from goleague.league.store.locations import find_league
from goleague.league.store.reader import read_league
from goleague.league.store.schema import FILE
from goleague.ratings import RatingError
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.core.game import DEFAULT_GAME, Game, load_game
from goleague.selfplay.core.validation import Range, validated_call
from goleague.selfplay.networks.checkpoint_files import exists, parts_of
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.networks.loading import declared_size
from goleague.selfplay.networks.trained_rules import checkpoint_game, trained_rules
from goleague.selfplay.players.analyzer import Analyzer
from goleague.selfplay.players.specs import Weights

ProgressCallback: TypeAlias = Callable[[int, int], object]
"""It is called with how much is done, and how much there is in all."""

_SMALL_BYTES = 8 << 20
_Answer = TypeVar("_Answer")
_COLUMNS: dict[str, Any] = {
    **{"name": pl.String, "run": pl.String, "steps": pl.Int64},
    **dict.fromkeys(["hours", "elo", "se"], pl.Float64),
}


def no_progress(done: int, total: int) -> None:
    """Ignore progress."""


@dataclass
class CheckpointSet:
    """Some networks of one game, with their names, training times and ratings."""

    source: str
    game: type[Game]
    table: pl.DataFrame
    """The rows are sorted by run, and then in training order."""
    weights: dict[str, Weights]
    loader: Loader | None
    league_rules: dict[str, Any] = field(default_factory=dict)
    """The rules that a league remembers."""
    notices: list[Notice] = field(default_factory=list)
    """They say which checkpoints are left out, and why."""

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(map(str, self.notices))

    def only(self, names: Collection[str]) -> "CheckpointSet":
        return replace(self, table=self.table.filter(pl.col("name").is_in(names)), notices=[])

    def thinned(self, most: int) -> "CheckpointSet":
        """Keep evenly spaced checkpoints, among them the first and the last."""
        kept = np.linspace(0, len(self.table) - 1, min(most, len(self.table))).round().astype(int)
        return self.only(self.table["name"].gather(kept).to_list())

    def rules(self, size: int | None, komi: float | None) -> Game:
        """Return the game. Rules not given are the league's, else a checkpoint's, else defaults."""
        league_size = self.league_rules.get("size")
        size = league_size or self._declared_size() if size is None else size
        if league_size and size == league_size:
            usual: Game | None = self.game.with_rules(**self.league_rules)
        else:
            trained = (trained_rules(weights.path) for weights in self.weights.values())
            usual = next(filter(None, trained), None)
        return self.game.with_rules(usual, size=size, komi=komi)

    def ask_each(
        self,
        game: Game,
        device: str,
        ask: Callable[[Analyzer], _Answer],
        progress: ProgressCallback = no_progress,
    ) -> tuple[pl.DataFrame, list[_Answer]]:
        """Return the rows of the checkpoints that could answer, and their answers."""
        answers = {}
        for done, name in enumerate(self.table["name"]):
            progress(done, len(self.table))
            try:
                _require_present(self.weights[name])
                answers[name] = ask(_analyzer(self.weights[name], game, self.loader, device))
            except PlayerError as error:
                self.notices.append(Notice(f"{name} is left out: {error.message}", error.hint))
        if not answers:
            nobody = f"No checkpoint of {self.source} can answer. " * (len(self.table) > 1)
            raise PlayerError(nobody + self.notices[0].message, self.notices[0].hint)
        return self.table.filter(pl.col("name").is_in(list(answers))), list(answers.values())

    def _declared_size(self) -> int | None:
        for weights in self.weights.values():
            with suppress(PlayerError, OSError):
                return declared_size(weights.path, self.loader, self.game.name)
        return None


@validated_call
def find_checkpoint_set(
    source: str | os.PathLike[str],
    loader: Loader | None,
    every: Annotated[int, Range(1, 1_000_000)],
    usual_game: str | None = None,
) -> CheckpointSet:
    """Read a league, a pool or one file. A loader that a league remembers is never run.

    `usual_game` is that of files which do not say what they play.
    """
    path = Path(source).expanduser()
    league = find_league(path)
    if league and (path.name == FILE or league == path or not path.exists()):
        networks = _of_league(league, loader)
        place = pl.int_range(pl.len()).over("run")
        is_kept = (place % every == 0) | pl.col("run").is_last_distinct()
        return replace(networks, table=networks.table.filter(is_kept))
    if path.is_dir():
        pool = pools.discover(path, PoolFilter(any_format=bool(loader and loader.function)), every)
    elif exists(path):
        pool = pools.pool_of_one(path)
    else:
        raise LeagueError(f"{path} does not exist. Give a league, a pool or one checkpoint.")
    return _of_pool(str(path), pool, league, loader, usual_game)


def _of_pool(
    source: str, pool: pools.Pool, league: Path | None, loader: Loader | None, usual: str | None
) -> CheckpointSet:
    """`league` has the pool's name. If it is of the same game, it supplies rules and ratings."""
    game_names = (checkpoint_game(checkpoint.weights.path) for checkpoint in pool.checkpoints)
    game_name = next(filter(None, game_names), None)
    game, rules, ratings = load_game(game_name or usual or DEFAULT_GAME), {}, {}
    with suppress(LeagueError):
        if league and game_name in (None, (rated := _of_league(league, loader)).game.name):
            game, rules = rated.game, rated.league_rules
            rows = rated.table.select("name", "elo", "se").rows()
            ratings = {rated.weights[name].sha256: rating for name, *rating in rows}
    rows = [
        (c.name, c.run, c.time.steps, c.time.hours, *ratings.get(c.weights.sha256, [None, None]))
        for c in pool.checkpoints
    ]
    weights = {checkpoint.name: checkpoint.weights for checkpoint in pool.checkpoints}
    table = pl.DataFrame(rows, _COLUMNS, orient="row")
    notices = [Notice(f"{name} is left out: {cause}") for name, cause in pool.unreadable.items()]
    return CheckpointSet(source, game, table, weights, loader, rules, notices)


def _of_league(league: Path, loader: Loader | None) -> CheckpointSet:
    with read_league(league) as reader:
        game, rules = reader.game, {key: reader.setting(key) for key in reader.game.rule_names()}
        weights = dict(_networks(reader.descriptions()))
        shown = list(weights.keys() - reader.hidden())
        players = without_superseded(reader.players()).filter(pl.col("name").is_in(shown))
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
    return CheckpointSet(str(league), game, table, weights, loader, rules)


def _analyzer(weights: Weights, *options: Any) -> Analyzer:
    """Small networks are cached, since loading them takes longer than most questions."""
    is_small = sum(file.stat().st_size for file in parts_of(weights.path).values()) < _SMALL_BYTES
    return _cached_analyzer(weights, *options) if is_small else Analyzer(weights.path, *options)


@cached(LRUCache(32), condition=threading.Condition())
def _cached_analyzer(weights: Weights, *options: Any) -> Analyzer:
    return Analyzer(weights.path, *options)


def _require_present(weights: Weights) -> None:
    try:
        weights.require_unchanged()
    except PlayerError as error:
        raise PlayerError(
            f"{weights.path} is gone or has changed.",
            "Give the folder that has the checkpoints now.",
        ) from error


def _networks(descriptions: dict[str, dict[str, Any]]) -> Iterator[tuple[str, Weights]]:
    for name, facts in descriptions.items():
        if facts["kind"] == "network" and facts["path"]:
            yield name, Weights(Path(facts["path"]), facts["weights"])
