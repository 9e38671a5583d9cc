"""Games for a value network, each of which gives one example (Silver et al., 2016)."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.game import Game, Opening
from goleague.selfplay.core.jit import Array
from goleague.selfplay.players.specs import NetworkPlayer
from goleague.selfplay.training.examples import TrainingGame
from goleague.selfplay.training.game_runner import Counters, GameRunner
from goleague.selfplay.training.recipes import Recipe
from goleague.selfplay.training.sources import Generation, Snapshot, game_seeds

_OPENINGS_PER_GAME = 4


class ValueGames:
    """The run's own policy opens a game, one move is random, and the `finisher` plays the rest.

    Only the position after the random move is learnt. All the positions of a game share one
    result, so a network that saw them all would memorise it.
    """

    held_out: Sequence[TrainingGame] = ()

    def __init__(
        self,
        recipe: Recipe,
        game: Game,
        seed: int,
        folder: Path,
        runner: GameRunner,
        finisher: NetworkPlayer | None,
    ) -> None:
        assert recipe.search
        self._generation, self._search, self._game = recipe.generation, recipe.search, game
        self._seed, self._folder, self._runner, self._finisher = seed, folder, runner, finisher

    def supply(self, latest: Counters, method: str, last_game: float) -> Generation:
        count = int(min(self._generation, last_game - latest.games))
        rng = np.random.default_rng([self._seed, latest.games])
        opener = Snapshot(latest, method).player(self._folder, self._search)
        whole = self._play(opener, [()] * -(-count // _OPENINGS_PER_GAME), latest.games, 0)
        openings = [self._opening(whole[n // _OPENINGS_PER_GAME].moves, rng) for n in range(count)]
        results = self._play(self._finisher or opener, openings, latest.games, 1)
        games = []
        for opening, result in zip(openings, results, strict=True):
            played = TrainingGame.of(result, self._game)
            is_example = np.arange(len(result.moves)) == len(opening)
            games.append(replace(played, is_example=is_example, policies=None))
        return Generation(games, {})

    def state(self) -> dict[str, Any]:
        return {}

    def restore(self, state: dict[str, Any]) -> None:
        pass

    def _play(
        self, player: NetworkPlayer, openings: Sequence[Opening], *key: int
    ) -> list[GameResult]:
        seeds = game_seeds(len(openings), self._seed, *key)
        requests = [
            GameRequest(n, player, player, seeds[n], opening) for n, opening in enumerate(openings)
        ]
        self._runner.start(requests)
        return self._runner.collect(requests)

    def _opening(self, moves: Array, rng: np.random.Generator) -> Opening:
        """Return the start of a game, and a random move unless that would end the game."""
        state = self._game.new_state()
        state.replay(moves[: rng.integers(max(1, len(moves) - 1))])
        start = tuple(state.moves)
        if choices := [move for move in state.legal_moves() if move != self._game.pass_move]:
            state.play(int(rng.choice(choices)))
        return start if state.is_over else tuple(state.moves)
