"""The arena's tree search, for a single game."""

import math
import time
from dataclasses import replace

import numpy as np
import torch

from goleague.selfplay.core.jit import Array, Record
from goleague.selfplay.games.go.rules.position import POSITION
from goleague.selfplay.games.go.rules.state import legal_mask
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.players.network_cache import NetworkCache
from goleague.selfplay.players.searcher import RESIGN, Candidate, Searcher
from goleague.selfplay.players.specs import NetworkPlayer, RandomPlayer, RolloutPlayer
from goleague.selfplay.search import buffers as halls
from goleague.selfplay.search import kernels, pv, virtual_loss
from goleague.selfplay.search.capacity import plan_capacity
from goleague.selfplay.search.params import MAX_VISITS, SearchParams

_VISITS_A_LEAF = 8  # A batch is kept this small beside its tree, which it would otherwise mislead.


class MctsSearcher(Searcher):
    """For one board size and komi. Raises PlayerError, from any method, if its network fails."""

    def __init__(
        self,
        player: NetworkPlayer | RolloutPlayer | RandomPlayer,
        size: int,
        device: torch.device,
        seed: int,
    ) -> None:
        self._size, self._shelf = size, NetworkCache(device)
        self._evaluator, self._search = halls.RANDOM, SearchParams()
        if not isinstance(player, RandomPlayer):
            self._evaluator, self._search = self._shelf.borrow(player), player.search
        self._hall = halls.allocate_buffers(size, 1, MAX_VISITS)
        self._table, self._row = self._hall.tables[0], np.zeros(1, np.int64)
        batch = plan_capacity(size, 1, on_gpu=device.type != "cpu").batch
        self._nodes, self._symmetry = np.zeros(batch, np.int64), np.zeros(batch, np.uint8)
        self._leaves = np.zeros(batch, POSITION)
        self._avoided = np.zeros((2, size**2 + 1), np.int64)
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self._seeds, self._is_stale = np.random.default_rng(seed % 2**64), True

    def begin(
        self, position: Record, is_endless: bool = False, avoided: Array | None = None
    ) -> None:
        table = self._table
        was_restricted = self._avoided.any()  # Its tree then lacks moves.
        self._avoided[:] = 0 if avoided is None else avoided
        if self._is_stale or was_restricted or self._avoided.any() or not self._catch_up(position):
            table["position"], table["seed"] = position, self._seeds.integers(2**63)
            table["seats"]["hopeless_turns"], table["notes"]["win"] = 0, np.nan
            kernels.start_game(self._hall, 0)
        search = self._search
        if is_endless:
            search = replace(
                search, visits=None, seconds=None, gumbel=0, noise=0, quick=0, settled=0
            )
        seats = (
            halls.new_side(self._hall, self._evaluator, search),
            halls.new_side(self._hall, halls.ENGINE, search),
        )
        for seat, side in zip(seats, (self._side, 1 - self._side), strict=True):
            for kept in ("tree", "hopeless_turns"):
                seat[kept] = table["seats"][side][kept]
            seat["only_looks"] = True
            table["seats"][side] = seat
        table["waits_for"], table["resigned"], self._is_stale = self._evaluator, False, False

    def think(self) -> bool:
        if self._evaluator == halls.RANDOM:
            return False
        start = time.perf_counter()
        self._evaluate_batch()
        self._seat["move_seconds"] += time.perf_counter() - start
        return bool(self._table["waits_for"] != halls.OVER)

    def candidates(self) -> list[Candidate]:
        nodes, root = pv.root_of(self._hall, 0, self._side)
        found = []
        for child in pv.ranked_children(nodes, root):
            loss, deficit = pv.win_and_lead(child)
            line = [int(child["move"]), *pv.principal_variation(nodes, child)]
            lead = -deficit if self._search.score else None
            found.append(
                Candidate(int(child["visits"]), 1 - loss, lead, float(child["prior"]), line)
            )
        return found

    def ownership(self) -> Array | None:
        runner = self._shelf[self._evaluator] if self._evaluator >= halls.FIRST_NETWORK else None
        if not isinstance(runner, Backend):
            return None
        inputs = runner.encode(np.array([self._table["position"]]), np.zeros(1, np.uint8))
        owners = runner.predict(inputs).ownership
        return None if owners is None else owners[0].cpu().numpy()

    def decide(self) -> int:
        table, position = self._table, self._table["position"]
        if self._evaluator == halls.RANDOM and self._avoided[self._side].any():
            moves = np.flatnonzero(legal_mask(position) & (self._avoided[self._side] == 0))
            return int(self._seeds.choice(moves)) if len(moves) else self._size**2
        while not pv.root_of(self._hall, 0, self._side)[1]["visits"] and self.think():
            pass
        self._seat["only_looks"], self._seat["move_seconds"] = False, math.inf
        table["waits_for"] = self._evaluator
        self._step()
        return RESIGN if table["resigned"] else int(position["moves"][position["move_count"] - 1])

    @property
    def _side(self) -> int:
        return int(self._table["position"]["to_play"]) - 1

    @property
    def _seat(self) -> Record:
        return self._table["seats"][self._side]

    def _catch_up(self, wanted: Record) -> bool:
        """Keep the trees, if that position follows from the table's."""
        ours = self._table["position"]
        for move in wanted["moves"][ours["move_count"] : wanted["move_count"]].tolist():
            if not kernels.play_engine_move(self._hall, 0, move):
                return False
        return all(ours[name] == wanted[name] for name in ("path", "ended_at"))

    def _step(self) -> None:
        kernels.gather(self._hall, self._row, self._leaves, self._symmetry)

    def _evaluate_batch(self) -> None:
        visits = pv.root_of(self._hall, 0, self._side)[1]["visits"]
        most = 1 if self._seat["gumbel"] else 1 + visits // _VISITS_A_LEAF
        parts = self._nodes[:most], self._leaves, self._symmetry
        if count := virtual_loss.gather(self._hall, self._avoided, *parts):
            nodes, leaves, symmetry = (part[:count] for part in parts)
            evaluator, self._is_stale = self._shelf[self._evaluator], True  # Should it fail.
            outputs = evaluator(evaluator.encode(leaves, symmetry), self._size)
            virtual_loss.deliver(self._hall, self._avoided, nodes, leaves, symmetry, *outputs)
            self._is_stale = False
