"""Play against a GTP engine."""

import time
from collections.abc import Sequence
from contextlib import suppress

from goleague.selfplay.core.clock import Clock
from goleague.selfplay.core.cost import Cost, cpu_seconds_with_children
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.games.go.protocol.gtp_process import GtpError, GtpProcess
from goleague.selfplay.games.go.rules.coords import from_vertex, to_vertex
from goleague.selfplay.games.go.rules.ruleset import Rules
from goleague.selfplay.players.engine import Engine, command_line, engine_seed, needs_seed
from goleague.selfplay.players.engine_process import MIN_START_SECONDS
from goleague.selfplay.players.searcher import RESIGN
from goleague.selfplay.players.specs import EnginePlayer


class GtpClient(Engine):
    """Sends an engine the moves that it does not know yet. Its process starts when it is needed."""

    def __init__(self, player: EnginePlayer, rules: Rules, handicap: Sequence[int] = ()) -> None:
        self.player, self._rules, self._handicap = player, rules, handicap
        self._turns = "wb" if handicap else "bw"
        self.seconds = 0.0
        self._gtp: GtpProcess | None = None
        self._commands: set[str] = set()
        self._seed = 0
        self._moves_known: int | None = None
        self._ready: tuple[float, float] | None = None
        """Its `seconds` and its process's CPU seconds when it was ready for its first move."""

    @property
    def is_reusable(self) -> bool:
        is_dead = self._gtp is not None and self._gtp.is_closed
        return not (is_dead or needs_seed(self.player))

    def new_game(self, seed: int, start: str | None = None) -> None:
        self._seed, self._moves_known, self.seconds = seed, None, 0.0
        self._ready = None

    def version(self) -> str:
        """Return the engine's name and version, without the usage text that some engines add."""
        parts = []
        for command in ("name", "version"):
            with suppress(GtpError):
                parts += self._ask(command).splitlines()[:1]
        return " ".join(parts)[:200]

    def choose(
        self, moves: Sequence[int], clock: Clock | None = None, opponent: Clock | None = None
    ) -> int:
        start, size = time.perf_counter(), self._rules.size
        self._send_moves(moves)
        if self._ready is None:
            assert self._gtp
            self._gtp.playouts.clear()
            self._ready = time.perf_counter() - start, cpu_seconds_with_children(self._gtp.pid)
        self._moves_known = len(moves) + 1
        reply = self._ask(f"genmove {self._turns[len(moves) % 2]}")
        self.seconds += time.perf_counter() - start
        try:
            return RESIGN if reply.lower() == "resign" else from_vertex(reply, size)
        except ValueError as error:
            raise PlayerError(f"its move cannot be read: {error}.") from error

    def cost(self, turns: int) -> Cost:
        if not (self._gtp and self._ready) or self._gtp.is_closed:
            return Cost(turns)
        seconds, cpu_seconds = self._ready
        positions = sum(self._gtp.playouts) if self._gtp.playouts else None
        cpu_seconds = max(0.0, cpu_seconds_with_children(self._gtp.pid) - cpu_seconds)
        return Cost(turns, positions, self.seconds - seconds, cpu_seconds)

    def dead_stones(self, moves: Sequence[int]) -> list[int] | None:
        """Return the stones that it calls dead after these moves, or None if it does not say."""
        with suppress(PlayerError, ValueError):
            self._send_moves(moves)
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

    def _send_moves(self, moves: Sequence[int]) -> None:
        if self._moves_known is None:
            self._set_up()
        for number in range(self._moves_known or 0, len(moves)):
            self._ask(
                f"play {self._turns[number % 2]} {to_vertex(moves[number], self._rules.size)}"
            )
        self._moves_known = len(moves)

    def _set_up(self) -> None:
        for command in (f"boardsize {self._rules.size}", "clear_board", f"komi {self._rules.komi}"):
            self._ask(command)
        if self._handicap:
            self._place_handicap()
        if "set_random_seed" in self._commands:
            with suppress(GtpError):
                self._ask(f"set_random_seed {engine_seed(self._seed)}")
        # Games have no clock, so none is sent: Pachi takes GTP's "no limit" for a second a move.
        # Only Leela Zero starts with a clock of its own, of one hour, that has to be taken away.
        with suppress(GtpError):
            if "time_settings" in self._commands and self._ask("name") == "Leela Zero":
                self._ask("time_settings 0 1 0")

    def _place_handicap(self) -> None:
        """Place the stones in a way that makes no engine add to White's komi.

        After GTP's handicap commands, some engines add a point a stone and others none. So the
        stones are sent as moves, between which White passes. KataGo sees through that, but it can
        be told the rule.
        """
        first, *others = vertices = [to_vertex(it, self._rules.size) for it in self._handicap]
        if "kata-set-rule" in self._commands:
            self._ask("kata-set-rule whiteHandicapBonus 0")
            self._ask(f"set_free_handicap {' '.join(vertices)}")
            return
        self._ask(f"play b {first}")
        for vertex in others:
            self._ask("play w pass")
            self._ask(f"play b {vertex}")

    def _ask(self, command: str) -> str:
        if self._gtp is None:
            self._gtp = GtpProcess(command_line(self.player, self._seed))
            with suppress(GtpError):
                timeout = max(self.player.timeout, MIN_START_SECONDS)
                self._commands = set(self._gtp.ask("list_commands", timeout).split())
        return self._gtp.ask(command, self.player.timeout)
