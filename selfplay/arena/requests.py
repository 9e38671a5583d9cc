"""What goes into an arena and what comes out. This is plain data, which needs no torch or Numba."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from goleague.selfplay.core.adjudication import Adjudication
from goleague.selfplay.core.clock import TIME_MARGIN
from goleague.selfplay.core.colours import Winner
from goleague.selfplay.core.cost import Cost
from goleague.selfplay.core.game import Opening
from goleague.selfplay.core.termination import SettledBy
from goleague.selfplay.players.specs import Player


@dataclass(frozen=True)
class GameRequest:
    """One game to play."""

    id: int
    """The caller's number for it, which its result repeats."""
    black: Player
    white: Player
    seed: int
    opening: Opening = ()
    varied_moves: int = 0
    """How many moves at the end of the opening were drawn to keep the game from being a repeat."""
    referee: Player | None = None
    """Who decides the result where the engines do not agree on it."""
    start: str | None = None
    """The position from which the opening is played, as `Game.normal_start` gives it."""
    adjudication: Adjudication = field(default_factory=Adjudication)
    time_margin: float = TIME_MARGIN
    """The seconds by which a clock may be overdrawn."""

    @property
    def players(self) -> tuple[Player, Player]:
        return self.black, self.white

    @property
    def max_plies(self) -> int | None:
        """The length at which it is adjudicated a draw, if there is one."""
        moves = self.adjudication.max_moves
        return len(self.opening) + 2 * moves if moves else None


@dataclass(frozen=True)
class GameResult:
    """One game that has ended. `Termination` explains the fields that it shares with that."""

    id: int
    winner: Winner | None
    ending: str
    margin: float | None
    moves: NDArray[np.uint16]
    fingerprint: int
    """The same for games that repeat each other, even under a symmetry."""
    notes: NDArray[np.void]
    """A NOTE for each move."""
    seconds: tuple[float, float]
    """Black's and White's thinking time."""
    arithmetic: tuple[str | None, str | None]
    """The number format in which each side's network ran, if it has one."""
    at_fault: int | None = None
    cause: str | None = None
    settled_by: SettledBy | None = None
    dead: tuple[int, ...] = ()
    policies: NDArray[np.float16] | None = None
    """If kept, [moves, max_legal]: each search's policy target, over the legal moves in ascending
    order. The row of a move that is not to be learnt holds zeros."""
    costs: tuple[Cost, ...] = ()
    """Black's and White's, if they were measured."""
    start: str | None = None


@dataclass(frozen=True)
class Pilot:
    """What a few quick games of a network against itself have shown."""

    GAMES: ClassVar = 8
    VISITS: ClassVar = 16
    SECONDS: ClassVar = 1.5
    """The games are cut off after this long."""

    moves_a_game: float
    seconds_a_visit: float | None
    """This includes the search and the input planes. So few games cannot show it on a GPU."""
