"""What Python knows of one game in play, and how that becomes its result."""

from dataclasses import dataclass, field

import numpy as np

from goleague.selfplay.arena.arbiter import Arbiter
from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.book_line import fingerprint_from
from goleague.selfplay.core.clock import Clock
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.cost import Cost
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array, Record
from goleague.selfplay.core.termination import Termination, win_for, winner_of
from goleague.selfplay.players.engine import Engine
from goleague.selfplay.players.searcher import Searcher


@dataclass
class ActiveGame:
    """A request, its slot, and what its players use. Those are by side: 0 is Black, 1 is White."""

    game: Game
    request: GameRequest
    slot: Record
    engines: dict[int, Engine] = field(default_factory=dict)
    searchers: dict[int, Searcher] = field(default_factory=dict)
    networks: dict[int, int] = field(default_factory=dict)
    is_on_gpu: bool = False
    """Whether its networks run on one."""
    costs: tuple[Cost, ...] = ()
    arbiter: Arbiter | None = None
    """Only a game with a clock or with rules of adjudication has one."""

    @property
    def side(self) -> int:
        """The side to move."""
        return int(self.slot["position"]["to_play"]) - BLACK

    @property
    def moves(self) -> Array:
        position = self.slot["position"]
        return np.array(position["moves"][: position["move_count"]])

    def arbitrate(self) -> Termination | None:
        """Return the arbiter's result, if it ends the game. The moves after that are taken back."""
        position, arbiter = self.slot["position"], self.arbiter
        if not arbiter or arbiter.plies == position["move_count"]:
            return None
        if termination := arbiter.follow(self.moves, self.slot["notes"]):
            position["move_count"] = arbiter.plies
        return termination

    def engine_question(self) -> tuple[list[int], Clock | None, Clock | None]:
        """Return the arguments of `Engine.choose` for the side to move."""
        clocks = self.arbiter.clocks if self.arbiter else [None, None]
        return self.moves.tolist(), clocks[self.side], clocks[1 - self.side]

    def score(self) -> Termination:
        """Return the result of a game that the kernels have ended."""
        if self.slot["resigned"]:
            return self.resignation()
        margin = float(self.slot["margin"]) if self.game.has_margin else None
        ending = self.game.ending(self.slot["position"])
        return Termination(winner_of(self.slot["value"]), ending, margin)

    def resignation(self) -> Termination:
        return Termination(win_for(1 - self.side), "resignation")

    def forfeit(self, cause: str) -> Termination:
        return Termination(win_for(1 - self.side), "forfeit", at_fault=self.side, cause=cause)

    def void(self, cause: str) -> Termination:
        return Termination(None, "void", at_fault=self.side, cause=cause)

    def measure_costs(self, termination: Termination) -> None:
        """Call this when play ends. Only the first call counts, so adjudication costs nothing."""
        resigning = self.side if termination.ending == "resignation" else None
        self.costs = self.costs or tuple(self._cost(side, side == resigning) for side in range(2))

    def result(
        self, termination: Termination, arithmetic: dict[int, str | None], policies: Array | None
    ) -> GameResult:
        self.measure_costs(termination)
        moves, seconds = self.moves, self.slot["sides"]["game_seconds"].tolist()
        for side, engine in self.engines.items():
            seconds[side] = engine.seconds
        return GameResult(
            id=self.request.id,
            moves=moves,
            fingerprint=fingerprint_from(self.request.start, self.game.fingerprint(moves)),
            notes=self.slot["notes"][: len(moves)].copy(),
            seconds=(seconds[0], seconds[1]),
            arithmetic=(arithmetic.get(0), arithmetic.get(1)),
            policies=policies,
            costs=self.costs,
            start=self.request.start,
            **termination._asdict(),
        )

    def _cost(self, side: int, has_resigned: bool) -> Cost:
        player = self.slot["sides"][side]
        turns, seconds = int(player["turns"]) + has_resigned, float(player["game_seconds"])
        if engine := self.engines.get(side):
            return engine.cost(turns)
        gpu_seconds = seconds if self.is_on_gpu and side in self.networks else 0.0
        positions, cpu_seconds = int(player["positions"]), float(player["cpu_seconds"])
        return Cost(turns, positions, seconds, cpu_seconds, gpu_seconds)
