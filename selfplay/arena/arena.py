"""Plays many games at once, between players of any kinds."""

import time
import warnings
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from typing import Any, Self

import numpy as np
import torch

from goleague.selfplay.arena.active_game import ActiveGame, Termination, new_slot
from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.jit import Array, Record
from goleague.selfplay.games.go.classical.alphabeta import AlphaBeta
from goleague.selfplay.games.go.classical.mixing import Mixer
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.referee import settle
from goleague.selfplay.games.go.rules.coords import to_vertex
from goleague.selfplay.networks.memory import release_memory
from goleague.selfplay.players.engine import EngineManager
from goleague.selfplay.players.network_cache import NetworkCache
from goleague.selfplay.players.searcher import RESIGN
from goleague.selfplay.players.specs import (
    AlphaBetaPlayer,
    EnginePlayer,
    NetworkPlayer,
    RandomPlayer,
    RolloutPlayer,
)
from goleague.selfplay.search import buffers as halls
from goleague.selfplay.search import kernels
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.gpu.startup import cuda_slots
from goleague.selfplay.search.inference_stats import InferenceStats
from goleague.selfplay.search.params import SearchParams
from goleague.selfplay.search.slots import CpuSlots, Slots

_IDLE_SECONDS = 0.02


class Arena:
    """`start` games while there is `room`, and call `step` until their results come out.

    On a CUDA device it searches there, unless it is told to keep `cpu_trees`. Where that does not
    work, `warn` hears why. `on_compile` hears of a wait for the compiler.
    """

    def __init__(
        self,
        rules: Go,
        capacity: Capacity,
        device: torch.device,
        warn: Callable[[str], None] = warnings.warn,
        on_compile: Callable[[str], None] = lambda _: None,
        cpu_trees: bool = False,
    ) -> None:
        self.meter = InferenceStats()
        self._rules, self._capacity, self._device = rules, capacity, device
        self._shelf = NetworkCache(device, capacity.device_bytes)
        self._engines = EngineManager(rules, capacity.tables)
        on_host = replace(capacity.on_host or capacity, keeps_policies=capacity.keeps_policies)
        if device.type == "mps":  # torch can abort when two threads use it.
            on_host = replace(on_host, batches_in_flight=1)
        self._host = CpuSlots(rules, on_host, self._shelf.__getitem__, self.meter)
        self._places: list[Slots] = [self._host]  # A game goes to the first that can serve it.
        if not cpu_trees:
            runners = self._shelf.runner
            tables = cuda_slots(rules, capacity, device, runners, self.meter, warn, on_compile)
            self._places[:0] = [tables] if tables else []
        self._queues = {place: deque[ActiveGame]() for place in self._places}
        self._sittings: dict[tuple[Slots, int], ActiveGame] = {}
        self._thinking: dict[Future[int], int] = {}
        self._settling: dict[Future[Termination], int] = {}
        self._pondering: set[int] = set()  # The rows whose own minds are at work.
        self._results: list[GameResult] = []
        self._finished_moves = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._host.close()
        self._engines.close()
        self._shelf.close()

    @property
    def searches_on_device(self) -> bool:
        return self._places[0] is not self._host

    @property
    def room(self) -> int:
        return self._capacity.tables - len(self._sittings) - sum(map(len, self._queues.values()))

    @property
    def is_busy(self) -> bool:
        return self.room < self._capacity.tables or bool(self._results)

    @property
    def moves_played(self) -> int:
        return self._finished_moves + sum(place.moves_in_play for place in self._places)

    def start(self, order: GameRequest) -> None:
        sitting = ActiveGame(order, new_slot(order, self._rules))
        for side in range(2):
            try:
                sitting.table["seats"][side] = self._seat(sitting, side)
            except PlayerError as error:
                self._report(sitting, Termination(None, "void", at_fault=side, cause=str(error)))
                return
        is_mixed = any(isinstance(self._shelf[n], Mixer) for n in sitting.networks.values())
        places = [self._host] if is_mixed else self._places
        self._queues[next(p for p in places if p.serves(sitting.table["seats"]))].append(sitting)

    def step(self) -> list[GameResult]:
        """Do a little work, and return the games that have ended."""
        worked = False
        for place in self._places:
            self._fill(place)
            worked |= place.step()
        worked |= self._attend_to_minds()
        self._attend_to_engines(patience=0 if worked else _IDLE_SECONDS)
        for place in self._places:
            for row in np.flatnonzero(place.waits_for == halls.OVER).tolist():
                sitting, fault = self._sittings[place, row], place.faults.pop(row, None)
                outcome = sitting.void(fault) if fault else sitting.judge()
                if sitting.engines and outcome.margin is not None:
                    self._settling[self._engines.submit(self._settle, sitting)] = row
                    place.waits_for[row] = halls.BUSY
                else:
                    self._finish(place, row, outcome)
        results, self._results = self._results, []
        if results and not self.is_busy:  # A watch can idle for hours, beside the user's training.
            for place in self._places:
                place.release()
            release_memory(self._device)
        return results

    def _seat(self, sitting: ActiveGame, side: int) -> Record:
        match player := (sitting.order.black, sitting.order.white)[side]:
            case RandomPlayer():
                evaluator, search = halls.RANDOM, SearchParams()
            case EnginePlayer():
                sitting.engines[side] = self._engines.borrow(player, sitting.order.seed + side)
                evaluator, search = halls.ENGINE, SearchParams()
            case AlphaBetaPlayer():
                sitting.minds[side] = AlphaBeta(player, sitting.order.seed + side)
                evaluator, search = halls.SEARCHER, SearchParams()
            case RolloutPlayer(search=search) | NetworkPlayer(search=search):
                if (evaluator := self._shelf.borrow(player)) >= halls.FIRST_NETWORK:
                    sitting.networks[side] = evaluator
        return halls.new_side(self._host.hall, evaluator, search)

    def _fill(self, place: Slots) -> None:
        if queue := self._queues[place]:
            for row in place.free_rows(len(queue)):
                sitting = self._sittings[place, row] = queue.popleft()
                place.records[row] = sitting.table
                sitting.table = place.records[row]
                place.open(row)

    def _attend_to_minds(self) -> bool:
        """A slice of thought for each. Returns whether there was any."""
        rows = np.flatnonzero(self._host.waits_for == halls.SEARCHER).tolist()
        for row in rows:
            sitting, start = self._sittings[self._host, row], time.perf_counter()
            mind, seat = sitting.minds[sitting.side], sitting.table["seats"][sitting.side]
            if row not in self._pondering:
                self._pondering.add(row)
                mind.begin(sitting.table["position"])
            if not mind.think():
                self._pondering.remove(row)
                was_legal = kernels.play_engine_move(self._host.hall, row, mind.decide())
                assert was_legal
            seat["game_seconds"] += time.perf_counter() - start
        return bool(rows)

    def _attend_to_engines(self, patience: float) -> None:
        host = self._host
        for row in np.flatnonzero(host.waits_for == halls.ENGINE).tolist():
            sitting = self._sittings[host, row]
            engine = sitting.engines[sitting.side]
            answer = self._engines.submit(engine.choose, sitting.moves.tolist())
            self._thinking[answer], host.waits_for[row] = row, halls.BUSY
        pending: list[Future[Any]] = [*self._thinking, *self._settling]
        for done in wait(pending, patience, FIRST_COMPLETED).done if pending else ():
            if done in self._settling:
                self._finish(host, self._settling.pop(done), done.result())
            elif outcome := self._take_answer(row := self._thinking.pop(done), done):
                self._finish(host, row, outcome)

    def _settle(self, sitting: ActiveGame) -> Termination:
        """Runs on an engine's thread."""
        engines, referee = sitting.engines.values(), sitting.order.referee
        try:
            return sitting.settled(*settle(self._rules, sitting.moves.tolist(), engines, referee))
        except PlayerError as error:
            return sitting.doubt(f"the referee failed: {error}")

    def _take_answer(self, row: int, answer: Future[int]) -> Termination | None:
        sitting = self._sittings[self._host, row]
        try:
            move = answer.result()
        except PlayerError as error:
            return sitting.void(str(error))
        if move == RESIGN:
            return sitting.resignation()
        if kernels.play_engine_move(self._host.hall, row, move):
            return None
        return sitting.forfeit(f"it played {to_vertex(move, self._rules.size)}, which is illegal.")

    def _finish(self, place: Slots, row: int, outcome: Termination) -> None:
        sitting, is_kept = self._sittings.pop((place, row)), self._capacity.keeps_policies
        policies = place.take_policies(row, len(sitting.moves)) if is_kept else None
        self._report(sitting, outcome, policies)
        place.waits_for[row] = halls.FREE

    def _report(
        self, sitting: ActiveGame, outcome: Termination, policies: Array | None = None
    ) -> None:
        arithmetic = {side: self._shelf[n].arithmetic for side, n in sitting.networks.items()}
        self._results.append(result := sitting.result(outcome, arithmetic, policies))
        self._finished_moves += len(result.moves)
        for side, engine in sitting.engines.items():
            self._engines.give_back(engine, healthy=side != outcome.at_fault)
        for number in sitting.networks.values():
            self._shelf.give_back(number)
