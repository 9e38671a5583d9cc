"""What a network thinks of given positions, without a search and with one."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks.autotune import autotune
from goleague.selfplay.networks.devices import choose_device
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.networks.loading import load_network
from goleague.selfplay.search import pv
from goleague.selfplay.search.capacity import plan_capacity
from goleague.selfplay.search.params import SearchParams
from goleague.selfplay.search.position_search import search_positions


class RawEval(NamedTuple):
    """A network's own outputs by position, for the side to move."""

    moves: Array
    """[positions, max_legal]: the legal moves in ascending order, and then -1."""
    policy: Array
    """The probability of each of those moves, and then 0."""
    win: Array
    lead: Array
    """NaN from a network that predicts no margin."""
    draw: Array
    """The chance of a draw, which counts half in `win`. NaN from a network that predicts none."""


class SearchEval(NamedTuple):
    """The result of searching one position, for the side to move."""

    win: float
    lead: float
    line: list[int]
    """The principal variation."""
    draw: float = np.nan
    mate: int = 0
    """The plies to a proven mate. They are negative if the side to move is mated."""


class Analyzer:
    """Evaluates positions with one network. Any method raises PlayerError if that does not work.

    Without `float32`, it computes in 16 bits where those are faster and agree.
    """

    def __init__(
        self, path: Path, game: Game, loader: Loader | None, device: str, float32: bool = True
    ) -> None:
        network, chosen = load_network(path, loader, game.name), choose_device(device)
        method, _, self._has_lead, *_ = autotune(network, chosen, game, float32)
        self._backend, self._game = Backend(network, chosen, method, game), game
        self._on_gpu = chosen.type != "cpu"
        self._gives_lead, self._gives_draw = self._has_lead and game.has_margin, game.has_draws
        if game.has_draws:  # A network without such a head gives zeros.
            self._gives_draw = bool(self.evaluate(np.array([game.new_state().position])).draw[0])

    def evaluate(self, positions: Array, is_averaged: bool = True) -> RawEval:
        """Average over all symmetries, or else show each position through the next one."""
        game, legal = self._game, self._game.legal_moves(positions)
        views = len(game.symmetries) if is_averaged else 1
        policy, (value, lead, draw) = np.zeros(legal.moves.shape), np.zeros((3, len(positions)))
        tasks, batch = views * len(positions), plan_capacity(game, 1, self._on_gpu).batch
        for task in np.array_split(np.arange(tasks), -(-tasks // batch)):
            rows, symmetry = task // views, (task % len(game.symmetries)).astype(np.uint8)
            outputs = self._backend(self._backend.encode(positions[rows], symmetry), game)
            logits = game.legal_moves(positions[rows], symmetry).gather(outputs.policy)
            has_move = legal.is_move[rows, 0]
            np.add.at(policy, rows[has_move], softmax(logits[has_move].astype(float), 1) / views)
            np.add.at(value, rows, outputs.value / views)
            np.add.at(lead, rows, outputs.lead / views if self._gives_lead else np.nan)
            np.add.at(draw, rows, outputs.draw / views if self._gives_draw else np.nan)
        moves = np.where(legal.is_move, legal.moves.astype(np.int64), -1)
        return RawEval(moves, policy, ((1 + value) / 2).clip(0, 1), lead, draw)

    def search(self, positions: Array, visits: int) -> Iterator[SearchEval]:
        """Yield the result of a search for each position, in order."""
        batch = plan_capacity(self._game, visits, self._on_gpu).batch
        search = SearchParams(visits) if self._has_lead else SearchParams(visits, score=0)
        for nodes, root in search_positions(self._game, positions, self._backend, search, batch):
            win, lead = pv.win_and_lead(root)
            line = pv.principal_variation(nodes, root)
            draw = pv.draw_chance(root) if self._gives_draw else np.nan
            yield SearchEval(
                win, lead if self._gives_lead else np.nan, line, draw, pv.mate_in(root)
            )
