"""The game and the clocks that a controller has set up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.jit import Record
from goleague.selfplay.games.go.protocol.gtp_stream import CommandFailure
from goleague.selfplay.games.go.rules.coords import to_vertex
from goleague.selfplay.games.go.rules.dead_stones import count_by_playouts
from goleague.selfplay.games.go.rules.ruleset import EMPTY, Rules
from goleague.selfplay.games.go.rules.state import GoState

_LAG = 0.1  # The last batch and the controller take this many seconds.
_SAFETY = 0.9
_FEWEST_MOVES, _MOVES_PER_EMPTY_POINT = 12, 0.5


class GtpState:
    """A game over GTP, which may take moves out of turn, go on after its end, and be undone."""

    def __init__(
        self, rules: Rules, handicap: Sequence[int] = (), moves: Sequence[tuple[int, int]] = ()
    ) -> None:
        self.rules, self.handicap = rules, handicap
        self.moves: list[tuple[int, int]] = []
        """Each entry is a colour and a move."""
        self.state = GoState(rules, handicap)
        for colour, move in moves:
            self.play(colour, move)

    @property
    def is_empty(self) -> bool:
        return not self.state.stones.any()

    def play(self, colour: int, move: int) -> None:
        state = self.state.resumed(colour)
        try:
            state.play(move)
        except ValueError as error:
            raise CommandFailure("illegal move") from error
        self.state = state
        self.moves.append((colour, move))

    def position_for(self, colour: int) -> Record:
        return self.state.resumed(colour).position

    def score(self) -> str:
        """Return the score as `final_score` gives it, such as `B+3.5`."""
        margin = count_by_playouts(self.state).margin
        return f"{'BW'[margin < 0]}+{abs(margin):g}" if margin else "0"

    def stones(self, are_dead: bool) -> list[str]:
        """Return the vertices of the dead stones, or of the living ones."""
        dead = count_by_playouts(self.state).dead
        return [
            to_vertex(move, self.rules.size)
            for move, stone in enumerate(self.state.stones.flat)
            if stone != EMPTY and (move in dead) == are_dead
        ]

    def drawing(self) -> str:
        """Return the board as `showboard` prints it."""
        size, marks = self.rules.size, {EMPTY: ".", BLACK: "X", WHITE: "O"}
        lines = ["", "   " + " ".join(to_vertex(column, size)[0] for column in range(size))]
        for row, stones in enumerate(self.state.stones.tolist()):
            lines.append(f"{size - row:2} " + " ".join(map(marks.__getitem__, stones)))
        return "\n".join(lines)


@dataclass
class GtpClock:
    """One side's clock: main time, and then periods in which it must play this many stones.

    Times are in seconds. Japanese byo-yomi has one stone in each period.
    """

    main: float = math.inf
    period: float = 0.0
    stones: int = 0
    is_japanese: bool = False

    def __post_init__(self) -> None:
        self._left, self._stones_due = self.main, 0
        self.spend(0)

    def allowance(self, empty_points: int) -> float:
        """Return how many seconds the next move may take, which is infinite without a limit."""
        if self._stones_due:
            share = self._left / self._stones_due
        else:
            share = self._left / max(_FEWEST_MOVES, _MOVES_PER_EMPTY_POINT * empty_points)
            share += self.period / self.stones if self.stones else 0
        return max(share / 2, _SAFETY * share - _LAG)

    def spend(self, seconds: float) -> None:
        """Charge a move to the clock, since a controller may never send `time_left`."""
        self._left -= seconds
        if self._stones_due:
            self._stones_due -= 1
            if not self._stones_due:
                self._left, self._stones_due = self.period, self.stones
        elif self._left <= 0 and self.stones:
            self._left, self._stones_due = self.period + self._left * (self.stones > 1), self.stones
        self._left = max(self._left, 0)

    def set(self, seconds: float, stones: int) -> None:
        """Set the clock as `time_left` says. Under Japanese byo-yomi its `stones` are periods."""
        self._left, self._stones_due = (
            max(seconds, 0),
            min(stones, 1) if self.is_japanese else stones,
        )
        if not stones:
            self.spend(0)
