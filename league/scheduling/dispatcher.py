"""Which worker gets which of a plan's games, and when."""

import hashlib
import heapq
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, filterfalse
from typing import TypeAlias

from goleague.league.players.participant import Participant
from goleague.league.players.participant_list import ParticipantList
from goleague.league.scheduling.pairing_history import PairingHistory
from goleague.league.scheduling.scheduler import Concurrency, Scheduler
from goleague.league.store.repeats import Played, Start
from goleague.ratings.units import Pair
from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.game import Game
from goleague.selfplay.games.go.varied_openings import Opening, VariedOpenings
from goleague.selfplay.players.specs import Player
from goleague.selfplay.search.capacity import Capacity

Planner: TypeAlias = Callable[[ParticipantList, PairingHistory, Concurrency], Scheduler]


@dataclass(frozen=True)
class GameSetup:
    """What all the games of a tournament have in common."""

    game: Game
    seed: int
    book: Sequence[Opening] = ()
    referee: Player | None = None


@dataclass(frozen=True)
class ScheduledGame:
    pair: Pair
    """Black's and White's ids."""
    round: int
    order: GameRequest
    worker: int


@dataclass
class _Load:
    """What one worker has in play, and what it is to play next."""

    capacity: Capacity
    claimed: list[Pair] = field(default_factory=list)
    games: int = 0
    engine_games: int = 0
    networks: Counter[str] = field(default_factory=Counter)
    is_stuck: bool = False
    """None of its claim fits until its networks change."""
    barred: set[int] = field(default_factory=set)
    """The players who fail on its node."""

    def has_room(self, share: float) -> bool:
        """Where the games left fill only a `share` of all tables, each fills that of its own."""
        return self.games < share * self.capacity.tables

    def wants_more(self) -> bool:
        """Enough games to fill each network's batch, and no more: they all finish later."""
        wanted = self.capacity.batch * max(self.capacity.batches_in_flight, len(self.networks))
        return self.games - self.engine_games < wanted and not self.is_stuck


