"""What goes into an arena and what comes out: plain data, which needs no torch or Numba."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from goleague.selfplay.core.colours import Winner
from goleague.selfplay.players.specs import Player

Ending: TypeAlias = Literal["passes", "move cap", "resignation", "forfeit", "void"]
SettledBy: TypeAlias = Literal["engines", "playouts", "referee"]


@dataclass(frozen=True)
class GameRequest:
    id: int
    """Comes back on the result."""
    black: Player
    white: Player
    seed: int
    opening: tuple[int, ...] = ()
    """Legal moves that the game starts with."""
    varied_moves: int = 0
    """How many of those, at the end, were drawn to keep the players from repeating a game."""
    referee: Player | None = None
    """Who says which stones are dead, where engines do not agree."""


@dataclass(frozen=True)
class GameResult:
    id: int
    winner: Winner | None
    """None for a void game."""
    ending: Ending
    margin: float | None
    """Black's, for a game that was counted."""
    moves: NDArray[np.uint16]
    fingerprint: int
    """The same for games that repeat each other, also turned or mirrored."""
    notes: NDArray[np.void]
    """For each move, the mover's `win`, `lead` and `visits`, and the move's `prior`."""
    seconds: tuple[float, float]
    """Black's and White's."""
    arithmetic: tuple[str | None, str | None]
    at_fault: int | None = None
    """For a forfeit or a void game: 0 for Black, 1 for White. None if the winner is in doubt."""
    cause: str | None = None
    settled_by: SettledBy | None = None
    """Who said which stones were `dead`. None for a board that was counted as it stood."""
    dead: tuple[int, ...] = ()
    policies: NDArray[np.float16] | None = None
    """If kept: for each move, what its search concluded. Zeros for one that is not to be learnt."""
