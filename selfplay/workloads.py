"""The kernels at full speed with no network behind them, for benchmarks."""

import numpy as np

from goleague.selfplay.go.board import BOARD
from goleague.selfplay.go.game import Game
from goleague.selfplay.go.playout import play_out
from goleague.selfplay.go.rules import Rules
from goleague.selfplay.jit import Array, Record, blank, kernel
from goleague.selfplay.networks.alphago_zero_inputs import AlphaGoZeroEncoder
from goleague.selfplay.rng import GENERATOR
from goleague.selfplay.search import hall as halls
from goleague.selfplay.search.batches import Batcher
from goleague.selfplay.search.lockstep import open_table
from goleague.selfplay.search.settings import Search

_generator = blank(GENERATOR)


def light_playouts(rules: Rules, count: int) -> int:
    """Play and score games from the empty board."""
    _play_out_many(blank(BOARD), Game(rules).position, _generator, count)
    return count


@kernel
def _play_out_many(board: Record, position: Record, generator: Record, count: int) -> float:
    total = 0.0
    for _ in range(count):
        total += play_out(board, position, generator)
    return total


class FreeSearch:
    """Whole games whose leaves get their 17 planes, and then fixed logits at no cost."""

    def __init__(self, rules: Rules, logits: Array, visits: int, games: int) -> None:
        self.encode = AlphaGoZeroEncoder()
        self._policy, self._zeros = np.tile(logits, (games, 1)), np.zeros(games, np.float32)
        self._hall = halls.build_hall(rules.size, games, visits, cache_bytes=0)
        self._seat = halls.make_seat(self._hall, halls.FIRST_NETWORK, Search(visits, resign=0))
        self._batcher = Batcher(self._hall, lambda _: self, print, games)
        self._opening, self._started = Game(rules).position, 0

    def __call__(self, inputs: tuple[Array, ...], size: int) -> tuple[Array, Array, Array]:
        return self._policy, self._zeros, self._zeros

    def step(self) -> int:
        """Returns how many leaves were evaluated."""
        waits_for = self._hall.tables["waits_for"]
        for row in np.flatnonzero(waits_for < halls.FIRST_NETWORK).tolist():
            table, self._started = self._hall.tables[row], self._started + 1
            table["seed"], table["position"] = self._started, self._opening
            table["seats"][:] = self._seat
            open_table(self._hall, row)
        before = self._batcher.meter.evaluations
        self._batcher.step()
        return self._batcher.meter.evaluations - before
