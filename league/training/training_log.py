"""What a training run writes down: its games and its log in a league, and the log as a table."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import polars as pl

from goleague.league.players.identity import assign_names, identify
from goleague.league.store.schema import SELF_PLAY
from goleague.league.store.writer import Writer
from goleague.league.tables import write_table
from goleague.league.training.config import TrainingConfig
from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.text_files import printable
from goleague.selfplay.players.specs import NetworkPlayer, Weights, weights_of
from goleague.selfplay.training.folder import checkpoint_file
from goleague.selfplay.training.game_runner import Counters, Figures

LOG = "training.csv"


class TrainingLog:
    """A run is known in a league by the name of its folder."""

    def __init__(self, store: Writer, folder: Path, course: TrainingConfig, every: int) -> None:
        self._store, self._folder, self._course, self._every = store, folder, course, every
        self._run, self._logged = printable(folder.resolve().name), 0
        key = f"training/{self._run}"
        if store.has_training(self._run) and store.settings()[key].get("token") != course.token:
            raise LeagueError(
                f"That league has the record of another run named {self._run}. Give another "
                "--record, or another name to --out."
            )
        store.remember({key: course.flat()})

    def keep(
        self,
        players: Sequence[Counters],
        orders: Sequence[GameRequest],
        results: Sequence[GameResult],
    ) -> None:
        """A game's round is its number in the run, so that one played again is kept once."""
        clocks = {checkpoint_file(self._folder, clock): clock for clock in players}

        @cache
        def id_of(weights: Weights) -> int:
            return self._enter(clocks[weights.path], weights)

        for order, result in zip(orders, results, strict=True):
            if order.id % self._every == 0:
                ids = id_of(weights_of(order.black)), id_of(weights_of(order.white))
                self._store.add(ids, order.id, self._course.rules, order, result, SELF_PLAY)
        self._store.commit_at_last()

    def log(self, history: Sequence[Figures]) -> None:
        if history:
            self._store.log_training(self._run, history[self._logged :])
            self._logged = len(history)
            write_table(as_table(history), self._folder / LOG)

    def _enter(self, clock: Counters, weights: Weights) -> int:
        recipe = self._course.recipe
        assert recipe.search
        player = NetworkPlayer(weights, recipe.search)  # Whatever the threshold of the day.
        identity = identify(player, recipe.design.inputs, self_play=self._run)
        wanted = {identity: f"{self._run}/{clock.checkpoint} ({SELF_PLAY})"}
        row = {"name": assign_names(wanted, self._store.names())[identity], "identity": identity}
        time = {"steps": clock.steps, "training_games": clock.games, "hours": clock.hours}
        role = {"role": SELF_PLAY, "run": self._run, "time_source": "metadata"}
        return self._store.enter([row | role | time])[0]


def as_table(history: Sequence[Figures]) -> pl.DataFrame:
    return pl.DataFrame(history, infer_schema_length=None)
