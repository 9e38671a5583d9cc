"""What a network thinks of given positions: at a glance, and after a search."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np
from scipy.special import softmax

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import symmetries
from goleague.selfplay.games.go.rules.state import legal_mask
from goleague.selfplay.networks.autotune import autotune
from goleague.selfplay.networks.devices import choose_device
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.loading import load_network
from goleague.selfplay.search import buffers as halls
from goleague.selfplay.search import kernels, pv
from goleague.selfplay.search.batcher import Batcher
from goleague.selfplay.search.capacity import plan_capacity
from goleague.selfplay.search.params import SearchParams

_SYMMETRIES = 8


class RawEval(NamedTuple):
    """By position, for the player to move. `lead` is NaN from a network without one."""

    policy: Array
    win: Array
    lead: Array


class SearchEval(NamedTuple):
    """For the player to move."""

    win: float
    lead: float
    line: list[int]
    """The most visited."""


class Analyzer:
    """Raises PlayerError, from any method, if the network does not work.

    It computes in float32, unless it `may_round` and 16 bits are faster and agree.
    """

    def __init__(
        self, path: Path, rules: Go, loader: str | None, device: str, may_round: bool = False
    ) -> None:
        network, place = load_network(path, loader), choose_device(device)
        method, _, self._has_lead = autotune(network, place, rules, exact=not may_round)
        self._runner, self._size = Backend(network, place, method), rules.size
        self._on_gpu = place.type != "cpu"

    def glance(self, positions: Array, is_averaged: bool = True) -> RawEval:
        """The mean over the eight symmetries; or else each position is seen through the next."""
        views, images = _SYMMETRIES if is_averaged else 1, symmetries(self._size)
        legal = np.array([legal_mask(position) for position in positions])
        policy, (value, lead) = np.zeros(legal.shape), np.zeros((2, len(positions)))
        tasks, batch = views * len(positions), plan_capacity(self._size, 1, self._on_gpu).batch
        for task in np.array_split(np.arange(tasks), -(-tasks // batch)):
            rows, symmetry = task // views, (task % _SYMMETRIES).astype(np.uint8)
            outputs = self._runner(self._runner.encode(positions[rows], symmetry), self._size)
            logits = np.take_along_axis(outputs.policy, images[symmetry], axis=1).astype(float)
            np.add.at(policy, rows, softmax(np.where(legal[rows], logits, -np.inf), axis=1) / views)
            np.add.at(value, rows, outputs.value / views)
            np.add.at(lead, rows, outputs.lead / views if self._has_lead else np.nan)
        return RawEval(policy, ((1 + value) / 2).clip(0, 1), lead)

    def search(self, positions: Array, visits: int) -> Iterator[SearchEval]:
        """One for each position, in order. A batch of them is searched at a time."""
        batch = plan_capacity(self._size, visits, self._on_gpu).batch
        hall = halls.allocate_buffers(self._size, batch, visits)
        search = SearchParams(visits) if self._has_lead else SearchParams(visits, score=0)
        seat = halls.new_side(hall, halls.FIRST_NETWORK, search)
        seat["only_looks"] = True
        batcher = Batcher(hall, lambda _: self._runner, _fail, batch)
        for first in range(0, len(positions), batch):
            seated = positions[first : first + batch]
            for row, position in enumerate(seated):
                table = hall.tables[row]
                table["position"], table["seats"], table["seed"] = position, seat, first + row
                kernels.start_game(hall, row)
            while batcher.step():
                pass
            yield from (self._verdict(hall, row) for row in range(len(seated)))

    def _verdict(self, hall: halls.SearchBuffers, row: int) -> SearchEval:
        nodes, root = pv.root_of(hall, row, hall.tables[row]["searcher"])
        win, lead = pv.win_and_lead(root)
        return SearchEval(
            win, lead if self._has_lead else np.nan, pv.principal_variation(nodes, root)
        )


def _fail(row: int, cause: str) -> NoReturn:
    raise PlayerError(cause)
