"""What each command of GTP does."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib.metadata import version

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.go.protocol.analysis import AnalysisRequest
from goleague.selfplay.games.go.protocol.gtp_state import GtpClock, GtpState
from goleague.selfplay.games.go.protocol.gtp_stream import (
    CommandFailure,
    Handler,
    colour_of,
    integer_of,
    move_of,
    number_of,
)
from goleague.selfplay.games.go.rules.coords import star_points, to_vertex
from goleague.selfplay.games.go.rules.ruleset import EMPTY, MAX_KOMI, Rules, nearest_komi
from goleague.selfplay.players.searcher import RESIGN, Searcher

_LEELA_ZERO_DIALECT = "0.17"  # Lizzie refuses an engine whose version does not begin like this.


class GtpCommands:
    """Carries out a controller's commands for one player.

    `searcher_for` makes the player ready for some rules. Without a clock, a move takes `seconds`.
    `has_input` says whether another command is waiting, which ends an analysis.
    """

    def __init__(
        self,
        name: str,
        searcher_for: Callable[[Rules], Searcher],
        rules: Rules,
        seconds: float,
        has_input: Callable[[], bool],
    ) -> None:
        self._name, self._searcher_for, self._has_input = name, searcher_for, has_input
        self._board, self._searcher, self._seconds = GtpState(rules), searcher_for(rules), seconds
        self._set_clocks(GtpClock())

    def handlers(self) -> dict[str, Handler]:
        """Return the function for each command, by the command's name."""
        handlers: dict[str, Handler] = {
            "protocol_version": lambda: "2",
            "name": lambda: f"league {self._name}",
            "version": lambda: f"{_LEELA_ZERO_DIALECT} dialect, league {version('goleague')}",
            "known_command": lambda name: str(name.lower() in handlers).lower(),
            "list_commands": lambda: "\n".join(handlers),
            "quit": lambda: None,
            "boardsize": self._boardsize,
            "clear_board": self._clear_board,
            "komi": self._komi,
            "get_komi": lambda: f"{self._board.rules.komi:g}",
            "fixed_handicap": self._fixed_handicap,
            "place_free_handicap": self._place_free_handicap,
            "set_free_handicap": self._set_free_handicap,
            "play": self._play,
            "undo": self._undo,
            "genmove": self._genmove,
            "reg_genmove": partial(self._genmove, plays=False),
            "time_settings": self._time_settings,
            "kgs-time_settings": self._kgs_time_settings,
            "time_left": self._time_left,
            "final_score": lambda: self._board.score(),
            "final_status_list": self._final_status_list,
            "showboard": lambda: self._board.drawing(),
            "set_random_seed": lambda seed: self._searcher.reseed(integer_of(seed)),
        }
        for prefix, is_katago in (("lz", False), ("kata", True)):
            handlers[f"{prefix}-analyze"] = partial(self._analyze, is_katago, False)
            handlers[f"{prefix}-genmove_analyze"] = partial(self._analyze, is_katago, True)
        return handlers

    def _boardsize(self, size: str) -> None:
        try:
            rules = replace(self._board.rules, size=integer_of(size))
            self._use_rules(rules)
        except (LeagueError, PlayerError) as error:
            raise CommandFailure("unacceptable size") from error
        self._board = GtpState(rules)
        self._clear_board()

    def _clear_board(self) -> None:
        self._board = GtpState(self._board.rules)
        self._set_clocks(self._clocks[BLACK])

    def _komi(self, komi: str) -> None:
        if abs(points := number_of(komi)) > MAX_KOMI:
            raise CommandFailure(f"komi must be within {MAX_KOMI} either way")
        self._use_rules(rules := replace(self._board.rules, komi=nearest_komi(points)))
        self._board = GtpState(rules, self._board.handicap, self._board.moves)

    def _use_rules(self, rules: Rules) -> None:
        """Prepare a new searcher if these rules differ from the current ones."""
        if rules != self._board.rules:
            self._searcher = self._searcher_for(rules)

    def _fixed_handicap(self, stones: str) -> str:
        return self._place_handicap(self._star_points(integer_of(stones)))

    def _place_free_handicap(self, stones: str) -> str:
        """Place up to nine stones on star points.

        GTP lets an engine place fewer than it is asked.
        """
        counts = range(min(integer_of(stones), 9), 1, -1)
        return self._place_handicap(next(filter(None, map(self._star_points, counts)), []))

    def _set_free_handicap(self, *vertices: str) -> None:
        size = self._board.rules.size
        moves = [move_of(vertex, size) for vertex in vertices]
        if not 2 <= len(set(moves) - {size**2}) == len(moves) < size**2:
            raise CommandFailure("bad vertex list")
        self._place_handicap(moves)

    def _star_points(self, stones: int) -> list[int]:
        size = self._board.rules.size
        return [row * size + column for row, column in star_points(stones, size)]

    def _place_handicap(self, moves: list[int]) -> str:
        if not self._board.is_empty:
            raise CommandFailure("board not empty")
        if len(moves) < 2:
            raise CommandFailure("invalid number of stones")
        self._board = GtpState(self._board.rules, moves)
        return " ".join(map(self._vertex, moves))

    def _play(self, colour: str, vertex: str) -> None:
        self._board.play(colour_of(colour), move_of(vertex, self._board.rules.size))

    def _undo(self) -> None:
        if not self._board.moves:
            raise CommandFailure("cannot undo")
        self._board = GtpState(self._board.rules, self._board.handicap, self._board.moves[:-1])

    def _genmove(self, colour: str, *, plays: bool = True) -> str:
        side, start = colour_of(colour), time.monotonic()
        for _ in self._thinking(side, start):
            pass
        return self._move(side, start) if plays else self._vertex(self._searcher.decide())

    def _analyze(self, is_katago: bool, plays: bool, *words: str) -> Iterator[str]:
        return self._analysis(AnalysisRequest.read(words, is_katago, self._board.rules.size), plays)

    def _analysis(self, request: AnalysisRequest, plays: bool) -> Iterator[str]:
        side, start = request.colour or self._board.state.to_play, time.monotonic()
        due, ownership = start + request.seconds, None

        def lines() -> Iterator[str]:
            nonlocal ownership
            if request.wants_ownership and ownership is None:
                ownership = self._searcher.ownership()
            line = request.line(self._searcher.candidates(), ownership, self._board.rules.size)
            return iter([line] if line else [])

        avoided = request.avoided
        for _ in self._thinking(side, start, avoided) if plays else self._pondering(side, avoided):
            if time.monotonic() >= due:
                yield from lines()
                due = time.monotonic() + request.seconds
        if plays:
            yield from lines()
            yield f"play {self._move(side, start)}"

    def _thinking(self, side: int, start: float, avoided: Array | None = None) -> Iterator[None]:
        """Search until the player's budget or its time is used up, and yield after each step."""
        allowance = self._clocks[side].allowance(int((self._board.state.stones == EMPTY).sum()))
        deadline = start + (allowance if allowance < math.inf else self._seconds)
        self._searcher.begin(self._board.position_for(side), avoided=avoided)
        while self._searcher.think() and time.monotonic() < deadline:
            yield

    def _pondering(self, side: int, avoided: Array | None) -> Iterator[None]:
        """Search until the next command arrives, and yield after each step."""
        self._searcher.begin(self._board.position_for(side), is_endless=True, avoided=avoided)
        can_go_on = True
        while not self._has_input():
            if not (can_go_on := can_go_on and self._searcher.think()):
                time.sleep(0.01)
            yield

    def _move(self, side: int, start: float) -> str:
        if (move := self._searcher.decide()) != RESIGN:
            self._board.play(side, move)
        self._clocks[side].spend(time.monotonic() - start)
        return self._vertex(move)

    def _vertex(self, move: int) -> str:
        return "resign" if move == RESIGN else to_vertex(move, self._board.rules.size)

    def _time_settings(self, main: str, period: str, stones: str) -> None:
        clock = GtpClock(number_of(main), number_of(period), integer_of(stones))
        is_unlimited = (clock.period > 0 and not clock.stones) or clock.main + clock.period <= 0
        self._set_clocks(
            GtpClock() if is_unlimited else replace(clock, stones=clock.stones * (clock.period > 0))
        )

    def _kgs_time_settings(self, kind: str, *numbers: str) -> None:
        match (kind.lower(), *numbers):
            case ["none"]:
                self._set_clocks(GtpClock())
            case ["absolute", main]:
                self._time_settings(main, "0", "0")
            case ["canadian", main, period, stones]:
                self._time_settings(main, period, stones)
            case ["byoyomi", main, period, periods]:
                has_periods = int(integer_of(periods) > 0)
                self._set_clocks(GtpClock(number_of(main), number_of(period), has_periods, True))
            case _:
                raise CommandFailure(
                    "syntax error: expected none, absolute, byoyomi or canadian, and times"
                )

    def _time_left(self, colour: str, seconds: str, stones: str) -> None:
        self._clocks[colour_of(colour)].set(number_of(seconds), integer_of(stones))

    def _set_clocks(self, clock: GtpClock) -> None:
        self._clocks = {BLACK: replace(clock), WHITE: replace(clock)}

    def _final_status_list(self, status: str) -> str:
        if status.lower() not in ("alive", "dead", "seki"):
            raise CommandFailure("syntax error: expected alive, dead or seki")
        return (
            ""
            if status.lower() == "seki"
            else " ".join(self._board.stones(status.lower() == "dead"))
        )
