"""Which worker gets which of a plan's games, and when."""

import hashlib
import heapq
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import TypeAlias

from goleague.league.ledger import SCORES, Ledger
from goleague.league.lineup import Lineup
from goleague.league.plans.adaptive import AdaptivePlan
from goleague.league.plans.fixed import FixedPlan
from goleague.league.plans.plan import Plan, Room
from goleague.league.roster import Entrant
from goleague.ratings.units import Pair
from goleague.selfplay.games import Order, Result

Planner: TypeAlias = Callable[[Lineup, Ledger, Room], Plan]


@dataclass(frozen=True)
class Fixture:
    pair: Pair
    """Black's and White's ids."""
    round: int
    order: Order
    worker: int


@dataclass
class _Load:
    """What one worker has in play, and what it is to play next."""

    claimed: list[Pair] = field(default_factory=list)
    games: int = 0
    engine_games: int = 0
    networks: Counter[str] = field(default_factory=Counter)


def plan_league(lineup: Lineup, ledger: Ledger, room: Room) -> Plan:
    if lineup.schedule == "adaptive":
        return AdaptivePlan(lineup, ledger, room)
    return FixedPlan(lineup, ledger)


class Fixtures:
    def __init__(
        self, lineup: Lineup, ledger: Ledger, room: Room, planner: Planner = plan_league
    ) -> None:
        self.in_play: dict[int, Fixture] = {}
        self.entrants: dict[int, Entrant] = {}
        """By id. One who has left the line-up may still have games in play."""
        self._ledger, self._room, self._planner = ledger, room, planner
        self._loads = [_Load() for _ in range(room.workers)]
        self._tickets = count()
        self._bytes: dict[str | None, int] = {}
        self._plan: Plan | None = None
        self.change(lineup)

    @property
    def plan(self) -> Plan | None:
        """There is none for fewer than two players."""
        if self._plan is None and len(self.lineup.line) > 1:
            self._plan = self._planner(self.lineup, self._ledger, self._room)
        return self._plan

    @property
    def is_busy(self) -> bool:
        return bool(self.in_play) and not (self.plan and self.plan.is_decided)

    def games_left(self) -> int:
        """Those in play included."""
        planned = self.plan.games_left() if self.plan else 0
        return planned + sum(len(load.claimed) + load.games for load in self._loads)

    def change(self, lineup: Lineup) -> None:
        """The games in play go on, and all others are planned anew."""
        self.lineup = lineup
        self.entrants |= zip(lineup.ids, lineup.line, strict=True)
        self._bytes |= {entrant.network: entrant.nbytes for entrant in lineup.line}
        self._drop_plan()

    def assign(self) -> Iterator[Fixture]:
        """Games to start now, for each worker that has room."""
        if not (plan := self.plan):
            return
        limit = min(self._room.capacity.tables, math.ceil(self.games_left() / len(self._loads)))
        yield from self._assign_engine_games(plan, limit)
        yield from self._assign_other_games(plan, limit)
        yield from self._assign_engine_games(plan, limit)  # Planning may have added some.

    def settle(self, result: Result) -> Fixture:
        """Take a game out of play. The round of a void one is played again, with another seed."""
        fixture = self.in_play.pop(result.ticket)
        self._weigh(fixture, -1)
        if result.winner is None or not self.lineup.has(fixture.pair):
            self._drop_plan()
        elif plan := self.plan:
            plan.record(fixture.pair, fixture.round, SCORES[result.winner])
        self._ledger.end(fixture.pair, fixture.round, result)
        return fixture

    def has_engine(self, pair: Pair) -> bool:
        return self.entrants[pair[0]].is_engine or self.entrants[pair[1]].is_engine

    def _drop_plan(self) -> None:
        self._plan = None
        for load in self._loads:
            load.claimed.clear()

    def _assign_engine_games(self, plan: Plan, limit: int) -> Iterator[Fixture]:
        for _ in range(self._room.engine_games):  # One to each in turn, as there may be few.
            for worker, load in enumerate(self._loads):
                has_room = load.engine_games < self._room.engine_games and load.games < limit
                if has_room and (pair := plan.engine_game()):
                    yield self._book(pair, worker)

    def _assign_other_games(self, plan: Plan, limit: int) -> Iterator[Fixture]:
        """Each to whoever has fewest, as a plan that awaits results may not fill every worker."""
        queue = sorted((load.games, worker) for worker, load in enumerate(self._loads))
        while queue:
            _, worker = heapq.heappop(queue)
            load = self._loads[worker]
            if self._wants_more(load, limit) and (pair := self._best_for(load, plan)):
                yield self._book(pair, worker)
                heapq.heappush(queue, (load.games, worker))

    def _networks_of(self, pair: Pair) -> set[str]:
        return {network for player in pair if (network := self.entrants[player].network)}

    def _wants_more(self, load: _Load, limit: int) -> bool:
        """Enough games to fill each network's batch, and no more: they all finish later."""
        capacity = self._room.capacity
        wanted = capacity.batch * max(capacity.batches_in_flight, len(load.networks))
        return load.games < limit and load.games - load.engine_games < wanted

    def _best_for(self, load: _Load, plan: Plan) -> Pair | None:
        """The first game that needs no more networks; else the first, if there is room for them."""
        if not load.claimed:
            load.claimed = plan.stretch() or self._share_of_the_busiest()
        present = set(load.networks)
        for index, pair in enumerate(load.claimed):
            if self._networks_of(pair) <= present:
                return load.claimed.pop(index)
        if load.claimed and (
            load.games == load.engine_games
            or self._fits(present | self._networks_of(load.claimed[0]))
        ):
            return load.claimed.pop(0)
        return None

    def _share_of_the_busiest(self) -> list[Pair]:
        longest = max((load.claimed for load in self._loads), key=len)
        stretch, longest[len(longest) // 2 :] = longest[len(longest) // 2 :], []
        return stretch

    def _fits(self, networks: Collection[str]) -> bool:
        nbytes = sum(self._bytes[network] for network in networks)
        return len(networks) <= self._room.networks and nbytes <= self._room.network_bytes

    def _book(self, pair: Pair, worker: int) -> Fixture:
        black, white = (self.entrants[player] for player in pair)
        round_, voids = self._ledger.begin(pair), self._ledger.rounds[pair].voids
        seed = _hash(self.lineup.seed, black.identity, white.identity, round_, voids)
        opening: tuple[int, ...] = ()
        if book := self.lineup.book:  # Each pairing goes through all of it, from its own start.
            start = _hash(self.lineup.seed, *sorted([black.identity, white.identity]))
            opening = book[(start + round_) % len(book)]
        order = Order(next(self._tickets), black.player, white.player, seed, opening)
        fixture = self.in_play[order.ticket] = Fixture(pair, round_, order, worker)
        self._weigh(fixture, +1)
        return fixture

    def _weigh(self, fixture: Fixture, change: int) -> None:
        load = self._loads[fixture.worker]
        load.games += change
        load.engine_games += change * self.has_engine(fixture.pair)
        for network in self._networks_of(fixture.pair):
            load.networks[network] += change
            if not load.networks[network]:
                del load.networks[network]


def _hash(*facts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(facts).encode()).digest()[:7])
