"""Games for the policy gradient: the latest checkpoint against its earlier selves."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.training.examples import TrainingGame
from goleague.selfplay.training.game_runner import Counters, GameRunner
from goleague.selfplay.training.recipes import Recipe
from goleague.selfplay.training.sources import Generation, Snapshot, game_seeds

_JOINS_EVERY = 4  # Generations.
_GAMES_A_RIVAL = 64  # In a row, so that its batches are full.
_LEAST_CHANCE = np.finfo(np.float16).tiny


class PastOpponents:
    """A pool keeps the policy from fitting itself to one opponent (Silver et al., 2016).

    Only the latest weights' own games give their gradient, so play and learning take turns.
    """

    held_out: Sequence[TrainingGame] = ()

    def __init__(
        self, recipe: Recipe, rules: Go, seed: int, folder: Path, host: GameRunner
    ) -> None:
        assert recipe.search
        self._generation, self._search, self._rules = recipe.generation, recipe.search, rules
        self._seed, self._folder, self._host = seed, folder, host
        self._pool: list[Snapshot] = []

    def supply(self, latest: Counters, method: str, last_game: float) -> Generation:
        newest, first = Snapshot(latest, method), latest.games
        self._pool = [rival for rival in self._pool if not rival.is_lost(self._folder)]
        if not self._pool or first // self._generation % _JOINS_EVERY == 0:
            self._pool.append(newest)
        count = int(min(self._generation, last_game - first))
        draws = np.random.default_rng([self._seed, first]).integers(len(self._pool), size=count)
        rivals = [self._pool[draws[game // _GAMES_A_RIVAL]] for game in range(count)]
        players = {one: one.player(self._folder, self._search) for one in {newest, *rivals}}
        orders = []
        for game, seed in enumerate(game_seeds(count, self._seed, first)):
            pair = players[newest], players[rivals[game]]
            orders.append(GameRequest(first + game, pair[game % 2], pair[1 - game % 2], seed))
        self._host.start(orders)
        results = self._host.collect(orders)
        self._host.keep([one.clock for one in players], orders, results)

        lessons, points = [], 0.0
        for game, result in enumerate(results):
            lessons.append(self._lesson(result, side=game % 2))
            points += 0.5 if result.winner == "draw" else result.winner == "BW"[game % 2]
        return Generation(lessons, {"player": latest.checkpoint, "rival_score": points / count})

    def _lesson(self, result: GameResult, side: int) -> TrainingGame:
        """Its `policies` have only each move's own chance."""
        turns = np.arange(len(result.moves))
        chances = np.zeros((len(turns), self._rules.size**2 + 1), np.float16)
        chances[turns, result.moves] = np.maximum(result.notes["prior"], _LEAST_CHANCE)
        lesson, is_own = TrainingGame.of(result, self._rules), turns % 2 == side
        wins = np.where(is_own, lesson.wins, np.nan)
        return replace(lesson, is_taught=is_own, policies=chances, wins=wins)

    def state(self) -> dict[str, Any]:
        return {"pool": list(map(asdict, self._pool))}

    def restore(self, state: dict[str, Any]) -> None:
        self._pool = list(map(Snapshot.read, state["pool"]))
