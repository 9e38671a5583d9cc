"""The interface of a scheduler, and what the schedulers of a league share."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Protocol, TypeAlias

import numpy as np

from goleague.league.config import StopRule
from goleague.league.players.participant_list import ParticipantList
from goleague.league.scheduling.pairing_history import PairingHistory
from goleague.league.store.repeats import CountedGame
from goleague.ratings.expected_errors import ExpectedErrors
from goleague.ratings.pair_counts import Totals
from goleague.ratings.units import Mask, Pair
from goleague.selfplay.search.capacity import Capacity

_NETWORKS_ON_GPU = 256

ErrorsFactory: TypeAlias = Callable[[Mask, Mapping[Pair, Totals]], ExpectedErrors]


@dataclass
class Concurrency:
    """How much the workers can have in play. Every field but `workers` is for one worker."""

    workers: int
    """This changes as workers come and go."""
    capacity: Capacity
    engine_games: int
    networks: int = 32
    network_bytes: int = 600 << 20


def concurrency_for(capacity: Capacity, engine_games: int) -> Concurrency:
    """Return it for workers that are yet to join. A GPU needs the games of more networks."""
    networks = _NETWORKS_ON_GPU if capacity.device_bytes else Concurrency.networks
    return Concurrency(0, capacity, engine_games, networks)


class Scheduler(Protocol):
    """Chooses the games to play, and when to stop. A pairing is Black's id and White's id.

    A scheduler is made anew after a void game, and when the participants change.
    """

    is_decided: bool = False
    """Whether the games in play no longer matter."""
    is_open_ended: bool = False
    """Whether `games_left` is only a limit, which play will probably not reach."""
    other_games: int = 0
    """How many of the league's games do not count toward this scheduler's total."""
    engine_share: float = 0.0
    """The share of the games that have an external engine, where it is known beforehand."""
    games_a_worker: float = math.inf
    """The most games that a worker should have in play, apart from those with an engine."""

    def games_left(self) -> int:
        """Return how many games are not yet given out. With a precision it is an estimate."""

    def next_pairings(self) -> list[Pair]:
        """Return games for one worker, with few networks and no engines. There may be none now."""

    def next_engine_pairing(self) -> Pair | None:
        """Return a game with an engine. These queue apart, so that they never hold up a batch."""

    def record(self, game: CountedGame) -> None:
        """Take note of a game that the history has just counted."""


def games_allowed(stop: StopRule, history: PairingHistory) -> float:
    """Return how many more games the league's total allows."""
    total = stop.stored_games
    return math.inf if total is None else max(0, total - history.taken().total())


def expected_errors(
    participants: ParticipantList,
    history: PairingHistory,
    new_errors: ErrorsFactory = ExpectedErrors,
) -> ExpectedErrors:
    """Return the league's expected errors, with players numbered as in `participants`."""
    everyone = dict.fromkeys([*participants.ids, *chain.from_iterable(history.results)])
    place = {player: index for index, player in enumerate(everyone)}
    results = {(place[b], place[w]): result for (b, w), result in history.results.items()}
    errors = new_errors(np.array(participants.is_target), results)
    errors.expect(
        list(map(participants.places, filter(participants.has, history.in_play.elements())))
    )
    return errors
