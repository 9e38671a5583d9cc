"""The games that are still to be played, and which worker should get which."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count, filterfalse, islice

from goleague.league.lineup import Lineup, pairings
from goleague.ratings.schedules import Pair, plan
from goleague.selfplay.capacity import Capacity
from goleague.selfplay.games import Order
from goleague.selfplay.players.kinds import EnginePlayer, NetworkPlayer

_STRETCH = 512  # Neighbouring games share networks, so one worker claims this many in a row.
_WORKING_SET, _WORKING_BYTES = 32, 600 << 20


@dataclass(frozen=True)
class Fixture:
    pair: Pair
    """Black's and White's places in the line."""
    round: int
    order: Order
    worker: int


@dataclass
class _Rounds:
    """The rounds of one ordered pair that are played or in play: all below `end` but the gaps."""

    end: int = 0
    gaps: list[int] = field(default_factory=list)
    voids: int = 0

    def take(self) -> int:
        if self.gaps:
            return self.gaps.pop(0)
        self.end += 1
        return self.end - 1


@dataclass
class _Load:
    """What one worker has in play, and what it is to play next."""

    claimed: list[Pair] = field(default_factory=list)
    games: int = 0
    engine_games: int = 0
    networks: Counter[str] = field(default_factory=Counter)


class Fixtures:
    """Games with engines queue apart from the rest, so that they never hold up a batch."""

    def __init__(
        self,
        lineup: Lineup,
        played: Iterable[tuple[int, int, int]],
        missing: int,
        capacity: Capacity,
        workers: int,
        engine_games: int,
    ) -> None:
        self.in_play: dict[int, Fixture] = {}
        self.retired: set[int] = set()
        self.engine_share = 0.0  # Of the pairings.
        self._lineup, self._capacity, self._engine_games = lineup, capacity, engine_games
        self._unassigned = missing
        self._loads = [_Load() for _ in range(workers)]
        self._tickets = count()
        self._rounds: dict[Pair, _Rounds] = defaultdict(_Rounds)
        self._networks: dict[int, str] = {}
        self._bytes: dict[str, int] = {}
        self._engines = set()
        for place, entrant in enumerate(lineup.line):
            if isinstance(entrant.player, EnginePlayer):
                self._engines.add(place)
            elif isinstance(entrant.player, NetworkPlayer) and entrant.rehearsal:
                self._networks[place] = entrant.player.weights.sha256
                self._bytes[self._networks[place]] = entrant.rehearsal.nbytes
        self._note_played(played)
        self._replan()

    def assign(self) -> Iterator[Fixture]:
        """Games to start now, for each worker that has room."""
        fair_share = math.ceil((self._unassigned + len(self.in_play)) / len(self._loads))
        limit = min(self._capacity.tables, fair_share)
        for _ in range(self._engine_games):  # One to each in turn, as there may be few.
            for worker, load in enumerate(self._loads):
                has_room = load.engine_games < self._engine_games and load.games < limit
                if has_room and (pair := next(self._with_engines, None)):
                    yield self._book(pair, worker)
        for worker, load in enumerate(self._loads):
            while self._wants_more(load, limit) and (pair := self._best_for(load)):
                yield self._book(pair, worker)

    def settle(self, ticket: int, void: bool) -> Fixture:
        """Take a game out of play. A void one is played again, with another seed."""
        fixture = self.in_play.pop(ticket)
        self._weigh(fixture, -1)
        if void:
            self._rounds[fixture.pair].gaps.append(fixture.round)
            self._rounds[fixture.pair].voids += 1
            self._unassigned += 1
            self._replan()
        return fixture

    def retire(self, place: int) -> None:
        """Share a player's remaining games among the others."""
        self.retired.add(place)
        self._replan()

    def has_engine(self, pair: Pair) -> bool:
        return not self._engines.isdisjoint(pair)

    def _note_played(self, played: Iterable[tuple[int, int, int]]) -> None:
        places = {player: place for place, player in enumerate(self._lineup.ids)}
        for black, white, round_ in played:
            if black in places and white in places:
                rounds = self._rounds[places[black], places[white]]
                rounds.gaps += range(rounds.end, round_)
                rounds.end = round_ + 1

    def _replan(self) -> None:
        pairs = pairings(self._lineup.line, self._lineup.schedule, self.retired)
        taken = {pair: rounds.end - len(rounds.gaps) for pair, rounds in self._rounds.items()}
        # The plan is made twice, so that neither queue has to store what it skips.
        first, second = (plan(pairs, taken, self._unassigned) for _ in range(2))
        self.engine_share = sum(map(self.has_engine, pairs)) / max(1, len(pairs))
        self._with_engines = filter(self.has_engine, first if self.engine_share > 0 else ())
        self._others = filterfalse(self.has_engine, second if self.engine_share < 1 else ())
        for load in self._loads:
            load.claimed.clear()

    def _networks_of(self, pair: Pair) -> set[str]:
        return {self._networks[place] for place in pair if place in self._networks}

    def _wants_more(self, load: _Load, limit: int) -> bool:
        """Enough games to fill each network's batch, and no more: they all finish later."""
        wanted = self._capacity.batch * max(self._capacity.batches_in_flight, len(load.networks))
        return load.games < limit and load.games - load.engine_games < wanted

    def _best_for(self, load: _Load) -> Pair | None:
        """The first game that needs no more networks; else the first, if there is room for them."""
        if not load.claimed:
            load.claimed = self._claim()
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

    def _claim(self) -> list[Pair]:
        """The next stretch of the plan, or at its end half of what the busiest worker has left."""
        if stretch := list(islice(self._others, _STRETCH)):
            return stretch
        longest = max((load.claimed for load in self._loads), key=len)
        stretch, longest[len(longest) // 2 :] = longest[len(longest) // 2 :], []
        return stretch

    def _fits(self, networks: Collection[str]) -> bool:
        nbytes = sum(self._bytes[network] for network in networks)
        return len(networks) <= _WORKING_SET and nbytes <= _WORKING_BYTES

    def _book(self, pair: Pair, worker: int) -> Fixture:
        black, white = (self._lineup.line[place] for place in pair)
        rounds = self._rounds[pair]
        round_ = rounds.take()
        text = repr((self._lineup.seed, black.identity, white.identity, round_, rounds.voids))
        seed = int.from_bytes(hashlib.sha256(text.encode()).digest()[:7])
        order = Order(next(self._tickets), black.player, white.player, seed)
        fixture = self.in_play[order.ticket] = Fixture(pair, round_, order, worker)
        self._unassigned -= 1
        self._weigh(fixture, +1)
        return fixture

    def _weigh(self, fixture: Fixture, change: int) -> None:
        load = self._loads[fixture.worker]
        load.games += change
        load.engine_games += change * self.has_engine(fixture.pair)
        load.networks.update(dict.fromkeys(self._networks_of(fixture.pair), change))
        load.networks = +load.networks
