"""Everything that changes how a search plays."""

from dataclasses import dataclass

from goleague.selfplay.core.checks import require_range
from goleague.selfplay.core.errors import LeagueError

VERSION = 1
"""Part of a player's identity. Raise it with any change that alters the moves chosen."""

MAX_VISITS = 100_000

_RANGES = {
    "visits": (1, MAX_VISITS),
    "seconds": (0.001, 3600),
    "cpuct": (0, 100),
    "fpu": (0, 10),
    "focus": (0, 20),
    "score": (0, 10),
    "noise": (0, 1),
    "trust": (0, 100),
    "temperature": (0, 10),
    "final_temperature": (0, 10),
    "resign": (0, 0.5),
    "gumbel": (0, 362),
    "quick": (0, 0.95),
    "settled": (0, 0.5),
}


@dataclass(frozen=True)
class SearchParams:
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
    focus: float = 2.5
    """How much more a node's better moves count in its value; 0 is the plain mean of its visits."""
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
    gumbel: int = 0
    """The candidates of a Gumbel search at the root; 0 is PUCT throughout."""
    quick: float = 0.0
    """The share of moves that get a quarter of the visits, and that training does not learn."""
    settled: float = 0.0
    """Once both sides put the loser's chances below this, most moves are quick."""

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            require_range(name, getattr(self, name), low, high)
        if self.gumbel and (self.seconds or self.noise):
            raise LeagueError(
                "gumbel shares out a number of visits and has noise of its own. Leave out seconds "
                "and noise, or set gumbel=0."
            )

    @property
    def budget(self) -> str:
        """In words; empty while there is none."""
        limits = [f"{self.visits:,} visit{'s' * (self.visits > 1)}"] if self.visits else []
        return " within ".join(limits + ([f"{self.seconds:g} s"] if self.seconds else []))
