"""What a training run writes down beside its checkpoints."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import polars as pl

from goleague.league.players.identity import identify
from goleague.league.players.naming import names_in_league
from goleague.league.players.training_time import TRAINING_LOG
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


class TrainingLog:
    """Stores a run's games and figures in a league, and the figures in `training.csv` too.

    The league knows the run by the name of its folder.
    """

    def __init__(self, store: Writer, folder: Path, config: TrainingConfig, every: int) -> None:
        """It stores one game in `every`."""
        self._store, self._folder, self._config, self._every = store, folder, config, every
        self._run, self._logged = printable(folder.resolve().name), 0
        key = f"training/{self._run}"
        if store.has_training(self._run) and store.settings()[key].get("token") != config.token:
            raise LeagueError(
                f"That league has the record of another run named {self._run}. Give another "
                "--record, or another name to --out."
            )
        store.save_settings({key: config.to_flat()})

    def add_games(
        self,
        players: Sequence[Counters],
        requests: Sequence[GameRequest],
        results: Sequence[GameResult],
    ) -> None:
        """A game's round is its number in the run, so a game played again is stored once."""
        by_file = {checkpoint_file(self._folder, counters): counters for counters in players}

        @cache
        def id_of(weights: Weights) -> int:
            return self._add_player(by_file[weights.path], weights)

        for request, result in zip(requests, results, strict=True):
            if request.id % self._every == 0:
                ids = id_of(weights_of(request.black)), id_of(weights_of(request.white))
                self._store.add(ids, request.id, self._config.game, request, result, SELF_PLAY)
        self._store.commit_blocking()

    def add_history(self, history: Sequence[Figures]) -> None:
        if history:
            self._store.log_training(self._run, history[self._logged :])
            self._logged = len(history)
            write_table(as_table(history), self._folder / TRAINING_LOG)

    def _add_player(self, counters: Counters, weights: Weights) -> int:
        recipe = self._config.recipe
        assert recipe.search
        player = NetworkPlayer(weights, recipe.search)  # Its identity ignores the resign threshold.
        identity = identify(player, recipe.design.inputs, self_play=self._run)
        wanted = {identity: f"{self._run}/{counters.checkpoint} ({SELF_PLAY})"}
        row = {"name": names_in_league(wanted, self._store)[identity], "identity": identity}
        time = {"steps": counters.steps, "training_games": counters.games, "hours": counters.hours}
        role = {"role": SELF_PLAY, "run": self._run, "time_source": "metadata"}
        return self._store.save_players([row | role | time])[0]


def as_table(history: Sequence[Figures]) -> pl.DataFrame:
    return pl.DataFrame(history, infer_schema_length=None)
