"""Play against a UCI engine."""

import time
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from goleague.selfplay.core.clock import Clock
from goleague.selfplay.core.cost import Cost, cpu_seconds_with_children
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.players.engine import (
    Engine,
    IllegalMove,
    OutOfTime,
    command_line,
    filled_in,
    needs_seed,
)
from goleague.selfplay.players.engine_process import MIN_START_SECONDS, one_line
from goleague.selfplay.players.searcher import RESIGN
from goleague.selfplay.players.specs import EnginePlayer
from goleague.selfplay.players.uci.declared_options import UciOption, declared_in, option_named
from goleague.selfplay.players.uci.go_command import GoCommand
from goleague.selfplay.players.uci.process import UciProcess
from goleague.selfplay.players.uci.search_report import SearchReport

_NO_MOVE = ("(none)", "none", "0000", "null")
_NODES_FACTOR, _NODES_SLACK = 1.1, 100  # An engine that honours `go nodes` stops within these.


class UciEngine(Engine):
    """Sends an engine the whole game before each move. Its process starts when it is needed."""

    greeting: ClassVar[str] = "uci"
    """The first command. The protocol's other names, such as `uciok`, are made from it."""
    usual_options: ClassVar[Mapping[str, str]] = {}
    """They are set if the engine has them, before the user's."""

    def __init__(self, player: EnginePlayer) -> None:
        assert player.budget
        self.player, self._budget = player, player.budget
        self._process: UciProcess | None = None
        self._name = ""
        self._declared: dict[str, UciOption] = {}
        self.new_game(0)

    @abstractmethod
    def _options_for_game(self) -> Mapping[str, str]:
        """Return the options that the game's start needs. Raises PlayerError if one is missing."""

    @abstractmethod
    def _follow(self, moves: Sequence[int]) -> tuple[str, int]:
        """Return the `position` command for the game after these moves, and the colour to play."""

    @abstractmethod
    def _read_move(self, text: str) -> int:
        """Read a move in the position that was followed last. Raises ValueError if it is none."""

    @property
    def is_reusable(self) -> bool:
        is_dead = self._process is not None and self._process.is_closed
        return not (is_dead or needs_seed(self.player))

    def new_game(self, seed: int, start: str | None = None) -> None:
        self._seed, self._start, self.seconds, self.note = seed, start, 0.0, None
        self._nodes = 0
        self._cpu_seconds_before: float | None = None
        """Its process's, when it was ready for the game."""

    def version(self) -> str:
        self._running()
        return self._name

    def choose(
        self, moves: Sequence[int], clock: Clock | None = None, opponent: Clock | None = None
    ) -> int:
        process = self._running()
        if self._cpu_seconds_before is None:
            self._begin_game(process)
        if clock is None and self._budget.clock:
            clock = self._budget.clock.start()
        position, colour = self._follow(moves)
        process.send(position)
        process.ask("isready", "readyok", self.player.timeout)  # This discards stray lines too.
        reply = self._search(process, GoCommand.of(self._budget, colour, clock, opponent), clock)
        if reply.lower() in _NO_MOVE:
            raise IllegalMove(f"it played {reply}, which is illegal while it has a move.")
        try:
            return RESIGN if reply == "resign" else self._read_move(reply)
        except ValueError as error:
            raise PlayerError(f"its move cannot be read: {error}.") from error

    def cost(self, turns: int) -> Cost:
        if self._cpu_seconds_before is None or not self._process or self._process.is_closed:
            return Cost(turns)
        cpu_seconds = cpu_seconds_with_children(self._process.pid) - self._cpu_seconds_before
        return Cost(turns, self._nodes or None, self.seconds, max(0.0, cpu_seconds))

    def interrupt(self) -> None:
        if self._process:
            self._process.interrupt()

    def close(self) -> None:
        if self._process:
            self._process.close()

    @property
    def _start_seconds(self) -> float:
        return max(self.player.timeout, MIN_START_SECONDS)

    def _running(self) -> UciProcess:
        if self._process is None:
            self._process = process = UciProcess(command_line(self.player, self._seed))
            lines = process.ask(self.greeting, f"{self.greeting}ok", self._start_seconds)
            names = (line.removeprefix("id name") for line in lines if line.startswith("id name"))
            self._name = one_line(next(names, "").encode())[:200]
            self._declared = declared_in(lines)
            self._configure(process)
        return self._process

    def _configure(self, process: UciProcess) -> None:
        usual = [it for it in self.usual_options.items() if it[0].lower() in self._declared]
        for name, value in (*usual, *self.player.options):
            self._set(process, name, filled_in(value, self.player, self._seed))
        process.ask("isready", "readyok", self._start_seconds)
        if "weightsfile" in self._declared:  # Lc0 loads its network at its first search.
            self._search_once(process)

    def _search_once(self, process: UciProcess) -> None:
        process.send("position startpos")
        process.send(command := "go nodes 1")
        for line in process.lines(time.monotonic() + self._start_seconds):
            if line.startswith("bestmove"):
                return
            if line.startswith("error"):
                process.fail(f"it answered {command!r} with {one_line(line.encode())!r}")
        process.time_out(command, self._start_seconds)

    def _set(self, process: UciProcess, name: str, value: str) -> None:
        process.send(option_named(name, self._declared).command(value))

    def _begin_game(self, process: UciProcess) -> None:
        for name, value in self._options_for_game().items():
            self._set(process, name, value)
        process.send(f"{self.greeting}newgame")
        process.ask("isready", "readyok", self._start_seconds)
        self._cpu_seconds_before = cpu_seconds_with_children(process.pid)

    def _search(self, process: UciProcess, go: GoCommand, clock: Clock | None) -> str:
        """Return the word after `bestmove`, and make the note."""
        patience = (self._budget.seconds or 0) + self.player.timeout
        if clock:
            patience = clock.left + self.player.time_margin
        nodes, report, start = self._budget.nodes, SearchReport(), time.monotonic()
        process.send(str(go))
        for line in process.lines(start + patience):
            keyword, *words = line.split(maxsplit=2)
            if keyword == "bestmove":
                self.note = report.note(seconds := time.monotonic() - start)
                self.seconds += seconds
                self._nodes += report.nodes
                return words[0] if words else ""
            if keyword == "info":
                report.read(line)
            if nodes and report.nodes > _NODES_FACTOR * nodes + _NODES_SLACK:
                process.send("stop")  # GNU Chess ignores `go nodes`.
                nodes = None
        self.seconds += time.monotonic() - start
        if clock is None:
            process.time_out(str(go), patience)
        process.close()
        raise OutOfTime(f"it made no move in the {max(0, clock.left):.3g} s on its clock.")
