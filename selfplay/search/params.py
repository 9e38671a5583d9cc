"""Everything that changes how a search plays."""

from dataclasses import replace
from typing import Annotated, Self

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import Range, validated

VERSION = 1
"""Part of a player's identity. Raise it with any change that alters the moves chosen."""

MAX_VISITS = 100_000


@validated
class SearchParams:
    """The options of one player's MCTS. It stops at whichever of `visits` and `seconds` is first.

    A new option must change nothing at 0, or else come with a new VERSION.
    """

    visits: Annotated[int, Range(1, MAX_VISITS)] | None = None
    """The root's total, the reused subtree included. With 1, moves are drawn from the policy."""
    seconds: Annotated[float, Range(0.001, 3600)] | None = None
    """This game's share of its worker's time, so the number of games in play does not matter."""
    cpuct: Annotated[float, Range(0, 100)] = 1.0
    """The weight of exploration in PUCT."""
    fpu: Annotated[float, Range(0, 10)] = 0.2
    """How much worse than its parent an untried move is taken to be."""
    focus: Annotated[float, Range(0, 20)] = 2.5
    """How much more a node's better moves count in its value; 0 is the plain mean of its visits."""
    score: Annotated[float, Range(0, 10)] = 0.35
    """The weight of the margin beside winning, where the evaluator predicts one."""
    noise: Annotated[float, Range(0, 1)] = 0.0
    """The share of Dirichlet noise in the root's priors."""
    trust: Annotated[float, Range(0, 100)] = 10.0
    """The weight of a move's value beside its visits in the final choice, and in Gumbel search."""
    temperature: Annotated[float, Range(0, 10)] = 0.5
    """At the first move. It decays to `final_temperature` with the game's half-life."""
    final_temperature: Annotated[float, Range(0, 10)] = 0.1
    resign: Annotated[float, Range(0, 0.5)] = 0.05
    """The chance of winning below which to resign; 0 plays every game out."""
    gumbel: Annotated[int, Range(0, 362)] = 0
    """The candidates of a Gumbel search at the root; 0 is PUCT throughout."""
    quick: Annotated[float, Range(0, 0.95)] = 0.0
    """The share of moves that get a quarter of the visits, and that training does not learn."""
    settled: Annotated[float, Range(0, 0.5)] = 0.0
    """Once both sides put the loser's chances below this, most moves are quick."""
    contempt: Annotated[float, Range(-1, 1)] = 0.0
    """How far below an even game a draw is valued, where the evaluator predicts draws."""
    clock: Annotated[float, Range(0, 1_000_000)] = 0.0
    """The seconds on its clock at the start, counted as `seconds` are; 0 is no clock."""
    increment: Annotated[float, Range(0, 3600)] = 0.0
    """The seconds that each move adds to its clock."""
    clock_moves: Annotated[int, Range(0, 1000)] = 0
    """After every this many moves, the clock gets its first time again; 0 is never."""
    byoyomi: Annotated[float, Range(0, 3600)] = 0.0
    """The seconds that every move may take once its clock, if it has one, is spent."""

    def __post_init__(self) -> None:
        if self.gumbel and (self.seconds or self.has_clock or self.noise):
            raise LeagueError(
                "gumbel shares out a number of visits and has noise of its own. Leave out seconds, "
                "any clock and noise, or set gumbel=0."
            )
        if (self.increment or self.clock_moves) and not self.clock:
            raise LeagueError("An increment needs a clock. Give a time control, as in tc=10+0.1.")

    @property
    def has_clock(self) -> bool:
        return bool(self.clock or self.byoyomi)

    def without_clock(self) -> Self:
        return replace(self, clock=0.0, increment=0.0, clock_moves=0, byoyomi=0.0)

    @property
    def budget(self) -> str:
        """The limits of one search in words, or an empty text while there are none."""
        limits = [f"{self.visits:,} visit{'s' * (self.visits > 1)}"] if self.visits else []
        if self.seconds:
            limits.append(f"{self.seconds:g} s")
        if self.byoyomi:
            limits.append(f"a clock of {self.clock:g} s and a byoyomi of {self.byoyomi:g} s")
        elif self.clock:
            period = f"{self.clock_moves}/" if self.clock_moves else ""
            limits.append(f"a clock of {period}{self.clock:g}+{self.increment:g} s")
        return " within ".join(limits)
