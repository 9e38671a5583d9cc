"""A league that plays whatever tells most for its cost."""

import math
from collections import Counter, deque

import numpy as np

from goleague.league.config import StopRule
from goleague.league.players.cost_model import seconds_a_game
from goleague.league.players.participant_list import ParticipantList
from goleague.league.scheduling.pairing_history import PairingHistory
from goleague.league.scheduling.scheduler import Concurrency, Scheduler, forecast_for, games_allowed
from goleague.league.store.repeats import Played
from goleague.ratings.adaptive import Limits, Resources, choose, games_owed
from goleague.ratings.units import Pair
from goleague.selfplay.core.game import Game

_FEWEST_NETWORKS = 8
_STRETCHES_A_PLAYER = 2  # Still to come, at the least. With fewer, some players would miss out.

# A large crew ends games faster than they can be chosen one by one, so it gets them in bulk.
_LARGE_CREW, _TURNOVER = 16, 0.5
_MOST_COPIES, _GAMES_A_COPY, _LOOKS_LEFT = 16, 8, 4


class AdaptiveScheduler(Scheduler):
    def __init__(
        self,
        lineup: ParticipantList,
        ledger: PairingHistory,
        room: Concurrency,
        stop: StopRule,
        game: Game,
    ) -> None:
        self._lineup, self._ledger, self._room = lineup, ledger, room
        self._forecast = forecast_for(lineup, ledger)
        self._allowed = games_allowed(stop, ledger)
        self._precision = stop.precision
        self._results_awaited = 0
        self._needed: float | None = None
        self._with_engines: deque[Pair] = deque()
        self._others: deque[list[Pair]] = deque()

        line = lineup.members
        numbers: dict[str | None, int] = {None: -1}
        self._guesses = [seconds_a_game(participant, game) for participant in line]
        self._networks = np.array([numbers.setdefault(e.network, len(numbers)) for e in line])
        self._engines = np.array([participant.is_engine for participant in line])
        largest = max(participant.nbytes for participant in line) + 1
        self._most_networks = max(2, min(room.networks, room.network_bytes // largest))
        self._complete_pairs()

    def games_left(self) -> int:
        return self._unplanned() + len(self._with_engines) + sum(map(len, self._others))

    def next_pairings(self) -> list[Pair]:
        while not self._others and self._plan_more():
            pass
        return self._others.popleft() if self._others else []

    def next_engine_pairing(self) -> Pair | None:
        return self._with_engines.popleft() if self._with_engines else None

    def record(self, game: Played) -> None:
        self._forecast.record(self._lineup.places(game.pair), *self._ledger.results[game.pair])
        self._results_awaited = max(0, self._results_awaited - 1)

    def _complete_pairs(self) -> None:
        """A stopped run or a void game leaves some with one game."""
        taken = self._ledger.taken()
        missing = Counter({(white, black): n for (black, white), n in taken.items()}) - taken
        games = [self._lineup.places(p) for p in missing.elements() if self._lineup.has(p)]
        games = games[: int(min(len(games), self._allowed))]
        self._forecast.expect(games)
        self._queue(games)

    def _unplanned(self) -> int:
        if self._precision is None or not self._allowed:
            return int(self._allowed)
        if self._forecast.refresh(self._turnover) or self._needed is None:
            needed = self._forecast.games_needed(self._precision)
            self._needed = needed + games_owed(self._forecast).sum()
        return int(min(self._allowed, 2 * math.ceil(self._needed / 2)))

    def _plan_more(self) -> bool:
        room, evenly = self._room, self._precision is not None
        ration = 2 * room.workers * room.engine_games - len(self._with_engines)
        if not (left := self._unplanned()) or (ration <= 0 and (~self._engines).sum() < 2):
            return False
        if self._results_awaited and self._forecast.expected.any():
            return False
        self._forecast.refresh(self._turnover)
        # Two stretches fill a worker, and two workers share the last games.
        games = min(left, 2 * math.ceil(min(room.capacity.tables, left) / 4))
        spread = _STRETCHES_A_PLAYER * games * self._forecast.size // (2 * left)
        networks = min(self._most_networks, max(_FEWEST_NETWORKS, spread))
        costs = map(self._ledger.seconds_a_game, self._lineup.ids, self._guesses)
        resources = Resources(np.fromiter(costs, float), self._networks, self._engines)
        bulk, copies = self._bulk(games, left) if self._turnover else (0, 1)
        limits = Limits(games, networks, ration, left, copies)
        chosen = choose(self._forecast, resources, limits, evenly, bulk)
        for stretch in chosen:
            self._queue(stretch)
        lull = max(self._forecast.least_news, int(self._turnover * self._in_play / 2))
        self._results_awaited = 0 if chosen else lull
        return bool(chosen)

    def _bulk(self, games: int, left: int) -> tuple[int, int]:
        """The games to choose at once, and how many workers get each stretch of them.

        A pairing's copies stay a small part of its players' games so far.
        """
        bulk = min(self._room.workers * games, left, (left + self._in_play) // _LOOKS_LEFT)
        so_far = int(self._forecast.played.mean() + self._forecast.expected.mean())
        return bulk, max(1, min(_MOST_COPIES, bulk // games, so_far // _GAMES_A_COPY))

    @property
    def _in_play(self) -> int:
        return int(self._forecast.expected.sum() / 2)

    @property
    def _turnover(self) -> float:
        """The share of the games in play that must end between two looks at the results."""
        return _TURNOVER if self._room.workers >= _LARGE_CREW else 0

    def _queue(self, games: list[Pair]) -> None:
        self._allowed -= len(games)
        self._needed = None
        others: list[Pair] = []
        for black, white in games:
            has_engine = self._engines[black] or self._engines[white]
            queue = self._with_engines if has_engine else others
            queue.append(self._lineup.ids_of((black, white)))
        if others:
            self._others.append(others)
