"""Games for a value network, each of which teaches one position (Silver et al., 2016)."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.players.specs import NetworkPlayer
from goleague.selfplay.training.examples import TrainingGame
from goleague.selfplay.training.game_runner import Counters, GameRunner
from goleague.selfplay.training.recipes import Recipe
from goleague.selfplay.training.sources import Generation, Snapshot, game_seeds

_CUTS_A_GAME = 4


class ValueGames:
    """The run's own policy opens, one move is random, and the `finisher` plays both sides on.

    A game's positions share one result, and a network that saw them all would learn it by heart.
    """

    held_out: Sequence[TrainingGame] = ()

    def __init__(
        self,
        recipe: Recipe,
        rules: Go,
        seed: int,
        folder: Path,
        host: GameRunner,
        finisher: NetworkPlayer | None,
    ) -> None:
        assert recipe.search
        self._generation, self._search, self._rules = recipe.generation, recipe.search, rules
        self._seed, self._folder, self._host, self._finisher = seed, folder, host, finisher

    def supply(self, latest: Counters, method: str, last_game: float) -> Generation:
        count = int(min(self._generation, last_game - latest.games))
        rng = np.random.default_rng([self._seed, latest.games])
        opener = Snapshot(latest, method).player(self._folder, self._search)
        stems = self._play(opener, [()] * -(-count // _CUTS_A_GAME), latest.games, 0)
        openings = [self._cut(stems[game // _CUTS_A_GAME].moves, rng) for game in range(count)]
        results = self._play(self._finisher or opener, openings, latest.games, 1)
        lessons = []
        for opening, result in zip(openings, results, strict=True):
            is_taught = np.arange(len(result.moves)) == len(opening)
            lessons.append(
                replace(TrainingGame.of(result, self._rules), is_taught=is_taught, policies=None)
            )
        return Generation(lessons, {})

    def state(self) -> dict[str, Any]:
        return {}

    def restore(self, state: dict[str, Any]) -> None:
        pass

    def _play(
        self, player: NetworkPlayer, openings: Sequence[tuple[int, ...]], *place: int
    ) -> list[GameResult]:
        seeds = game_seeds(len(openings), self._seed, *place)
        orders = [
            GameRequest(n, player, player, seeds[n], opening) for n, opening in enumerate(openings)
        ]
        self._host.start(orders)
        return self._host.collect(orders)

    def _cut(self, moves: Array, rng: np.random.Generator) -> tuple[int, ...]:
        game = GoState(self._rules)
        game.replay(moves[: rng.integers(max(1, len(moves) - 1))])
        if len(points := game.legal_moves()[:-1]):
            game.play(int(rng.choice(points)))
        return tuple(game.moves)
