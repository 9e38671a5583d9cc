"""Play against a GTP engine."""

import time
from collections.abc import Sequence
from contextlib import suppress

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.games.go.protocol.gtp_process import GtpError, GtpProcess
from goleague.selfplay.games.go.rules.coords import from_vertex, to_vertex
from goleague.selfplay.games.go.rules.ruleset import Rules
from goleague.selfplay.players.engine import Engine, command_line, engine_seed
from goleague.selfplay.players.searcher import RESIGN
from goleague.selfplay.players.specs import EnginePlayer

_MIN_START_SECONDS = 10  # Loading a network may take longer than a move.


class GtpClient(Engine):
    """Sends an engine the moves that it does not know yet. Its process starts when it is needed."""

    def __init__(self, player: EnginePlayer, rules: Rules) -> None:
        self.player, self._rules = player, rules
        self.seconds = 0.0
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
        """Return the engine's name and version, without the usage text that some engines add."""
        parts = []
        for command in ("name", "version"):
            with suppress(GtpError):
                parts += self._ask(command).splitlines()[:1]
        return " ".join(parts)[:200]

    def choose(self, moves: Sequence[int]) -> int:
        start, size = time.perf_counter(), self._rules.size
        self._send_moves(moves)
        self._moves_known = len(moves) + 1
        reply = self._ask(f"genmove {'bw'[len(moves) % 2]}")
        self.seconds += time.perf_counter() - start
        try:
            return RESIGN if reply.lower() == "resign" else from_vertex(reply, size)
        except ValueError as error:
            raise PlayerError(f"its move cannot be read: {error}.") from error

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
            self._ask(f"play {'bw'[number % 2]} {to_vertex(moves[number], self._rules.size)}")
        self._moves_known = len(moves)

    def _set_up(self) -> None:
        for command in (f"boardsize {self._rules.size}", "clear_board", f"komi {self._rules.komi}"):
            self._ask(command)
        if "set_random_seed" in self._commands:
            with suppress(GtpError):
                self._ask(f"set_random_seed {engine_seed(self._seed)}")
        # Games have no clock, so none is sent: Pachi takes GTP's "no limit" for a second a move.
        # Only Leela Zero starts with a clock of its own, of one hour, that has to be taken away.
        with suppress(GtpError):
            if "time_settings" in self._commands and self._ask("name") == "Leela Zero":
                self._ask("time_settings 0 1 0")

    def _ask(self, command: str) -> str:
        if self._gtp is None:
            self._gtp = GtpProcess(command_line(self.player, self._seed))
            with suppress(GtpError):
                timeout = max(self.player.timeout, _MIN_START_SECONDS)
                self._commands = set(self._gtp.ask("list_commands", timeout).split())
        return self._gtp.ask(command, self.player.timeout)
