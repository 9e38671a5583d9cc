"""How a game ended."""

from typing import Literal, NamedTuple, TypeAlias

from goleague.selfplay.core.colours import Winner

SettledBy: TypeAlias = Literal["engines", "playouts", "referee"]

TIME, ADJUDICATION, MOVE_CAP = "time", "adjudication", "move cap"
"""The endings that an arbiter gives. The first two may be draws, and the last always is."""


class Termination(NamedTuple):
    """The winner of a game and the reason. A game with no winner is void, and is not rated."""

    winner: Winner | None
    ending: str
    """`resignation`, `forfeit`, `void`, an arbiter's, or what `Game.ending` says."""
    margin: float | None = None
    """Black's, for a game that ended on the board and has a score."""
    at_fault: int | None = None
    """For a forfeit or a void game: 0 for Black, 1 for White. None if the winner is in doubt."""
    cause: str | None = None
    settled_by: SettledBy | None = None
    """Who said which stones were `dead`. None for a board that was scored as it stood."""
    dead: tuple[int, ...] = ()


def winner_of(black_value: float) -> Winner:
    """Return Black for a positive value or margin, White for a negative one, and else a draw."""
    return "B" if black_value > 0 else "W" if black_value < 0 else "draw"


def win_for(side: int) -> Winner:
    """`side` is 0 for Black and 1 for White."""
    return "W" if side else "B"


def in_doubt(cause: str) -> Termination:
    """Return a void game for which neither player is at fault."""
    return Termination(None, "void", cause=cause)