class Dispatcher:
    def __init__(
        self,
        lineup: ParticipantList,
        ledger: PairingHistory,
        room: Concurrency,
        planner: Planner,
        setup: GameSetup,
    ) -> None:
        self.in_play: dict[int, ScheduledGame] = {}
        self.participants: dict[int, Participant] = {}
        """By id. One who has left the line-up may still have games in play."""
        self._ledger, self._room, self._planner = ledger, replace(room), planner
        self._loads = {worker: _Load(room.capacity) for worker in range(room.workers)}
        self._setup, self._tickets = setup, count()
        self._varied = VariedOpenings(setup.game.size, setup.seed)
        self._after_doubts = VariedOpenings(setup.game.size, setup.seed + 2**63)
        self._bytes: dict[str | None, int] = {}
        self._plan: Scheduler | None = None
        self._orphans: dict[Pair, list[ScheduledGame]] = {}
        """Games whose worker was lost. They are the next of their pairs to be booked."""
        self._spare: deque[list[Pair]] = deque()
        self._spare_engine_games: deque[Pair] = deque()
        """What lost workers had claimed or begun. It comes before any more of the plan."""
        self._passed_on: list[Pair] = []
        """Games that came to a worker on which one of their players is barred."""
        self.change(lineup)

    @property
    def plan(self) -> Scheduler | None:
        """There is none for fewer than two players."""
        if self._plan is None and len(self.lineup.members) > 1:
            self._plan = self._planner(self.lineup, self._ledger, self._room)
        return self._plan

    @property
    def workers(self) -> Collection[int]:
        return self._loads.keys()

    @property
    def is_busy(self) -> bool:
        """Games are in play, or wait for a first worker."""
        has_games = self.in_play or (not self._loads and self.plan and self.games_left())
        return bool(has_games) and not (self.plan and self.plan.is_decided)

    def games_left(self) -> int:
        """Those in play included."""
        planned = self.plan.games_left() if self.plan else 0
        claimed = sum(len(load.claimed) for load in self._loads.values())
        spare = sum(map(len, self._spare)) + len(self._spare_engine_games) + len(self._passed_on)
        return planned + claimed + spare + len(self.in_play)

    def change(self, lineup: ParticipantList) -> None:
        """The games in play go on, and all others are planned anew."""
        self.lineup = lineup
        self.participants |= zip(lineup.ids, lineup.members, strict=True)
        self._bytes |= {participant.network: participant.nbytes for participant in lineup.members}
        self._drop_plan()

    def join(self, worker: int, capacity: Capacity) -> None:
        self._loads[worker] = _Load(capacity)
        self._room.workers = len(self._loads)

    def bar(self, worker: int, players: Iterable[int]) -> None:
        """Their games go to other workers. These take the place of any barred before."""
        self._loads[worker].barred = set(players)

    def leave(self, worker: int, unfinished: Iterable[GameRequest]) -> None:
        """Its games go to others as they are, with their rounds and seeds."""
        orphans = [self.in_play.pop(order.ticket) for order in unfinished]
        for fixture in orphans:
            self._orphans.setdefault(fixture.pair, []).append(fixture)
        self._set_aside([fixture.pair for fixture in orphans] + self._loads.pop(worker).claimed)
        self._room.workers = len(self._loads)

    def assign(self) -> Iterator[ScheduledGame]:
        """Games to start now, for each worker that has room."""
        if not ((plan := self.plan) and self._loads):
            return
        tables = sum(load.capacity.tables for load in self._loads.values())
        share = min(1, self.games_left() / tables)
        yield from self._assign_passed_on()
        yield from self._assign_engine_games(plan, share)
        yield from self._assign_other_games(plan, share)
        yield from self._assign_engine_games(plan, share)  # Planning may have added some.
        yield from self._assign_passed_on()

    def settle(self, result: GameResult) -> ScheduledGame:
        """Take a game out of play. The round of a void one is played again, with another seed."""
        fixture = self.in_play.pop(result.ticket)
        self._weigh(fixture, -1)
        if result.winner is None:
            self._drop_plan()
            self._ledger.void(fixture.pair, fixture.round, is_in_doubt=result.at_fault is None)
            return fixture
        if not self.lineup.has(fixture.pair):
            self._drop_plan()
        plan = self.plan if self.lineup.has(fixture.pair) else None  # Made while it is in play.
        start = Start.of(len(fixture.order.opening), fixture.order.varied_moves)
        game = Played(*fixture.pair, fixture.round, result.winner, result.fingerprint, start)
        self._ledger.end(game, result.seconds)
        if plan:
            plan.record(game)
        return fixture

    def has_engine(self, pair: Pair) -> bool:
        return self.participants[pair[0]].is_engine or self.participants[pair[1]].is_engine

    def _drop_plan(self) -> None:
        self._plan = None
        for load in self._loads.values():
            load.claimed, load.is_stuck = [], False
        self._spare.clear()
        self._passed_on.clear()
        self._spare_engine_games.clear()
        self._set_aside([pair for pair, orphans in self._orphans.items() for _ in orphans])

    def _set_aside(self, games: list[Pair]) -> None:
        self._spare_engine_games += filter(self.has_engine, games)
        others, length = list(filterfalse(self.has_engine, games)), self._room.capacity.tables
        self._spare += (others[start : start + length] for start in range(0, len(others), length))

    def _assign_engine_games(self, plan: Scheduler, share: float) -> Iterator[ScheduledGame]:
        spare = self._spare_engine_games
        for _ in range(self._room.engine_games):  # One to each in turn, as there may be few.
            for worker, load in self._loads.items():
                if load.engine_games < self._room.engine_games and self._may_draw(load, share):
                    if not (pair := spare.popleft() if spare else plan.engine_game()):
                        return
                    yield from self._offer(pair, worker)

    def _assign_other_games(self, plan: Scheduler, share: float) -> Iterator[ScheduledGame]:
        """Each to whoever has fewest, as a plan that awaits results may not fill every worker."""
        queue = sorted((load.games, worker) for worker, load in self._loads.items())
        sources = [self._spare_stretch, plan.stretch, self._share_of_the_busiest]
        while queue:
            _, worker = heapq.heappop(queue)
            load = self._loads[worker]
            if not (self._may_draw(load, share) and load.wants_more()):
                continue
            while sources and not load.claimed:
                load.claimed = sources[0]()
                if not load.claimed:  # Asking again costs time, and gives no more.
                    del sources[0]
            if load.claimed and (pair := self._best_for(load)):
                yield from self._offer(pair, worker)
                heapq.heappush(queue, (load.games, worker))

    def _may_draw(self, load: _Load, share: float) -> bool:
        """One that passes games on must not drain the whole plan into that queue."""
        is_ahead = load.barred and len(self._passed_on) >= self._room.capacity.tables
        return load.has_room(share) and not is_ahead

    def _offer(self, pair: Pair, worker: int) -> Iterator[ScheduledGame]:
        if self._loads[worker].barred.isdisjoint(pair):
            yield self._book(pair, worker)
        else:
            self._passed_on.append(pair)

    def _assign_passed_on(self) -> Iterator[ScheduledGame]:
        games, self._passed_on = self._passed_on, []
        for pair in games:
            able = [(load.games, w) for w, load in self._loads.items() if self._takes(load, pair)]
            if able:
                yield self._book(pair, min(able)[1])
            else:
                self._passed_on.append(pair)

    def _takes(self, load: _Load, pair: Pair) -> bool:
        if not (load.barred.isdisjoint(pair) and load.has_room(1)):
            return False
        if self.has_engine(pair):
            return load.engine_games < self._room.engine_games
        networks = load.networks.keys() | self._networks_of(pair)
        return load.games == load.engine_games or self._fits(networks)

    def _networks_of(self, pair: Pair) -> set[str]:
        return {network for player in pair if (network := self.participants[player].network)}

    def _best_for(self, load: _Load) -> Pair | None:
        """The first game that needs no more networks; else the first, if there is room for them."""
        present, participants = {None, *load.networks}, self.participants
        for index, (black, white) in enumerate(load.claimed):
            if participants[black].network in present and participants[white].network in present:
                return load.claimed.pop(index)
        wanted = load.networks.keys() | self._networks_of(load.claimed[0])
        if load.games == load.engine_games or self._fits(wanted):
            return load.claimed.pop(0)
        load.is_stuck = True
        return None

    def _spare_stretch(self) -> list[Pair]:
        return self._spare.popleft() if self._spare else []

    def _share_of_the_busiest(self) -> list[Pair]:
        busiest = max(self._loads.values(), key=lambda load: len(load.claimed))
        half = len(busiest.claimed) // 2
        stretch, busiest.claimed = busiest.claimed[half:], busiest.claimed[:half]
        busiest.is_stuck &= bool(half)
        return stretch

    def _fits(self, networks: Collection[str]) -> bool:
        nbytes = sum(self._bytes[network] for network in networks)
        return len(networks) <= self._room.networks and nbytes <= self._room.network_bytes

    def _book(self, pair: Pair, worker: int) -> ScheduledGame:
        if orphans := self._orphans.get(pair):
            fixture = replace(orphans.pop(0), worker=worker)
        else:
            fixture = self._new_fixture(pair, worker)
        self.in_play[fixture.order.ticket] = fixture
        self._weigh(fixture, +1)
        return fixture

    def _new_fixture(self, pair: Pair, worker: int) -> ScheduledGame:
        black, white = (self.participants[player] for player in pair)
        round_, voids = self._ledger.begin(pair), self._ledger.rounds[pair].voids
        identities = black.identity, white.identity
        seed = _hash(self._setup.seed, *identities, round_, voids)
        line, varied = self._opening(pair, round_, _hash(self._setup.seed, *sorted(identities)))
        players, referee = (black.player, white.player), self._setup.referee
        order = GameRequest(
            next(self._tickets), *players, seed, line + varied, len(varied), referee
        )
        return ScheduledGame(pair, round_, order, worker)

    def _opening(self, pair: Pair, round_: int, first_line: int) -> tuple[Opening, Opening]:
        """The book's moves and then any of our own. A pairing goes through all of the book.

        Players who repeat themselves would end in the same doubt again, so such a round gets
        another opening.
        """
        book, rounds = self._setup.book or [()], self._ledger.rounds[pair]
        line, doubts = book[(first_line + round_) % len(book)], rounds.doubts.count(round_)
        if doubts < 2 and not self._ledger.is_varied(pair, round_, Start.of(len(line), 0)):
            return line, ()
        varied, index = (self._after_doubts, rounds.voids) if doubts else (self._varied, round_)
        if line and (more := varied.after(line, index if doubts else index // len(book))):
            return line, more
        return (), varied.alone(index)

    def _weigh(self, fixture: ScheduledGame, change: int) -> None:
        load = self._loads[fixture.worker]
        networks = len(load.networks)
        load.games += change
        load.engine_games += change * self.has_engine(fixture.pair)
        for network in self._networks_of(fixture.pair):
            load.networks[network] += change
            if not load.networks[network]:
                del load.networks[network]
        load.is_stuck &= len(load.networks) == networks and load.games > load.engine_games


def _hash(*facts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(facts).encode()).digest()[:7])
