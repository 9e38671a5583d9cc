"""Playouts and search with no network behind them, so that benchmarks can time the kernels."""

import numpy as np

from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array, Record, blank, kernel
from goleague.selfplay.core.rng import GENERATOR
from goleague.selfplay.games.go.features.alphago_zero import AlphaGoZeroEncoder
from goleague.selfplay.games.go.rules.board import BOARD
from goleague.selfplay.games.go.rules.playout import play_out
from goleague.selfplay.games.go.rules.ruleset import Rules
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.search.allocation import allocate_buffers, new_side
from goleague.selfplay.search.batcher import Batcher
from goleague.selfplay.search.buffers import FIRST_NETWORK
from goleague.selfplay.search.kernels import start_game
from goleague.selfplay.search.params import SearchParams

_generator = blank(GENERATOR)


def light_playouts(rules: Rules, count: int) -> int:
    """Play and score games from the empty board, and return their number."""
    _play_out_many(blank(BOARD), GoState(rules).position, _generator, count)
    return count


@kernel
def _play_out_many(board: Record, position: Record, generator: Record, count: int) -> float:
    total = 0.0
    for _ in range(count):
        total += play_out(board, position, generator)
    return total


class FixedPolicySearch:
    """Plays games whose leaves are encoded as 17 planes, and then get fixed logits at no cost."""

    def __init__(self, game: Game, logits: Array, visits: int, games: int) -> None:
        self.encode = AlphaGoZeroEncoder()
        self._policy, self._zeros = np.tile(logits, (games, 1)), np.zeros(games, np.float32)
        self._buffers = allocate_buffers(game, games, visits, cache_bytes=0)
        self._player = new_side(game, self._buffers, FIRST_NETWORK, SearchParams(visits, resign=0))
        self._batcher = Batcher(game, self._buffers, lambda _: self, print, games)
        self._opening, self._started = game.new_state().position, 0

    def __call__(self, inputs: tuple[Array, ...], game: Game) -> tuple[Array, ...]:
        return self._policy, self._zeros, self._zeros, self._zeros

    def step(self) -> int:
        """Advance every game by one batch, and return how many leaves were evaluated."""
        waits_for = self._buffers.slots["waits_for"]
        for row in np.flatnonzero(waits_for < FIRST_NETWORK).tolist():
            slot, self._started = self._buffers.slots[row], self._started + 1
            slot["seed"], slot["position"] = self._started, self._opening
            slot["sides"][:] = self._player
            start_game(self._buffers, row)
        before = self._batcher.stats.evaluations
        self._batcher.step()
        return self._batcher.stats.evaluations - before
