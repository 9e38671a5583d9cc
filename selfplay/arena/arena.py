"""Play many games at once, between players of any kinds."""

import warnings
from collections import deque
from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from typing import Any, Self
from weakref import WeakSet

import numpy as np
import torch

from goleague.selfplay.arena.active_game import ActiveGame
from goleague.selfplay.arena.arbiter import Arbiter
from goleague.selfplay.arena.engine_turns import EngineTurns, is_timed, threads_of
from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.cost import LapTimer
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array, Record
from goleague.selfplay.core.state import State
from goleague.selfplay.core.termination import Termination, in_doubt, win_for, winner_of
from goleague.selfplay.networks.memory import release_memory
from goleague.selfplay.players.engine import EngineManager, IllegalMove, OutOfTime
from goleague.selfplay.players.network_cache import NetworkCache
from goleague.selfplay.players.searcher import RESIGN
from goleague.selfplay.players.specs import (
    AlphaBetaPlayer,
    EnginePlayer,
    NetworkPlayer,
    RandomPlayer,
    RolloutPlayer,
)
from goleague.selfplay.search import kernels
from goleague.selfplay.search.allocation import new_side, new_slot
from goleague.selfplay.search.batcher import LeafEvaluator
from goleague.selfplay.search.buffers import (
    BUSY,
    ENGINE,
    FIRST_NETWORK,
    FREE,
    OVER,
    RANDOM,
    SEARCHER,
)
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.gpu.startup import Trees, cuda_slots, users_trees
from goleague.selfplay.search.inference_stats import InferenceStats
from goleague.selfplay.search.params import SearchParams
from goleague.selfplay.search.slots import CpuSlots, Slots

_IDLE_SECONDS = 0.02


