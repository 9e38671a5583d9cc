"""Searches on 5×5 with stand-ins for networks."""

import math

import numpy as np
import pytest

from goleague.selfplay.games.go.features.alphago_zero import AlphaGoZeroEncoder
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.search import buffers as halls
from goleague.selfplay.search import kernels
from goleague.selfplay.search.batcher import Batcher

RULES = Go(5, 0.5)


class Linear:
    """Outputs that depend on all the history, exactly and whatever the batch."""

    encode = AlphaGoZeroEncoder()
    weights = np.random.default_rng(0).integers(-8, 9, (17 * 25, 28))

    def __call__(self, inputs, size):
        sums = (inputs[0].reshape(len(inputs[0]), -1) @ self.weights).astype(np.float32)
        return sums[:, :26] / 16, np.tanh(sums[:, 26] / 64), sums[:, 27] / 8


class Fixed(Linear):
    def __init__(self, logits=0.0):
        self.logits = np.zeros(26, np.float32) + np.float32(logits)

    def __call__(self, inputs, size):
        zeros = np.zeros(len(inputs[0]), np.float32)
        return np.tile(self.logits, (len(zeros), 1)), zeros, zeros


class Games:
    def __init__(self, search, evaluator, count, start=None, batch=64, overlap=False, **hall):
        self.hall = halls.allocate_buffers(5, count, search.visits or 1000, **hall)
        self.tables = self.hall.tables
        for row, table in enumerate(self.tables):
            table["seed"], table["position"] = row + 1, (start or GoState(RULES)).position
            table["seats"][:] = halls.new_side(self.hall, halls.FIRST_NETWORK, search)
            kernels.start_game(self.hall, row)
        self.batcher = Batcher(self.hall, lambda _: evaluator, pytest.fail, batch, overlap)

    def until(self, moves=math.inf):
        while (self.tables["position"]["move_count"] < moves).any() and self.batcher.step():
            pass
        self.batcher.close()
        return self

    @property
    def moves(self):
        return [p["moves"][: p["move_count"]].tolist() for p in self.tables["position"]]
