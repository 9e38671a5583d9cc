"""Play against a UCI or USI engine."""

import time
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from goleague.selfplay.core.clock import Clock
from goleague.selfplay.core.cost import Cost, cpu_seconds_with_children
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.game import Game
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
from goleague.selfplay.players.uci.dialect import UCI, Dialect
from goleague.selfplay.players.uci.go_command import GoCommand
from goleague.selfplay.players.uci.process import UciProcess
from goleague.selfplay.players.uci.search_report import SearchReport

_NO_MOVE = ("(none)", "none", "0000", "null")
_NODES_FACTOR, _NODES_SLACK = 1.1, 100  # An engine that honours `go nodes` stops within these.


class UciEngine(Engine):
    """Sends an engine the whole game before each move. Its process starts when it is needed."""

    dialect: ClassVar[Dialect] = UCI

    def __init__(self, player: EnginePlayer, game: Game) -> None:
        assert player.budget
        self.player, self._budget, self._game = player, player.budget, game
        self._process: UciProcess | None = None
        self._name = ""
        self._declared: dict[str, UciOption] = {}
        self.new_game(0)

    @abstractmethod
    def _usual_options(self) -> Mapping[str, str]:
        """Return the declared options that are set once, before the user's."""

    @abstractmethod
    def _options_for_game(self) -> Mapping[str, str]:
        """Return the options that the game's start needs. Raises PlayerError if one is missing."""

    def _write_move(self, move: int) -> str:
        """Write a move that is about to be played in `_state`."""
        return self._game.format_move(move)

    def _read_move(self, text: str) -> int:
        """Read a move in `_state`. Raises ValueError if it is none."""
        return self._game.read_move(self._state, text)

    def _announce_game(self, process: UciProcess) -> None:
        process.send("ucinewgame")
        process.ask("isready", "readyok", self._start_seconds)

    def _discard_output(self, process: UciProcess) -> None:
        process.ask("isready", "readyok", self.player.timeout)

    def _go_command(self, clock: Clock | None, opponent: Clock | None) -> GoCommand:
        return GoCommand.of(self._budget, self._state.to_play, clock, opponent)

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
        if not self._has_begun:
            self._begin_game(process)
        if clock is None and self._budget.clock:
            clock = self._budget.clock.start(self._game.adds_increment_first)
        process.send(self._follow(moves))
        self._discard_output(process)
        reply = self._search(process, self._go_command(clock, opponent), clock)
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

    @property
    def _has_begun(self) -> bool:
        """Whether it has been told of this game."""
        return self._cpu_seconds_before is not None

    def _running(self) -> UciProcess:
        if self._process is None:
            self._process = process = UciProcess(command_line(self.player, self._seed))
            lines = process.ask(self.dialect.name, f"{self.dialect.name}ok", self._start_seconds)
            names = (line.removeprefix("id name") for line in lines if line.startswith("id name"))
            self._name = one_line(next(names, "").encode())[:200]
            self._declared = declared_in(lines)
            self._configure(process)
        return self._process

    def _configure(self, process: UciProcess) -> None:
        for name, value in (*self._usual_options().items(), *self.player.options):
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
        self._state, self._words = self._game.state_at(self._start), list[str]()
        for name, value in self._options_for_game().items():
            self._set(process, name, value)
        self._announce_game(process)
        self._cpu_seconds_before = cpu_seconds_with_children(process.pid)

    def _follow(self, moves: Sequence[int]) -> str:
        """Bring `_state` up to date, and return the `position` command for it."""
        for move in moves[len(self._words) :]:
            self._words.append(self._write_move(move))
            self._state.play(move)
        notation = str(self._game.start_notation).lower()
        start = f"{notation} {self._start}" if self._start else "startpos"
        return f"position {start}" + f" moves {' '.join(self._words)}" * bool(moves)

    def _search(self, process: UciProcess, go: GoCommand, clock: Clock | None) -> str:
        """Return the word after `bestmove`, and make the note."""
        patience = (self._budget.seconds or 0) + self.player.timeout
        if clock:
            patience = clock.allowed + self.player.time_margin + self.player.lateness
        report = SearchReport(self.dialect, self._game.pawn_scale)
        nodes, start = self._budget.nodes, time.monotonic()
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
        raise OutOfTime(f"it made no move in the {max(0, clock.allowed):.3g} s on its clock.")
