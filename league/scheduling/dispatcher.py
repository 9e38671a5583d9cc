"""Decides which worker plays which game, and when."""

import heapq
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse

from goleague.league.scheduling.scheduler import Concurrency
from goleague.ratings.units import Pair
from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.players.specs import EnginePlayer, NetworkPlayer, Player
from goleague.selfplay.search.capacity import Capacity

UNASSIGNED = -1


@dataclass(frozen=True)
class ScheduledGame:
    """A game that is queued or in play."""

    pair: Pair
    """Black's id and White's."""
    round: int
    request: GameRequest
    worker: int = UNASSIGNED


@dataclass
class WorkerLoad:
    """What one worker has in play, and what it is to play next."""

    capacity: Capacity
    reserved: list[Pair] = field(default_factory=list)
    """The games that it will play next, unless an idle worker takes some."""
    games: int = 0
    engine_games: int = 0
    networks: Counter[str] = field(default_factory=Counter)
    """How many games in play use each network."""
    is_out_of_memory: bool = False
    """True while its memory has no room for the networks of its next game."""
    barred: set[int] = field(default_factory=set)
    """The players that fail on its node."""

    def has_room(self, share: float = 1) -> bool:
        """Return whether less than that share of its slots is in use."""
        return self.games < share * self.capacity.games


