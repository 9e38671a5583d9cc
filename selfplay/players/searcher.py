"""A player that thinks about one position, a little at a time."""

from typing import NamedTuple, Protocol

from goleague.selfplay.core.jit import Array, Record

RESIGN = -1


class Candidate(NamedTuple):
    """A move, from its mover's side."""

    visits: int
    win: float
    lead: float | None
    prior: float
    line: list[int]
    """It begins with the move."""


class Searcher(Protocol):
    """`begin`, `think` for as long as there is time, and then `decide`, or just `begin` again."""

    def reseed(self, seed: int) -> None:
        """For a new game."""

    def begin(
        self, position: Record, is_endless: bool = False, avoided: Array | None = None
    ) -> None:
        """The game must not be over. An endless search takes no notice of the player's budget.

        `avoided` is [Black and White, moves]: for how many plies from here each move is ruled out.
        A side that is left with no move passes.
        """

    def think(self) -> bool:
        """Returns whether there is more to do."""

    def candidates(self) -> list[Candidate]:
        """So far, the best first."""

    def ownership(self) -> Array | None:
        """By move, from −1 (the opponent's) to 1, if it has an opinion."""
        return None

    def decide(self) -> int:
        """A move, or RESIGN."""
