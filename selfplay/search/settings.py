"""Everything that changes how a search plays."""

from dataclasses import dataclass

from goleague.selfplay.errors import LeagueError

VERSION = 1
"""Part of a player's identity. Raise it with any change that alters the moves chosen."""

MAX_VISITS = 100_000

_RANGES = {
    "visits": (1, MAX_VISITS),
    "seconds": (0.001, 3600),
    "cpuct": (0, 100),
    "fpu": (0, 10),
    "score": (0, 10),
    "noise": (0, 1),
    "trust": (0, 100),
    "temperature": (0, 10),
    "final_temperature": (0, 10),
    "resign": (0, 0.5),
}


@dataclass(frozen=True)
class Search:
    """A search stops at whichever of `visits` and `seconds` it reaches first.

    A new option must change nothing at 0, or else come with a new VERSION.
    """

    visits: int | None = None
    """The root's total, the reused subtree included. With 1, moves are drawn from the policy."""
    seconds: float | None = None
    """This game's share of its worker's time, so the number of games in play does not matter."""
    cpuct: float = 1.0
    fpu: float = 0.2
    """How much worse than its parent an untried move is taken to be."""
    score: float = 0.35
    """The weight of the margin beside winning, where the evaluator predicts one."""
    noise: float = 0.0
    """The share of Dirichlet noise in the root's priors."""
    trust: float = 10.0
    """How much a move's value counts beside its visits in the final choice."""
    temperature: float = 0.5
    """At the first move. It moves halfway to `final_temperature` every `size` moves."""
    final_temperature: float = 0.1
    resign: float = 0.05
    """The chance of winning below which to resign; 0 plays every game out."""

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise LeagueError(f"{name} must be from {low:,} to {high:,}, not {value:,}.")

    @property
    def budget(self) -> str:
        """In words; empty while there is none."""
        limits = [f"{self.visits:,} visit{'s' * (self.visits > 1)}"] if self.visits else []
        return " within ".join(limits + ([f"{self.seconds:g} s"] if self.seconds else []))