class Dispatcher:
    """Shares games among workers, so that each runs few networks and so has full batches.

    Games come from a queue, which `enqueue` fills. A subclass may supply more when the queue is
    empty, as pairs of ids that become games only when a worker has room for them.
    """

    def __init__(self, concurrency: Concurrency) -> None:
        self.in_play: dict[int, ScheduledGame] = {}
        """By the request's id."""
        self._concurrency = replace(concurrency)
        self._loads = {w: WorkerLoad(concurrency.capacity) for w in range(concurrency.workers)}
        self._engines: set[int] = set()
        self._network_of: dict[int, str | None] = {}
        self._network_bytes: dict[str | None, int] = {}
        self._queued: dict[Pair, deque[ScheduledGame]] = {}
        """Whenever a pair is due to play, its first queued game is the one that starts."""
        self._blocks: deque[list[Pair]] = deque()
        """Games without an engine that no worker has reserved. A worker reserves a block."""
        self._engine_queue: deque[Pair] = deque()
        self._deferred: list[Pair] = []
        """Games that came to a worker on which one of their players is barred."""

    @property
    def workers(self) -> Collection[int]:
        return self._loads.keys()

    def games_left(self) -> int:
        """Return how many games have not ended, including those in play."""
        reserved = sum(len(load.reserved) for load in self._loads.values())
        waiting = sum(map(len, self._blocks)) + len(self._engine_queue) + len(self._deferred)
        return reserved + waiting + len(self.in_play)

    def has_engine(self, pair: Pair) -> bool:
        return not self._engines.isdisjoint(pair)

    def add_player(self, player_id: int, player: Player, nbytes: int = 0) -> None:
        """Say whom an id stands for, and how much memory the player's network takes."""
        network = player.weights.sha256 if isinstance(player, NetworkPlayer) else None
        self._network_of[player_id], self._network_bytes[network] = network, nbytes
        if isinstance(player, EnginePlayer):
            self._engines.add(player_id)

    def enqueue(self, games: Sequence[ScheduledGame], block_length: int | None = None) -> None:
        """Queue games, in blocks that each go to one worker. By default a block fills a worker."""
        for game in games:
            self._queued.setdefault(game.pair, deque()).append(game)
        self._queue_pairings([game.pair for game in games], block_length)

    def join(self, worker: int, capacity: Capacity) -> None:
        self._loads[worker] = WorkerLoad(capacity)
        self._concurrency.workers = len(self._loads)

    def leave(self, worker: int, unfinished: Iterable[GameRequest]) -> None:
        """Remove a worker. Its games go to others as they are, with their rounds and seeds."""
        self.enqueue([self.in_play.pop(request.id) for request in unfinished])
        self._queue_pairings(self._loads.pop(worker).reserved)
        self._concurrency.workers = len(self._loads)

    def bar(self, worker: int, players: Iterable[int]) -> None:
        """Give these players' games to other workers. They replace any players barred before."""
        self._loads[worker].barred = set(players)

    def assign(self) -> Iterator[ScheduledGame]:
        """Yield the games to start now, until no worker has room or no game is due."""
        if not self._loads:
            return
        # When the games left cannot fill every worker, each fills the same share of its slots.
        slots = sum(load.capacity.games for load in self._loads.values())
        share = min(1, self.games_left() / slots)
        yield from self._assign_deferred()
        yield from self._assign_engine_games(share)
        yield from self._assign_other_games(share)
        yield from self._assign_engine_games(share)  # Scheduling the others may have added some.
        yield from self._assign_deferred()

    def finish(self, result: GameResult) -> ScheduledGame:
        """Take a game out of play."""
        game = self.in_play.pop(result.id)
        self._count(game, -1)
        return game

    def _next_pairings(self) -> list[Pair]:
        """Return more games for one worker, when the queue is empty."""
        return []

    def _next_engine_pairing(self) -> Pair | None:
        return None

    def _next_game(self, pair: Pair) -> ScheduledGame:
        queue = self._queued[pair]
        if len(queue) == 1:
            del self._queued[pair]
        return queue.popleft()

    def _wants_more(self, load: WorkerLoad) -> bool:
        return not load.is_out_of_memory

    def _drop_pairings(self) -> None:
        """Forget the pairings that have not become games."""
        for load in self._loads.values():
            load.reserved, load.is_out_of_memory = [], False
        self._blocks.clear()
        self._engine_queue.clear()
        self._deferred.clear()
        self._queue_pairings([pair for pair, games in self._queued.items() for _ in games])

    def _queue_pairings(self, pairs: list[Pair], block_length: int | None = None) -> None:
        self._engine_queue += filter(self.has_engine, pairs)
        others = list(filterfalse(self.has_engine, pairs))
        length = block_length or self._concurrency.capacity.games
        self._blocks += (others[start : start + length] for start in range(0, len(others), length))

    def _assign_engine_games(self, share: float) -> Iterator[ScheduledGame]:
        """Give one to each worker in turn, since there may be few."""
        queue, most = self._engine_queue, self._concurrency.engine_games
        for _ in range(most):
            for worker, load in self._loads.items():
                if load.engine_games < most and self._may_take(load, share):
                    if not (pair := queue.popleft() if queue else self._next_engine_pairing()):
                        return
                    yield from self._start_or_defer(pair, worker)

    def _assign_other_games(self, share: float) -> Iterator[ScheduledGame]:
        """Give each to the worker that has fewest, since there may be too few to fill them all."""
        heap = sorted((load.games, worker) for worker, load in self._loads.items())
        sources = [self._next_block, self._next_pairings, self._steal_half]
        while heap:
            _, worker = heapq.heappop(heap)
            load = self._loads[worker]
            if not (self._may_take(load, share) and self._wants_more(load)):
                continue
            while sources and not load.reserved:
                load.reserved = sources[0]()
                if not load.reserved:  # Asking it again would cost time and give nothing.
                    del sources[0]
            if load.reserved and (pair := self._best_reserved(load)):
                yield from self._start_or_defer(pair, worker)
                heapq.heappush(heap, (load.games, worker))

    def _assign_deferred(self) -> Iterator[ScheduledGame]:
        pairs, self._deferred = self._deferred, []
        for pair in pairs:
            loads = self._loads.items()
            if able := [(load.games, w) for w, load in loads if self._can_play(load, pair)]:
                yield self._start(pair, min(able)[1])
            else:
                self._deferred.append(pair)

    def _next_block(self) -> list[Pair]:
        return self._blocks.popleft() if self._blocks else []

    def _steal_half(self) -> list[Pair]:
        """Take half of the games of the worker that has reserved most."""
        busiest = max(self._loads.values(), key=lambda load: len(load.reserved))
        half = len(busiest.reserved) // 2
        taken, busiest.reserved = busiest.reserved[half:], busiest.reserved[:half]
        busiest.is_out_of_memory &= bool(half)
        return taken

    def _best_reserved(self, load: WorkerLoad) -> Pair | None:
        """Take the first game that needs no new network, or else the first, if its networks fit."""
        present, network_of = {None, *load.networks}, self._network_of
        for index, (black, white) in enumerate(load.reserved):
            if network_of[black] in present and network_of[white] in present:
                return load.reserved.pop(index)
        if self._networks_fit(load, load.reserved[0]):
            return load.reserved.pop(0)
        load.is_out_of_memory = True
        return None

    def _may_take(self, load: WorkerLoad, share: float) -> bool:
        """Return whether the worker may take another game.

        A worker defers the games of its barred players. It takes no more once the deferred games
        would fill a worker, since it might otherwise defer every game that is left.
        """
        is_ahead = load.barred and len(self._deferred) >= self._concurrency.capacity.games
        return load.has_room(share) and not is_ahead

    def _can_play(self, load: WorkerLoad, pair: Pair) -> bool:
        if not (load.barred.isdisjoint(pair) and load.has_room()):
            return False
        if self.has_engine(pair):
            return load.engine_games < self._concurrency.engine_games
        return self._networks_fit(load, pair)

    def _networks_fit(self, load: WorkerLoad, pair: Pair) -> bool:
        """A worker that has only engine games in play takes any pair, however large."""
        if load.games == load.engine_games:
            return True
        networks, limits = load.networks.keys() | self._networks_of(pair), self._concurrency
        nbytes = sum(self._network_bytes[network] for network in networks)
        return len(networks) <= limits.networks and nbytes <= limits.network_bytes

    def _networks_of(self, pair: Pair) -> set[str]:
        return {network for player in pair if (network := self._network_of[player])}

    def _start_or_defer(self, pair: Pair, worker: int) -> Iterator[ScheduledGame]:
        if self._loads[worker].barred.isdisjoint(pair):
            yield self._start(pair, worker)
        else:
            self._deferred.append(pair)

    def _start(self, pair: Pair, worker: int) -> ScheduledGame:
        due = self._next_game(pair)
        game = self.in_play[due.request.id] = ScheduledGame(pair, due.round, due.request, worker)
        self._count(game, +1)
        return game

    def _count(self, game: ScheduledGame, change: int) -> None:
        load = self._loads[game.worker]
        networks = len(load.networks)
        load.games += change
        load.engine_games += change * self.has_engine(game.pair)
        for network in self._networks_of(game.pair):
            load.networks[network] += change
            if not load.networks[network]:
                del load.networks[network]
        load.is_out_of_memory &= len(load.networks) == networks and load.games > load.engine_games