class Arena:
    """`start` games while there is `room`, and call `step` until their results come out.

    On a CUDA device, `trees` says where it searches, and by default the environment does. Where
    the GPU does not work, it calls `warn` with the reason. It calls `on_compile` before it waits
    for the compiler. While any player is timed, its engines and its own search take turns on its
    number of `cores`.
    """

    def __init__(
        self,
        game: Game,
        capacity: Capacity,
        device: torch.device,
        warn: Callable[[str], None] = warnings.warn,
        on_compile: Callable[[str], None] = lambda _: None,
        trees: Trees | None = None,
        cores: int = 1,
    ) -> None:
        self.stats = InferenceStats()
        self._game, self._capacity, self._device = game, capacity, device
        self._networks = NetworkCache(game, device, capacity.device_bytes)
        self._engines = EngineManager(game, capacity.games)
        self._turns = EngineTurns(cores)
        self._timed_games = 0
        self._warm = WeakSet[LeafEvaluator]()
        self._arbitrated: set[int] = set()  # The rows on the CPU whose games have an arbiter.
        on_cpu = replace(capacity.on_cpu or capacity, keeps_policies=capacity.keeps_policies)
        if device.type == "mps":  # torch can abort when two threads use it.
            on_cpu = replace(on_cpu, batches_in_flight=1)
        self._cpu = CpuSlots(game, on_cpu, self._networks.__getitem__, self.stats)
        self._gpu: Slots | None = None
        self._prefers_gpu: Callable[[Collection[tuple[int, int]]], bool] = lambda _: True
        trees, backends = trees or users_trees(), self._networks.backend
        if trees != "cpu":
            self._gpu = cuda_slots(game, capacity, device, backends, self.stats, warn, on_compile)
        if self._gpu and trees == "auto":
            from goleague.selfplay.search.gpu.tree_choice import TreeChoice  # It needs numba-cuda.

            self._prefers_gpu = TreeChoice(game, capacity, device, backends, warn).prefers_gpu
        self._all_slots = [self._gpu, self._cpu] if self._gpu else [self._cpu]
        self._queues = {slots: deque[ActiveGame]() for slots in self._all_slots}
        self._unplaced: list[ActiveGame] = []  # The GPU can play them, but may be slower.
        self._gpu_pairs: dict[int, tuple[int, int]] = {}
        """The evaluators of every game that the GPU can play, by the `id` of its ActiveGame."""
        self._active: dict[tuple[Slots, int], ActiveGame] = {}
        self._engine_moves: dict[Future[int], int] = {}
        self._adjudications: dict[Future[Termination], int] = {}
        self._searching: set[int] = set()  # The rows whose own Searcher has begun a move.
        self._results: list[GameResult] = []
        self._finished_moves = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._cpu.close()
        self._engines.close()
        self._networks.close()

    @property
    def can_search_on_device(self) -> bool:
        return self._gpu is not None

    @property
    def room(self) -> int:
        """How many more games it takes."""
        waiting = len(self._unplaced) + sum(map(len, self._queues.values()))
        return self._capacity.games - len(self._active) - waiting

    @property
    def is_busy(self) -> bool:
        return self.room < self._capacity.games or bool(self._results)

    @property
    def moves_played(self) -> int:
        return self._finished_moves + sum(slots.moves_in_play for slots in self._all_slots)

    def start(self, request: GameRequest) -> None:
        slot = new_slot(self._game, request.seed, request.opening, request.start)
        active = ActiveGame(self._game, request, slot, is_on_gpu=self._device.type != "cpu")
        active.arbiter = Arbiter(self._game, request) if Arbiter.is_needed(request) else None
        self._timed_games += any(map(is_timed, request.players))
        for side in range(2):
            try:
                active.slot["sides"][side] = self._prepare_player(active, side)
            except PlayerError as error:
                self._report(active, Termination(None, "void", at_fault=side, cause=str(error)))
                return
        if (state := self._state_of(slot)).is_over:  # Its opening lets a side declare a win.
            value = state.outcome()[0] * (1 - 2 * active.side)
            self._report(active, Termination(winner_of(value), self._game.ending(state.position)))
            return
        is_mixed = any(map(self._networks.is_mixed, active.networks.values()))
        if self._gpu and not is_mixed and self._gpu.can_play(sides := active.slot["sides"]):
            self._gpu_pairs[id(active)] = tuple(sides["evaluator"].tolist())
            self._unplaced.append(active)
        else:
            self._queues[self._cpu].append(active)

    def step(self) -> list[GameResult]:
        """Do a little work, and return the games that have ended."""
        if self._gpu and self._unplaced:
            is_faster = self._prefers_gpu(self._gpu_pairs.values())
            self._queues[self._gpu if is_faster else self._cpu] += self._unplaced
            self._unplaced.clear()
        worked, may_search = False, not self._timed_games or self._turns.has_free_core
        for slots in self._all_slots:
            self._fill(slots)
            worked |= may_search and slots.step()
        worked |= may_search and self._step_searchers()
        self._arbitrate()
        self._poll_engines(timeout=0 if worked else _IDLE_SECONDS)
        for slots in self._all_slots:
            for row in np.flatnonzero(slots.waits_for == OVER).tolist():
                self._score(slots, row)
        results, self._results = self._results, []
        if results and not self.is_busy:  # A watch can idle for hours, beside the user's training.
            for slots in self._all_slots:
                slots.release()
            release_memory(self._device)
        return results

    def _prepare_player(self, active: ActiveGame, side: int) -> Record:
        """Load or start whatever the player needs, and return its SIDE record."""
        seed, search = active.request.seed + side, SearchParams()
        match player := active.request.players[side]:
            case RandomPlayer():
                evaluator = RANDOM
            case EnginePlayer():
                evaluator = ENGINE
                active.engines[side] = self._engines.borrow(player, seed, active.request.start)
                active.engines[side].max_plies = active.request.max_plies
            case AlphaBetaPlayer():
                evaluator, active.searchers[side] = SEARCHER, self._game.alphabeta(player, seed)
            case RolloutPlayer(search=search) | NetworkPlayer(search=search):
                if (evaluator := self._networks.borrow(player)) >= FIRST_NETWORK:
                    active.networks[side] = evaluator
                    if is_timed(player):
                        self._warm_up(evaluator)
        return new_side(self._game, self._cpu.buffers, evaluator, search)

    def _warm_up(self, number: int) -> None:
        """An evaluator's first call may compile for seconds, which no clock must be charged."""
        if (evaluator := self._networks[number]) not in self._warm:
            positions = np.array([self._game.new_state().position])
            evaluator(evaluator.encode(positions, np.zeros(1, np.uint8)), self._game)
            self._warm.add(evaluator)

    def _fill(self, slots: Slots) -> None:
        if queue := self._queues[slots]:
            for row in slots.free_rows(len(queue)):
                active = self._active[slots, row] = queue.popleft()
                slots.records[row] = active.slot
                active.slot = slots.records[row]
                slots.start(row)
                if active.arbiter and slots is self._cpu:
                    self._arbitrated.add(row)

    def _arbitrate(self) -> None:
        """End the games that their arbiters have decided. One on the GPU is first played out."""
        for row in list(self._arbitrated):
            is_at_rest = self._cpu.waits_for[row] not in (BUSY, OVER)
            if is_at_rest and (termination := self._active[self._cpu, row].arbitrate()):
                self._finish(self._cpu, row, termination)

    def _step_searchers(self) -> bool:
        """Let each Searcher whose turn it is think a little. Returns whether there was any."""
        rows = np.flatnonzero(self._cpu.waits_for == SEARCHER).tolist()
        for row in rows:
            active, timer = self._active[self._cpu, row], LapTimer()
            searcher, player = active.searchers[active.side], active.slot["sides"][active.side]
            if row not in self._searching:
                self._searching.add(row)
                searcher.begin(active.slot["position"])
            if not searcher.think():
                self._searching.remove(row)
                was_legal = self._play_if_legal(row, searcher.decide())
                assert was_legal
                player["positions"] += sum(it.visits for it in searcher.candidates())
            seconds, cpu_seconds = timer.lap()
            player["game_seconds"] += seconds
            player["cpu_seconds"] += cpu_seconds
        return bool(rows)

    def _poll_engines(self, timeout: float) -> None:
        """Ask each engine whose turn it is for a move, and take the answers that have come."""
        cpu = self._cpu
        for row in np.flatnonzero(cpu.waits_for == ENGINE).tolist():
            active = self._active[cpu, row]
            self._turns.add(row, threads_of(active.engines[active.side].player))
            cpu.waits_for[row] = BUSY
        for row in self._turns.begin(is_limited=self._timed_games > 0):
            active = self._active[cpu, row]
            choose = active.engines[active.side].choose
            self._engine_moves[self._engines.submit(choose, *active.engine_question())] = row
        pending: list[Future[Any]] = [*self._engine_moves, *self._adjudications]
        for done in wait(pending, timeout, FIRST_COMPLETED).done if pending else ():
            if done in self._adjudications:
                self._finish(cpu, self._adjudications.pop(done), done.result())
            elif termination := self._play_engine_move(row := self._engine_moves.pop(done), done):
                self._finish(cpu, row, termination)

    def _play_engine_move(self, row: int, answer: Future[int]) -> Termination | None:
        active = self._active[self._cpu, row]
        engine, ply = active.engines[active.side], len(active.moves)
        self._turns.end(row)
        try:
            move = answer.result()
        except OutOfTime:
            assert active.arbiter
            return active.arbiter.out_of_time()
        except IllegalMove as error:
            return active.forfeit(str(error))
        except PlayerError as error:
            return active.void(str(error))
        if move == RESIGN:
            return active.resignation()
        if not self._play_if_legal(row, move):
            return active.forfeit(f"it played {self._game.format_move(move)}, which is illegal.")
        if engine.note is not None:
            active.slot["notes"][ply] = engine.note
        return None

    def _play_if_legal(self, row: int, move: int) -> bool:
        if is_legal := move in self._state_of(self._cpu.records[row]).legal_moves():
            kernels.play_move(self._cpu.buffers, row, move)
        return is_legal

    def _state_of(self, slot: Record) -> State:
        return State(slot["position"], self._game.max_moves, self._game.format_move)

    def _score(self, slots: Slots, row: int) -> None:
        """Decide the result of a game that is over. One with an engine in it is adjudicated."""
        active, fault = self._active[slots, row], slots.faults.pop(row, None)
        if termination := active.arbitrate():
            self._finish(slots, row, termination)
        elif fault:
            self._finish(slots, row, active.void(fault))
        elif active.engines and not active.slot["resigned"]:
            self._adjudications[self._engines.submit(self._adjudicate, active)] = row
            slots.waits_for[row] = BUSY
        else:
            self._finish(slots, row, active.score())

    def _adjudicate(self, active: ActiveGame) -> Termination:
        """This runs on an engine's thread."""
        engines, referee = list(active.engines.values()), active.request.referee
        active.measure_costs(on_board := active.score())
        try:
            return self._game.adjudicate(active.moves.tolist(), on_board, engines, referee)
        except PlayerError as error:
            return in_doubt(f"the referee failed: {error}")

    def _finish(self, slots: Slots, row: int, termination: Termination) -> None:
        active, is_kept = self._active.pop((slots, row)), self._capacity.keeps_policies
        policies = slots.take_policies(row, len(active.moves)) if is_kept else None
        self._report(active, termination, policies)
        slots.waits_for[row] = FREE
        if slots is self._cpu:
            self._arbitrated.discard(row)

    def _report(
        self, active: ActiveGame, termination: Termination, policies: Array | None = None
    ) -> None:
        arithmetic = {side: self._networks.arithmetic(n) for side, n in active.networks.items()}
        self._results.append(result := active.result(termination, arithmetic, policies))
        self._finished_moves += len(result.moves)
        self._gpu_pairs.pop(id(active), None)
        self._timed_games -= any(map(is_timed, active.request.players))
        for side, engine in active.engines.items():
            if winner := termination.winner:
                engine.end_game(0.5 if winner == "draw" else float(winner == win_for(side)))
            self._engines.give_back(engine, healthy=side != termination.at_fault)
        for number in active.networks.values():
            self._networks.give_back(number)
