"""Searches on 5×5 with simple functions in place of networks."""

import math

import numpy as np
import pytest

from goleague.selfplay.games.go.features.alphago_zero import AlphaGoZeroEncoder
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.search import kernels
from goleague.selfplay.search.allocation import allocate_buffers, new_side
from goleague.selfplay.search.batcher import Batcher
from goleague.selfplay.search.buffers import FIRST_NETWORK

RULES = Go(5, 0.5)


class Linear:
    """Outputs that depend on all the history, exactly and whatever the batch."""

    encode = AlphaGoZeroEncoder()
    weights = np.random.default_rng(0).integers(-8, 9, (17 * 25, 28))

    def __call__(self, inputs, game):
        sums = (inputs[0].reshape(len(inputs[0]), -1) @ self.weights).astype(np.float32)
        return sums[:, :26] / 16, np.tanh(sums[:, 26] / 64), sums[:, 27] / 8, 0 * sums[:, 0]


class Fixed(Linear):
    def __init__(self, logits=0.0):
        self.logits = np.zeros(26, np.float32) + np.float32(logits)

    def __call__(self, inputs, game):
        zeros = np.zeros(len(inputs[0]), np.float32)
        return np.tile(self.logits, (len(zeros), 1)), zeros, zeros, zeros


class Games:
    def __init__(
        self, search, evaluator, count, start=None, batch=64, overlap=False, game=RULES, **buffers
    ):
        self.buffers = allocate_buffers(game, count, search.visits or 1000, **buffers)
        self.slots = self.buffers.slots
        for row, slot in enumerate(self.slots):
            slot["seed"], slot["position"] = row + 1, (start or game.new_state()).position
            slot["sides"][:] = new_side(game, self.buffers, FIRST_NETWORK, search)
            kernels.start_game(self.buffers, row)
        self.batcher = Batcher(game, self.buffers, lambda _: evaluator, pytest.fail, batch, overlap)

    def until(self, moves=math.inf):
        while (self.slots["position"]["move_count"] < moves).any() and self.batcher.step():
            pass
        self.batcher.close()
        return self

    @property
    def moves(self):
        return [p["moves"][: p["move_count"]].tolist() for p in self.slots["position"]]
