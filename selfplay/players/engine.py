"""Playing games against GTP engines without ever waiting for one."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.games.go.protocol.gtp_process import GtpError, GtpProcess
from goleague.selfplay.games.go.rules.coords import from_vertex, to_vertex
from goleague.selfplay.games.go.rules.ruleset import Rules
from goleague.selfplay.players.searcher import RESIGN
from goleague.selfplay.players.specs import EnginePlayer

_MIN_START_SECONDS = 10  # Loading a network may take longer than a move.
_IDLE_PROCESSES = 4

_Answer = TypeVar("_Answer")


class Engine:
    """One process, which plays one game at a time. It starts when it is first needed."""

    def __init__(self, player: EnginePlayer, rules: Rules) -> None:
        self.player, self._rules = player, rules
        self.seconds = 0.0  # Spent on this game.
        self._gtp: GtpProcess | None = None
        self._commands: set[str] = set()
        self._seed = 0
        self._moves_known: int | None = None

    @property
    def is_reusable(self) -> bool:
        is_dead = self._gtp is not None and self._gtp.is_closed
        return not (is_dead or any("{seed}" in word for word in self.player.command))

    def new_game(self, seed: int) -> None:
        self._seed, self._moves_known, self.seconds = seed, None, 0.0

    def version(self) -> str:
        """Its name and version, on one line. Some engines add their usage text."""
        parts = []
        for command in ("name", "version"):
            with suppress(GtpError):
                parts += self._ask(command).splitlines()[:1]
        return " ".join(parts)[:200]

    def choose(self, moves: Sequence[int]) -> int:
        """Its move after these, or RESIGN. Legality is for the caller to judge."""
        start, size = time.perf_counter(), self._rules.size
        self._catch_up(moves)
        self._moves_known = len(moves) + 1
        reply = self._ask(f"genmove {'bw'[len(moves) % 2]}")
        self.seconds += time.perf_counter() - start
        try:
            return RESIGN if reply.lower() == "resign" else from_vertex(reply, size)
        except ValueError as error:
            raise PlayerError(f"its move makes no sense: {error}.") from error

    def dead_stones(self, moves: Sequence[int]) -> list[int] | None:
        """Those that it calls dead after these moves. None if it cannot or will not say."""
        with suppress(PlayerError, ValueError):
            self._catch_up(moves)
            if "final_status_list" in self._commands:
                vertices = self._ask("final_status_list dead").split()
                return [from_vertex(vertex, self._rules.size) for vertex in vertices]
        return None

    def interrupt(self) -> None:
        if self._gtp:
            self._gtp.interrupt()

    def close(self) -> None:
        if self._gtp:
            self._gtp.close()

    def _catch_up(self, moves: Sequence[int]) -> None:
        if self._moves_known is None:
            self._set_up()
        for number in range(self._moves_known or 0, len(moves)):
            self._ask(f"play {'bw'[number % 2]} {to_vertex(moves[number], self._rules.size)}")
        self._moves_known = len(moves)

    def _set_up(self) -> None:
        for command in (f"boardsize {self._rules.size}", "clear_board", f"komi {self._rules.komi}"):
            self._ask(command)
        if "set_random_seed" in self._commands:
            with suppress(GtpError):
                self._ask(f"set_random_seed {_in_range(self._seed)}")
        # Games have no clock, so none is sent: Pachi takes GTP's "no limit" for a second a move.
        # Only Leela Zero starts with a clock of its own, of one hour, that has to be taken away.
        with suppress(GtpError):
            if "time_settings" in self._commands and self._ask("name") == "Leela Zero":
                self._ask("time_settings 0 1 0")

    def _ask(self, command: str) -> str:
        if self._gtp is None:
            self._gtp = GtpProcess(command_line(self.player, self._seed))
            with suppress(GtpError):
                patience = max(self.player.timeout, _MIN_START_SECONDS)
                self._commands = set(self._gtp.ask("list_commands", patience).split())
        return self._gtp.ask(command, self.player.timeout)


def command_line(player: EnginePlayer, seed: int) -> list[str]:
    words = [word.replace("{seed}", str(_in_range(seed))) for word in player.command]
    for file in player.files:
        if file.path.exists():  # A cluster's node may do without it.
            file.require_unchanged()
    if weights := player.weights:
        weights.require_unchanged()
        return [word.replace("{checkpoint}", str(weights.path.absolute())) for word in words]
    return words


def _in_range(seed: int) -> int:
    return seed % (2**31 - 1) + 1


class EngineManager:
    """Lends out engines, lets each think on its own thread, and keeps a few for the next game."""

    def __init__(self, rules: Rules, threads: int) -> None:
        self._rules = rules
        self._threads = ThreadPoolExecutor(threads, "engine")
        self._lent: set[Engine] = set()
        self._idle: list[Engine] = []

    def borrow(self, player: EnginePlayer, seed: int) -> Engine:
        if engine := next((idle for idle in self._idle if idle.player == player), None):
            self._idle.remove(engine)
        else:
            engine = Engine(player, self._rules)
        engine.new_game(seed)
        self._lent.add(engine)
        return engine

    def submit(self, job: Callable[..., _Answer], *arguments: Any) -> Future[_Answer]:
        """Run something that waits for an engine."""
        return self._threads.submit(job, *arguments)

    def give_back(self, engine: Engine, healthy: bool) -> None:
        self._lent.remove(engine)
        if healthy and engine.is_reusable:
            self._idle.append(engine)
        else:
            engine.close()
        if len(self._idle) > _IDLE_PROCESSES:
            self._idle.pop(0).close()

    def close(self) -> None:
        for engine in self._lent:
            engine.interrupt()
        self._threads.shutdown(cancel_futures=True)
        for engine in (*self._lent, *self._idle):
            engine.close()
