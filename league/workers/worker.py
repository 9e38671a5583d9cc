"""A worker process: one arena on one core. Run as `python -m`, with a socket to its coordinator.

It answers `Call`s, and once it has an arena it plays whatever orders arrive. When the socket
closes, for whatever reason, it kills its engines and exits at once.
"""

import gc
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, NoReturn

import torch

from goleague.league.workers.hardware import take_device
from goleague.league.workers.messages import (
    Answer,
    Call,
    Compiling,
    Fatal,
    Hardware,
    ToWorker,
    WorkerReport,
    WorkerWarning,
)
from goleague.selfplay.arena.arena import Arena
from goleague.selfplay.arena.warmup import warm_up
from goleague.selfplay.core.errors import LeagueError, PlayerError, describe
from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.go.conventions.diagnosis import diagnose
from goleague.selfplay.games.go.conventions.problems import Diagnosis
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.networks.custom import import_loader
from goleague.selfplay.networks.formats import Format, read_header, sniff
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.loading import load_network
from goleague.selfplay.networks.memory import release_memory, reporting_memory
from goleague.selfplay.networks.signature import fits_record
from goleague.selfplay.players import reaper
from goleague.selfplay.players.player_check import check_player
from goleague.selfplay.players.specs import NetworkPlayer, Player, PlayerCheck
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.params import SearchParams

_REPORT_SECONDS = 0.25


class Worker:
    """The public methods are what a `Call` may name."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._device, self._model = torch.device("cpu"), ""
        self._arena: Arena | None = None
        self._retune: Callable[[NetworkPlayer], str] = lambda player: player.method
        self._reported = self._cpu_before = 0.0

    def get_ready(self, place: int, device: str, loader: str | None, path: list[str]) -> Hardware:
        sys.path += [folder for folder in path if folder not in sys.path]
        self._device, hardware = take_device(device, place, self._warn)
        self._model = hardware.model
        if loader:
            import_loader(loader)
        torch.set_num_threads(1)
        warm_up(self._tell_of_compiling, first=place)
        return hardware

    def declared_size(self, player: NetworkPlayer) -> int | None:
        with suppress(OSError):
            kind = sniff(path := player.weights.path)
            if kind is Format.LEAGUE:
                return read_header(path).get("board_size")
            if kind is not Format.KATAGO:
                return load_network(path, player.loader).board_size
        return None

    def check_player(self, player: Player, rules: Go, exact: bool) -> PlayerCheck:
        if isinstance(player, NetworkPlayer):
            player = replace(player, tuned_on=self._model)
        try:
            return check_player(player, rules, self._device, exact)
        finally:
            release_memory(self._device)

    def check(self, player: NetworkPlayer, rules: Go) -> Diagnosis:
        with self._running(player) as runner:
            return diagnose(runner, rules)

    def could_have_played(
        self, player: NetworkPlayer, rules: Go, games: list[tuple[int, Array, Array]]
    ) -> bool:
        with self._running(player) as runner:
            return fits_record(runner, rules, games)

    def are_legal(self, rules: Go, openings: list[tuple[int, ...]]) -> list[bool]:
        return [_is_legal(opening, rules) for opening in openings]

    def open_arena(self, rules: Go, capacity: Capacity, exact: bool) -> None:
        if self._arena:
            self._arena.close()
            self._arena = None  # A GPU's memory has room for one.
        self._arena = Arena(rules, capacity, self._device, self._warn, self._tell_of_compiling)
        self._retune = cache(partial(self._best_method, rules, exact))
        self._cpu_before = _cpu_seconds()

    @contextmanager
    def _running(self, player: NetworkPlayer) -> Iterator[Backend]:
        try:
            yield Backend(load_network(player.weights.path, player.loader), self._device)
        finally:
            release_memory(self._device)

    def _warn(self, text: str) -> None:
        self._connection.send(WorkerWarning(text))

    def _tell_of_compiling(self, function: str) -> None:
        self._connection.send(Compiling(function))

    def _serve(self, inbox: SimpleQueue[ToWorker]) -> NoReturn:
        while True:
            if self._arena and self._arena.is_busy and inbox.empty():
                self._play(self._arena)
            elif isinstance(message := inbox.get(), Call):
                self._connection.send(Answer(self._call(message)))
            else:
                assert self._arena
                for order in message:
                    black, white = self._suited(order.black), self._suited(order.white)
                    self._arena.start(replace(order, black=black, white=white))

    def _suited(self, player: Player) -> Player:
        """What is fastest on one processor can be ten times slower on another."""
        if not isinstance(player, NetworkPlayer) or player.tuned_on in (None, self._model):
            return player
        untuned = NetworkPlayer(player.weights, SearchParams(), player.loader)
        return replace(player, method=self._retune(untuned))

    def _best_method(self, rules: Go, exact: bool, player: NetworkPlayer) -> str:
        with suppress(PlayerError):  # The arena will meet the fault too, and report it.
            if isinstance(tuned := self.check_player(player, rules, exact).player, NetworkPlayer):
                return tuned.method
        return player.method

    def _call(self, call: Call) -> Any:
        try:
            return getattr(self, call.method)(*call.arguments)
        except PlayerError as error:
            return PlayerError(str(error))  # Without its cause, which may not pickle.
        except LeagueError as error:
            if call.method not in ("declared_size", "check_player"):
                raise
            return LeagueError(str(error))  # Another node may do better.

    def _play(self, arena: Arena) -> None:
        results = arena.step()
        if results or time.monotonic() > self._reported + _REPORT_SECONDS:
            cpu_seconds = _cpu_seconds() - self._cpu_before
            self._connection.send(
                WorkerReport(results, arena.moves_played, arena.meter, cpu_seconds)
            )
            self._reported = time.monotonic()


def _cpu_seconds() -> float:
    """With those of the engines that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _is_legal(opening: tuple[int, ...], rules: Go) -> bool:
    game = GoState(rules)
    try:
        for move in opening:
            game.play(move)
    except ValueError:
        return False
    return True


def _listen(connection: Connection, inbox: SimpleQueue[ToWorker]) -> None:
    try:
        with suppress(EOFError, OSError):
            while True:
                inbox.put(connection.recv())
    finally:
        _leave()


def _leave() -> NoReturn:
    reaper.reap()
    os._exit(0)


def main() -> None:
    gc.freeze()  # Or each full collection walks all of torch, which slows the start.
    connection = Connection(int(sys.argv[1]))
    inbox: SimpleQueue[ToWorker] = SimpleQueue()
    threading.Thread(target=_listen, args=(connection, inbox), daemon=True).start()
    try:
        with reporting_memory("a worker played"):
            Worker(connection)._serve(inbox)
    except Exception as error:
        if os.environ.get("LEAGUE_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        unforeseen = f"A worker failed ({describe(error)}). LEAGUE_DEBUG=1 shows where."
        with suppress(OSError):
            connection.send(Fatal(str(error) if isinstance(error, LeagueError) else unforeseen))
        threading.Event().wait()  # The coordinator hangs up once it has read that.


if __name__ == "__main__":
    main()
