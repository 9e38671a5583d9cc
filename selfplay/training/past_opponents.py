"""Games for the policy gradient, which the latest checkpoint plays against earlier ones."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.game import Game
from goleague.selfplay.training.examples import TrainingGame
from goleague.selfplay.training.game_runner import Counters, Figures, GameRunner
from goleague.selfplay.training.recipes import Recipe
from goleague.selfplay.training.sources import Generation, Snapshot, alternating_score, game_seeds

_GENERATIONS_PER_OPPONENT = 4  # How often the latest checkpoint becomes an opponent.
_GAMES_IN_A_ROW = 64  # Against one opponent, so that its batches are full.
_LEAST_CHANCE = np.finfo(np.float16).tiny


class PastOpponents:
    """Plays many opponents, so that the policy does not overfit to one (Silver et al., 2016).

    The gradient needs games by the latest weights, so play and learning take turns.
    """

    held_out: Sequence[TrainingGame] = ()

    def __init__(
        self, recipe: Recipe, game: Game, seed: int, folder: Path, runner: GameRunner
    ) -> None:
        assert recipe.search
        self._generation, self._search, self._game = recipe.generation, recipe.search, game
        self._seed, self._folder, self._runner = seed, folder, runner
        self._past: list[Snapshot] = []

    def supply(self, latest: Counters, method: str, last_game: float) -> Generation:
        newest, first = Snapshot(latest, method), latest.games
        self._past = [snapshot for snapshot in self._past if not snapshot.is_lost(self._folder)]
        if not self._past or first // self._generation % _GENERATIONS_PER_OPPONENT == 0:
            self._past.append(newest)
        count = int(min(self._generation, last_game - first))
        picks = np.random.default_rng([self._seed, first]).integers(len(self._past), size=count)
        opponents = [self._past[picks[number // _GAMES_IN_A_ROW]] for number in range(count)]
        players = {one: one.player(self._folder, self._search) for one in {newest, *opponents}}
        requests = []
        for number, seed in enumerate(game_seeds(count, self._seed, first)):
            ours, theirs = players[newest], players[opponents[number]]
            black, white = (theirs, ours) if number % 2 else (ours, theirs)
            requests.append(GameRequest(first + number, black, white, seed))
        self._runner.start(requests)
        results = self._runner.collect(requests)
        self._runner.store([one.clock for one in players], requests, results)

        games = [self._moves_of(WHITE if n % 2 else BLACK, one) for n, one in enumerate(results)]
        figures: Figures = {"player": latest.checkpoint, "rival_score": alternating_score(results)}
        return Generation(games, figures)

    def state(self) -> dict[str, Any]:
        return {"pool": list(map(asdict, self._past))}

    def restore(self, state: dict[str, Any]) -> None:
        self._past = list(map(Snapshot.from_dict, state["pool"]))

    def _moves_of(self, colour: int, result: GameResult) -> TrainingGame:
        """Return a game whose examples are one side's moves, each with the chance that it had."""
        played = TrainingGame.of(result, self._game)
        is_ours = played.colours == colour
        return replace(
            played,
            wins=np.where(is_ours, played.wins, np.nan),
            is_example=is_ours,
            policies=None,
            move_chances=np.maximum(result.notes["prior"], _LEAST_CHANCE),
        )
