"""The default scheduler. `ratings/adaptive.py` has the statistics that choose its pairings."""

import math
from collections import Counter, deque

import numpy as np

from goleague.league.config import StopRule
from goleague.league.players.cost_model import seconds_a_game
from goleague.league.players.participant_list import ParticipantList
from goleague.league.scheduling.pairing_history import PairingHistory
from goleague.league.scheduling.scheduler import (
    Concurrency,
    ErrorsFactory,
    Scheduler,
    expected_errors,
    games_allowed,
)
from goleague.league.store.repeats import CountedGame
from goleague.ratings.adaptive import BlockLimits, PlayerResources, choose_blocks, games_owed
from goleague.ratings.expected_errors import ExpectedErrors
from goleague.ratings.units import Pair
from goleague.selfplay.core.game import Game

_FEWEST_NETWORKS = 8
_BLOCKS_PER_PLAYER = 2  # Blocks get enough networks that each player is in this many more of them.

# Compiled networks need no large batches. With few games in play, each is chosen from more results.
_FEWEST_COMPILED_GAMES, _COMPILED_GAMES_A_PLAYER = 24, 2

# Many workers end games faster than they can be chosen one by one, so they get them in bulk.
_MANY_WORKERS, _TURNOVER = 16, 0.5
_MOST_COPIES, _GAMES_PER_COPY = 16, 8
_FITS_LEFT = 4  # The remaining games are chosen in at least this many parts.


class AdaptiveScheduler(Scheduler):
    """Plays the games that shrink the ratings' errors most for the time that they take."""

    def __init__(
        self,
        participants: ParticipantList,
        history: PairingHistory,
        concurrency: Concurrency,
        stop: StopRule,
        game: Game,
        new_errors: ErrorsFactory = ExpectedErrors,
    ) -> None:
        self._participants, self._history, self._concurrency = participants, history, concurrency
        self._errors = expected_errors(participants, history, new_errors)
        self._allowed = games_allowed(stop, history)
        self._precision = stop.precision
        self._results_awaited = 0
        self._needed: float | None = None
        self._with_engines: deque[Pair] = deque()
        self._blocks: deque[list[Pair]] = deque()

        members = participants.members
        numbers: dict[str | None, int] = {None: -1}
        self._estimated_seconds = [seconds_a_game(participant, game) for participant in members]
        self._networks = np.array([numbers.setdefault(p.network, len(numbers)) for p in members])
        self._engines = np.array([participant.is_engine for participant in members])
        largest = max(participant.nbytes for participant in members) + 1
        fit_in_memory = concurrency.network_bytes // largest
        self._most_networks = max(2, min(concurrency.networks, fit_in_memory))
        if {bool(it.check and it.check.is_compiled) for it in members if it.network} == {True}:
            games_each = _COMPILED_GAMES_A_PLAYER * len(members) / max(1, concurrency.workers)
            self.games_a_worker = max(_FEWEST_COMPILED_GAMES, games_each)
        self._complete_pairs()

    def games_left(self) -> int:
        return self._games_to_choose() + len(self._with_engines) + sum(map(len, self._blocks))

    def next_pairings(self) -> list[Pair]:
        while not self._blocks and self._choose_more():
            pass
        return self._blocks.popleft() if self._blocks else []

    def next_engine_pairing(self) -> Pair | None:
        return self._with_engines.popleft() if self._with_engines else None

    def record(self, game: CountedGame) -> None:
        self._errors.record(self._participants.places(game.pair), self._history.results[game.pair])
        self._results_awaited = max(0, self._results_awaited - 1)

    def _complete_pairs(self) -> None:
        """Queue the missing game of each pair that a stopped run or a void game cut short."""
        taken = self._history.taken()
        missing = Counter({(white, black): n for (black, white), n in taken.items()}) - taken
        games = [
            self._participants.places(p) for p in missing.elements() if self._participants.has(p)
        ]
        games = games[: int(min(len(games), self._allowed))]
        self._errors.expect(games)
        self._queue(games)

    def _games_to_choose(self) -> int:
        """Return how many games are still to be chosen. This is the stopping rule."""
        if self._precision is None or not self._allowed:
            return int(self._allowed)
        if self._errors.refresh(self._turnover) or self._needed is None:
            needed = self._errors.games_needed(self._precision)
            self._needed = needed + games_owed(self._errors).sum()
        return int(min(self._allowed, 2 * math.ceil(self._needed / 2)))

    def _choose_more(self) -> bool:
        """Queue more games, and return whether any are worth playing now."""
        concurrency, worst_first = self._concurrency, self._precision is not None
        engine_games = 2 * concurrency.workers * concurrency.engine_games - len(self._with_engines)
        if not (left := self._games_to_choose()) or (
            engine_games <= 0 and (~self._engines).sum() < 2
        ):
            return False
        if self._results_awaited and self._errors.expected.any():
            return False
        self._errors.refresh(self._turnover)
        # A block has half as many games as a worker holds, or near the end half of those left.
        games = min(
            left, 2 * math.ceil(min(concurrency.capacity.games, self.games_a_worker, left) / 4)
        )
        spread = _BLOCKS_PER_PLAYER * games * self._errors.size // (2 * left)
        networks = min(self._most_networks, max(_FEWEST_NETWORKS, spread))
        costs = map(self._history.seconds_a_game, self._participants.ids, self._estimated_seconds)
        resources = PlayerResources(np.fromiter(costs, float), self._networks, self._engines)
        bulk, copies = self._bulk(games, left) if self._turnover else (0, 1)
        limits = BlockLimits(games, networks, engine_games, left, copies)
        chosen = choose_blocks(self._errors, resources, limits, worst_first, bulk)
        for block in chosen:
            self._queue(block)
        results_to_await = max(
            self._errors.fewest_new_results, int(self._turnover * self._in_play / 2)
        )
        self._results_awaited = 0 if chosen else results_to_await
        return bool(chosen)

    def _bulk(self, games: int, left: int) -> tuple[int, int]:
        """Return how many games to choose at once, and how many workers get each block of them.

        A pairing's copies stay a small part of its players' games so far.
        """
        bulk = min(self._concurrency.workers * games, left, (left + self._in_play) // _FITS_LEFT)
        so_far = int(self._errors.played.mean() + self._errors.expected.mean())
        return bulk, max(1, min(_MOST_COPIES, bulk // games, so_far // _GAMES_PER_COPY))

    @property
    def _in_play(self) -> int:
        return int(self._errors.expected.sum() / 2)

    @property
    def _turnover(self) -> float:
        """The share of the games in play that must end between two fits."""
        return _TURNOVER if self._concurrency.workers >= _MANY_WORKERS else 0

    def _queue(self, games: list[Pair]) -> None:
        self._allowed -= len(games)
        self._needed = None
        others: list[Pair] = []
        for black, white in games:
            has_engine = self._engines[black] or self._engines[white]
            queue = self._with_engines if has_engine else others
            queue.append(self._participants.ids_of((black, white)))
        if others:
            self._blocks.append(others)
