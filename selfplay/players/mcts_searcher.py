"""MCTS on one position at a time, which fills its batches by virtual loss."""

import math
import time
from dataclasses import replace

import numpy as np
import torch

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array, Record
from goleague.selfplay.core.state import State
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.players.network_cache import NetworkCache
from goleague.selfplay.players.searcher import RESIGN, Candidate, Searcher
from goleague.selfplay.players.specs import NetworkPlayer, RandomPlayer, RolloutPlayer
from goleague.selfplay.search import kernels, pv, virtual_loss
from goleague.selfplay.search.allocation import allocate_buffers, new_side
from goleague.selfplay.search.buffers import ENGINE, FIRST_NETWORK, OVER, RANDOM
from goleague.selfplay.search.capacity import plan_capacity
from goleague.selfplay.search.params import MAX_VISITS, SearchParams

_VISITS_PER_LEAF = 8  # A larger share of virtual losses would distort the search.
_NOTHING_AVOIDED = np.zeros((2, 0), np.int64)


class MctsSearcher(Searcher):
    """Searches under one set of rules. Any method raises PlayerError if its network fails.

    `search` may be changed before any `begin`.
    """

    def __init__(
        self,
        player: NetworkPlayer | RolloutPlayer | RandomPlayer,
        game: Game,
        device: torch.device,
        seed: int,
    ) -> None:
        self._game, self._networks = game, NetworkCache(game, device)
        self._evaluator, self.search = RANDOM, SearchParams()
        if not isinstance(player, RandomPlayer):
            self._evaluator, self.search = self._networks.borrow(player), player.search
        self._buffers = allocate_buffers(game, 1, MAX_VISITS)
        self._slot, self._row = self._buffers.slots[0], np.zeros(1, np.int64)
        batch = plan_capacity(game, 1, on_gpu=device.type != "cpu").batch
        self._nodes, self._symmetry = np.zeros(batch, np.int64), np.zeros(batch, np.uint8)
        self._leaves = np.zeros(batch, game.kernels.position)
        self._avoided = _NOTHING_AVOIDED
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self._seeds, self._is_stale = np.random.default_rng(seed % 2**64), True

    def begin(
        self, position: Record, is_endless: bool = False, avoided: Array | None = None
    ) -> None:
        slot = self._slot
        was_restricted = self._avoided.any()  # Its tree then lacks moves.
        self._avoided = _NOTHING_AVOIDED if avoided is None else avoided.astype(np.int64)
        if self._is_stale or was_restricted or self._avoided.any() or not self._catch_up(position):
            slot["position"], slot["seed"] = position, self._seeds.integers(2**63)
            slot["sides"]["hopeless_turns"], slot["notes"]["win"] = 0, np.nan
            kernels.start_game(self._buffers, 0)
        search = self.search
        if is_endless:
            no_clock = search.without_clock()
            search = replace(
                no_clock, visits=None, seconds=None, gumbel=0, noise=0, quick=0, settled=0
            )
        sides = (
            new_side(self._game, self._buffers, self._evaluator, search),
            new_side(self._game, self._buffers, ENGINE, search),
        )
        for player, side in zip(sides, (self._side, 1 - self._side), strict=True):
            for kept in ("tree", "hopeless_turns"):
                player[kept] = slot["sides"][side][kept]
            player["only_searches"] = True
            slot["sides"][side] = player
        slot["waits_for"], slot["resigned"], self._is_stale = self._evaluator, False, False

    def think(self) -> bool:
        if self._evaluator == RANDOM:
            return False
        start = time.perf_counter()
        self._evaluate_batch()
        self._player["move_seconds"] += time.perf_counter() - start
        return bool(self._slot["waits_for"] != OVER)

    def candidates(self) -> list[Candidate]:
        nodes, root = pv.root_of(self._buffers, 0, self._side)
        found = []
        for child in pv.ranked_children(nodes, root):
            loss, deficit = pv.win_and_lead(child, self.search.contempt)
            line = [int(child["move"]), *pv.principal_variation(nodes, child)]
            lead = -deficit if self.search.score else None
            visits, prior = int(child["visits"]), float(child["prior"])
            draw, mate = pv.draw_chance(child, self.search.contempt), pv.mate_in(child, above=1)
            found.append(Candidate(visits, 1 - loss, lead, prior, line, draw, mate))
        return found

    def ownership(self) -> Array | None:
        backend = self._networks[self._evaluator] if self._evaluator >= FIRST_NETWORK else None
        if not isinstance(backend, Backend):
            return None
        inputs = backend.encode(np.array([self._slot["position"]]), np.zeros(1, np.uint8))
        owners = backend.predict(inputs).ownership
        return None if owners is None else owners[0].cpu().numpy()

    def decide(self) -> int:
        slot, position = self._slot, self._slot["position"]
        if self._evaluator == RANDOM and self._avoided[self._side].any():
            legal = self._state(position).legal_moves()
            moves = legal[self._avoided[self._side, legal] == 0]
            return int(self._seeds.choice(moves) if len(moves) else legal[-1])
        while not self.visits and self.think():
            pass
        self._player["only_searches"], self._player["move_seconds"] = False, math.inf
        slot["waits_for"] = self._evaluator
        self._step()
        return RESIGN if slot["resigned"] else int(position["moves"][position["move_count"] - 1])

    def decide_with_estimate(self) -> Candidate:
        """Return the move with the root's values, which are NaN for a player without a search."""
        move, count = self.decide(), self._slot["position"]["move_count"]
        note = self._slot["notes"][count - 1]
        visits, win, prior = int(note["visits"]), float(note["win"]), float(note["prior"])
        draw, mate = float(np.nan_to_num(note["draw"])), int(note["mate"])
        return Candidate(visits, win, None, prior, [move], draw, mate)

    @property
    def visits(self) -> int:
        """Those of the root so far, with any that an earlier search has left."""
        return int(pv.root_of(self._buffers, 0, self._side)[1]["visits"])

    @property
    def mate(self) -> int:
        """The plies to a proven mate, negative if the side to move is mated, or else 0."""
        return pv.mate_in(pv.root_of(self._buffers, 0, self._side)[1])

    @property
    def _side(self) -> int:
        return int(self._slot["position"]["to_play"]) - BLACK

    @property
    def _player(self) -> Record:
        return self._slot["sides"][self._side]

    def _catch_up(self, wanted: Record) -> bool:
        """Reuse the trees if that position follows from the slot's, and return whether it does."""
        ours = self._slot["position"]
        for move in wanted["moves"][ours["move_count"] : wanted["move_count"]].tolist():
            if self._state(ours).is_over or move not in self._state(ours).legal_moves():
                return False
            kernels.play_move(self._buffers, 0, move)
        return bool(ours["path"] == wanted["path"]) and not self._state(ours).is_over

    def _state(self, position: Record) -> State:
        return State(position, self._game.max_moves, self._game.format_move)

    def _step(self) -> None:
        kernels.gather(self._buffers, self._row, self._leaves, self._symmetry)

    def _evaluate_batch(self) -> None:
        most = 1 if self._player["gumbel"] else 1 + self.visits // _VISITS_PER_LEAF
        parts = self._nodes[:most], self._leaves, self._symmetry
        if count := virtual_loss.gather(self._buffers, self._avoided, *parts):
            nodes, leaves, symmetry = (part[:count] for part in parts)
            evaluator, self._is_stale = self._networks[self._evaluator], True  # In case it fails.
            outputs = evaluator(evaluator.encode(leaves, symmetry), self._game)
            virtual_loss.deliver(self._buffers, self._avoided, nodes, leaves, symmetry, *outputs)
            self._is_stale = False
