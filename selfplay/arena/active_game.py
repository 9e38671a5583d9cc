"""What Python knows of one game, from its order to its result."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from goleague.selfplay.arena.requests import Ending, GameRequest, GameResult, SettledBy
from goleague.selfplay.core.colours import BLACK, Winner
from goleague.selfplay.core.jit import Array, Record, blank
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import fingerprint
from goleague.selfplay.games.go.rules.scoring import Count
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.players.engine import Engine
from goleague.selfplay.players.searcher import Searcher
from goleague.selfplay.search.buffers import GAME_SLOT, MOVE_STATS

_COLOURS: tuple[Winner, Winner] = ("B", "W")
_UNSEARCHED = np.array((np.nan, np.nan, np.nan, 0), MOVE_STATS)


class Termination(NamedTuple):
    winner: Winner | None
    ending: Ending
    margin: float | None = None
    at_fault: int | None = None
    cause: str | None = None
    settled_by: SettledBy | None = None
    dead: tuple[int, ...] = ()


@dataclass
class ActiveGame:
    """The dictionaries are by side."""

    order: GameRequest
    table: Record
    engines: dict[int, Engine] = field(default_factory=dict)
    minds: dict[int, Searcher] = field(default_factory=dict)
    networks: dict[int, int] = field(default_factory=dict)

    @property
    def side(self) -> int:
        """To move."""
        return int(self.table["position"]["to_play"]) - BLACK

    @property
    def moves(self) -> Array:
        position = self.table["position"]
        return np.array(position["moves"][: position["move_count"]])

    def judge(self) -> Termination:
        """A game that the kernels have ended."""
        if self.table["resigned"]:
            return self.resignation()
        margin, position = float(self.table["margin"]), self.table["position"]
        passed = position["ended_at"] == position["move_count"]
        return Termination(_winner(margin), "passes" if passed else "move cap", margin)

    def settled(self, count: Count, by: SettledBy) -> Termination:
        """A game that was counted without its dead stones."""
        if not count.is_sure:
            return self.doubt("the winner depends on stones that could live or die.")
        outcome = self.judge()._replace(winner=_winner(count.margin), margin=count.margin)
        return outcome._replace(settled_by=by, dead=count.dead)

    def doubt(self, cause: str) -> Termination:
        return Termination(None, "void", cause=cause)

    def resignation(self) -> Termination:
        return Termination(_COLOURS[1 - self.side], "resignation")

    def forfeit(self, cause: str) -> Termination:
        return Termination(_COLOURS[1 - self.side], "forfeit", at_fault=self.side, cause=cause)

    def void(self, cause: str) -> Termination:
        return Termination(None, "void", at_fault=self.side, cause=cause)

    def result(
        self, outcome: Termination, arithmetic: dict[int, str | None], policies: Array | None
    ) -> GameResult:
        moves, seconds = self.moves, self.table["seats"]["game_seconds"].tolist()
        for side, engine in self.engines.items():
            seconds[side] = engine.seconds
        return GameResult(
            id=self.order.id,
            moves=moves,
            fingerprint=fingerprint(moves, int(self.table["position"]["board"]["width"])),
            notes=self.table["notes"][: len(moves)].copy(),
            seconds=(seconds[0], seconds[1]),
            arithmetic=(arithmetic.get(0), arithmetic.get(1)),
            policies=policies,
            **outcome._asdict(),
        )


def _winner(margin: float) -> Winner:
    return _COLOURS[margin < 0] if margin else "draw"


def new_slot(order: GameRequest, rules: Go) -> Record:
    """A TABLE with the order's seed and opening, and empty seats."""
    table, game = blank(GAME_SLOT), GoState(rules)
    for move in order.opening:
        game.play(move)
    table["seed"], table["position"] = order.seed, game.position
    table["notes"][: len(order.opening)] = _UNSEARCHED
    return table
