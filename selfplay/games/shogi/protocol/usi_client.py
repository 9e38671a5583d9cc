"""Play shogi against a USI engine."""

from collections.abc import Mapping
from pathlib import Path

from goleague.selfplay.core.clock import Clock
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.games.shogi.protocol.fair_options import declared_name, fair_options
from goleague.selfplay.games.shogi.rules.notation import MAX_MOVES
from goleague.selfplay.games.shogi.rules.state import current_board
from goleague.selfplay.players.engine import BadOption, IllegalMove
from goleague.selfplay.players.uci.client import UciEngine
from goleague.selfplay.players.uci.dialect import USI
from goleague.selfplay.players.uci.go_command import GoCommand
from goleague.selfplay.players.uci.process import UciProcess

_GPS_START_SECONDS = 60


class UsiClient(UciEngine):
    """It knows Fairy-Stockfish and GPS Shogi by their greetings, and avoids their faults."""

    dialect = USI

    def end_game(self, score: float) -> None:
        if self._process and not self._process.is_closed and self._has_begun:
            result = "win" if score == 1 else "lose" if score == 0 else "draw"
            self._process.send(f"gameover {result}")

    @property
    def _is_fairy(self) -> bool:
        return self._name.startswith("Fairy-Stockfish")

    @property
    def _is_gps(self) -> bool:
        return self._name.startswith("gpsshogi")

    @property
    def _start_seconds(self) -> float:
        is_slow = Path(self.player.command[0]).name == "gpsusi"
        return max(super()._start_seconds, _GPS_START_SECONDS * is_slow)

    def _usual_options(self) -> Mapping[str, str]:
        options = fair_options(self._declared)
        if self._is_gps and self._budget.nodes:
            raise BadOption("GPS Shogi takes no nodes. Give it seconds, a depth or a clock.")
        if self._is_gps and self._budget.depth:
            options["LimitDepth"] = str(self._budget.depth)
        return self._not_given(options)

    def _options_for_game(self) -> Mapping[str, str]:
        """Tell YaneuraOu when the game is drawn. It counts on from the number in the SFEN."""
        earlier = int(current_board(self._state.position)["move_number"]) - 1
        last = earlier + min(MAX_MOVES, self.max_plies or MAX_MOVES)
        return self._not_given(fair_options(self._declared, {"MaxMovesToDraw": last}))

    def _not_given(self, options: Mapping[str, str]) -> Mapping[str, str]:
        given = {declared_name(name, self._declared).lower() for name, _ in self.player.options}
        return {name: value for name, value in options.items() if name.lower() not in given}

    def _set(self, process: UciProcess, name: str, value: str) -> None:
        super()._set(process, declared_name(name, self._declared), value)

    def _announce_game(self, process: UciProcess) -> None:
        process.ask("isready", "readyok", self._start_seconds)
        process.send("usinewgame")

    def _discard_output(self, process: UciProcess) -> None:
        """In USI, `isready` comes only between games. YaneuraOu would clear its hash table."""
        process.discard_output()

    def _go_command(self, clock: Clock | None, opponent: Clock | None) -> GoCommand:
        budget, seconds = self._budget, self._budget.seconds
        if self._is_gps and not (seconds or clock):
            seconds = self.player.timeout / 2  # It needs a time, although its depth comes first.
        if seconds and clock:
            seconds = min(seconds, clock.allowed / 2)
        times: Mapping[str, float] = {}
        if seconds and self._is_fairy:
            times = {"movetime": seconds}
        elif seconds:  # USI itself has no `movetime`.
            times = {"btime": 0, "wtime": 0, "byoyomi": seconds}
        elif clock:
            times = self._clock_times(clock, opponent or clock)
        limits = {} if self._is_gps else {"nodes": budget.nodes, "depth": budget.depth}
        numbers = {key: max(0, round(1000 * time)) for key, time in times.items()}
        return GoCommand(numbers | {key: limit for key, limit in limits.items() if limit})

    def _clock_times(self, own: Clock, opponent: Clock) -> Mapping[str, float]:
        """A `go` has either increments or a byoyomi."""
        if self._is_fairy:  # Version 11.1 reads the other side's clock, so both are its own.
            opponent = own
        black, white = (own, opponent) if self._state.to_play == BLACK else (opponent, own)
        times = {"btime": black.left, "wtime": white.left}
        if own.control.increment and not self._is_gps:  # It aborts at `binc`.
            return times | {"binc": black.control.increment, "winc": white.control.increment}
        return times | {"byoyomi": own.control.byoyomi or own.control.increment}

    def _read_move(self, text: str) -> int:
        """The referee ends a game as soon as a side can declare, so no engine need do that."""
        if text == "win" and not self._state.can_declare:
            raise IllegalMove("it declared a win, which the 27-point rule does not give it here.")
        return self._game.parse_move(text)
