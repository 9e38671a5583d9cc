"""A worker process: one arena on one core. It runs as `python -m`, with its coordinator's socket.

It answers each `Request`, and once it has an arena it plays every `GameRequest` that arrives. When
the socket closes, for whatever reason, it kills its engines and exits at once.
"""

import gc
import os
import pickle
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, NoReturn

import torch

from goleague.league.workers.cost_meter import CostMeter, MachineShare
from goleague.league.workers.energy import NvmlCounter, RaplCounter
from goleague.league.workers.hardware import take_device
from goleague.league.workers.messages import (
    Answer,
    CheckConventions,
    CheckOpenings,
    CheckPlayer,
    CheckStoredGames,
    Compiling,
    Hardware,
    OpenArena,
    PlayerRequest,
    PlayPilot,
    ReadBoardSize,
    Request,
    SetUp,
    WorkerFailed,
    WorkerReport,
    WorkerWarning,
)
from goleague.selfplay.arena.arena import Arena
from goleague.selfplay.arena.pilot import play_pilot
from goleague.selfplay.arena.warmup import warm_up
from goleague.selfplay.core import reaper
from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.core.errors import LeagueError, PlayerError, describe
from goleague.selfplay.core.game import Game, load_game
from goleague.selfplay.core.machine import cores
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.loading import declared_size, load_network
from goleague.selfplay.networks.memory import release_memory, reporting_memory
from goleague.selfplay.networks.signature import fits_record
from goleague.selfplay.networks.user_code import import_loader
from goleague.selfplay.players.engine import BadOption
from goleague.selfplay.players.player_check import check_player
from goleague.selfplay.players.specs import NetworkPlayer, Player, PlayerCheck
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.params import SearchParams

_REPORT_SECONDS = 0.25


