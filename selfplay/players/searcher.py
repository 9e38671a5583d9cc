"""The interface of a player that searches one position, a little at a time."""

from typing import NamedTuple, Protocol

from goleague.selfplay.core.jit import Array, Record

RESIGN = -1


class Candidate(NamedTuple):
    """A move at the root of a search, as the side that would play it sees it."""

    visits: int
    win: float
    lead: float | None
    prior: float
    line: list[int]
    """It begins with the move."""
    draw: float = 0.0
    mate: int = 0
    """The plies to a proven mate, this move included. They are negative if the mover is mated."""


class Searcher(Protocol):
    """`begin`, `think` for as long as there is time, and then `decide`, or just `begin` again."""

    def reseed(self, seed: int) -> None:
        """Forget the last game, and draw the moves of the next from this seed."""

    def begin(
        self, position: Record, is_endless: bool = False, avoided: Array | None = None
    ) -> None:
        """The game must not be over. An endless search takes no notice of the player's budget.

        `avoided` is [Black and White, moves]: for how many plies from here each move is ruled out.
        A side that is left with no move plays its last legal one, which in Go is the pass.
        """

    def think(self) -> bool:
        """Returns whether there is more to do."""

    def candidates(self) -> list[Candidate]:
        """Return the moves that were searched so far, the best first."""

    def ownership(self) -> Array | None:
        """Return who will own each square, from −1 (the opponent) to 1, if it predicts that."""
        return None

    def decide(self) -> int:
        """Return a move, or RESIGN."""