class Worker:
    """Answers the coordinator's requests, and plays games between them."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._device, self._model = torch.device("cpu"), ""
        self._gpus, self._meter = 0, CostMeter(MachineShare(cores()), RaplCounter())
        self._arena: Arena | None = None
        self._method_for: Callable[[NetworkPlayer], str] = lambda player: player.method
        self._last_report = self._cpu_before = 0.0

    def serve(self, inbox: SimpleQueue[bytes]) -> NoReturn:
        """Unpickle each `ToWorker` message here, where a failure is reported like any other."""
        while True:
            if self._arena and self._arena.is_busy and inbox.empty():
                self._play(self._arena)
            elif isinstance(message := pickle.loads(inbox.get()), Request):
                self._connection.send(self.answer(message))
            else:
                assert self._arena
                if not self._arena.is_busy:
                    self._meter.resume()
                for request in message:
                    black, white = self._tuned_here(request.black), self._tuned_here(request.white)
                    self._arena.start(replace(request, black=black, white=white))

    def answer(self, request: Request[Any]) -> Answer:
        """An error about a player is an answer too, since another node may do better."""
        try:
            return Answer(self._handle(request))
        except LeagueError as error:
            if not isinstance(request, PlayerRequest):
                raise
            kinds = BadOption, PlayerError, LeagueError
            kind = next(kind for kind in kinds if isinstance(error, kind))
            return Answer(kind(error.message, error.hint))  # Its cause may not pickle.

    def _handle(self, request: Request[Any]) -> object:
        match request:
            case SetUp():
                return self._set_up(request)
            case OpenArena(game, capacity, float32, workers_per_gpu, own_cores):
                self._open_arena(game, capacity, float32, own_cores)
                self._meter = self._new_meter(MachineShare(cores(), self._gpus, workers_per_gpu))
                return None
            case CheckOpenings(game, openings):
                return [_checked_opening(opening, game) for opening in openings]
            case ReadBoardSize(NetworkPlayer() as player, game_name):
                with suppress(OSError):
                    return declared_size(player.weights.path, player.loader, game_name)
                return None
            case CheckPlayer(player, game, float32):
                return self._check_player(player, game, float32)
            case PlayPilot(NetworkPlayer() as player, game):
                return play_pilot(player, game, self._device)
            case CheckConventions(NetworkPlayer() as player, game):
                with self._loaded(player, game) as backend:
                    return game.check_network(backend)
            case CheckStoredGames(NetworkPlayer() as player, game, stored):
                with self._loaded(player, game) as backend:
                    return fits_record(backend, game, stored)
        raise TypeError(f"A worker cannot answer {request}")

    def _set_up(self, request: SetUp) -> Hardware:
        sys.path += [folder for folder in request.path if folder not in sys.path]
        self._device, hardware = take_device(request.device, request.index, self._warn)
        self._model, self._gpus = hardware.model, hardware.gpus
        if request.loader:
            import_loader(request.loader)
        torch.set_num_threads(1)
        game = load_game(request.game_name).with_rules()
        warm_up(game, self._report_compiling, first=request.index)
        return hardware

    def _open_arena(self, game: Game, capacity: Capacity, float32: bool, own_cores: int) -> None:
        if self._arena:
            self._arena.close()
            self._arena = None  # A GPU's memory has room for only one.
        self._arena = Arena(
            game, capacity, self._device, self._warn, self._report_compiling, cores=own_cores
        )
        self._method_for = cache(partial(self._fastest_method, game, float32))
        self._cpu_before = _cpu_seconds()

    def _new_meter(self, share: MachineShare) -> CostMeter:
        if self._device.type != "cuda":
            return CostMeter(share, RaplCounter())
        uuid = torch.cuda.get_device_properties(self._device).uuid  # NVML numbers GPUs otherwise.
        return CostMeter(share, RaplCounter(), NvmlCounter(f"GPU-{uuid}"))

    def _check_player(self, player: Player, game: Game, float32: bool) -> PlayerCheck:
        if isinstance(player, NetworkPlayer):
            player = replace(player, tuned_on=self._model)
        try:
            return check_player(player, game, self._device, float32)
        finally:
            release_memory(self._device)

    @contextmanager
    def _loaded(self, player: NetworkPlayer, game: Game) -> Iterator[Backend]:
        try:
            yield Backend(load_network(player.weights.path, player.loader, game.name), self._device)
        finally:
            release_memory(self._device)

    def _tuned_here(self, player: Player) -> Player:
        """The method that is fastest on one processor can be ten times slower on another."""
        if not isinstance(player, NetworkPlayer) or player.tuned_on in (None, self._model):
            return player
        untuned = NetworkPlayer(player.weights, SearchParams(), player.loader)
        return replace(player, method=self._method_for(untuned))

    def _fastest_method(self, game: Game, float32: bool, player: NetworkPlayer) -> str:
        with suppress(PlayerError):  # The arena will meet the same error, and report it.
            if isinstance(tuned := self._check_player(player, game, float32).player, NetworkPlayer):
                return tuned.method
        return player.method

    def _play(self, arena: Arena) -> None:
        results = self._meter.complete(arena.step())
        if results or time.monotonic() > self._last_report + _REPORT_SECONDS:
            cpu_seconds = _cpu_seconds() - self._cpu_before
            self._connection.send(
                WorkerReport(results, arena.moves_played, arena.stats, cpu_seconds)
            )
            self._last_report = time.monotonic()

    def _warn(self, text: str) -> None:
        self._connection.send(WorkerWarning(text))

    def _report_compiling(self, function: str) -> None:
        self._connection.send(Compiling(function))


def _checked_opening(opening: BookLine, game: Game) -> BookLine | str:
    try:
        state = game.state_at(opening.start)
    except ValueError:
        return f"a bad {game.start_notation}"
    if state.is_over and not state.can_declare:
        return "a position in which the game is over"
    for move in opening.moves:
        if state.is_over:  # The side to move declares a win, which makes a game of the line.
            break
        try:
            state.play(move)
        except ValueError:
            return "an illegal move"
        if state.is_over and not state.can_declare:
            return "a move that ends the game"
    return BookLine(tuple(state.moves), opening.start and game.normal_start(opening.start))


def _cpu_seconds() -> float:
    """Return the CPU time of this process and of its engines that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _listen(connection: Connection, inbox: SimpleQueue[bytes]) -> NoReturn:
    """Put each message in the inbox, and end the process when the socket closes."""
    status = 1
    try:
        while True:
            inbox.put(connection.recv_bytes())
    except (EOFError, OSError):
        status = 0
    except Exception:
        traceback.print_exc()
    finally:
        reaper.reap()
        os._exit(status)


def main() -> None:
    gc.freeze()  # Otherwise each full collection walks all of torch, which slows the start.
    connection = Connection(int(sys.argv[1]))
    inbox: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(connection, inbox), daemon=True).start()
    try:
        with reporting_memory("a worker played"):
            Worker(connection).serve(inbox)
    except Exception as error:
        if os.environ.get("LEAGUE_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        fatal = WorkerFailed(f"A worker failed ({describe(error)}).", "LEAGUE_DEBUG=1 shows where.")
        if isinstance(error, LeagueError):
            fatal = WorkerFailed(error.message, error.hint)
        with suppress(OSError):
            connection.send(fatal)
        threading.Event().wait()  # The coordinator closes the socket once it has read that.


if __name__ == "__main__":
    main()
