"""What every plan answers, and what plans for a league share."""

import math
from dataclasses import dataclass
from itertools import chain
from typing import Protocol

import numpy as np

from goleague.league.config import StopRule
from goleague.league.players.participant_list import ParticipantList
from goleague.league.scheduling.pairing_history import PairingHistory
from goleague.league.store.repeats import Played
from goleague.ratings.expected_errors import ExpectedErrors
from goleague.ratings.units import Pair
from goleague.selfplay.search.capacity import Capacity


@dataclass
class Concurrency:
    """What the crew can have in play."""

    workers: int
    """It changes as they come and go."""
    capacity: Capacity
    engine_games: int
    networks: int = 32
    network_bytes: int = 600 << 20
    """These four are each worker's."""


class Scheduler(Protocol):
    """Games are (black, white), by id. A plan is made anew after a void game or a new line-up."""

    is_decided: bool = False
    """The games in play no longer matter."""
    is_open_ended: bool = False
    """`games_left` is only a limit, and far off."""
    other_games: int = 0
    """The league's games that are no part of this plan."""
    engine_share: float = 0.0
    """Of the games, where it is known beforehand."""

    def games_left(self) -> int:
        """Not yet given out. With a precision to reach it is an estimate."""

    def next_pairings(self) -> list[Pair]:
        """Games without engines that share few networks, for one worker. None may be due now."""

    def next_engine_pairing(self) -> Pair | None:
        """These queue apart, so that they never hold up a batch."""

    def record(self, game: Played) -> None:
        """Take in a game that the ledger has just counted."""


def games_allowed(stop: StopRule, ledger: PairingHistory) -> float:
    """What the league's total leaves."""
    total = stop.stored_games
    return math.inf if total is None else max(0, total - ledger.taken().total())


def forecast_for(lineup: ParticipantList, ledger: PairingHistory) -> ExpectedErrors:
    """It numbers the players by their places in the line-up."""
    everyone = dict.fromkeys([*lineup.ids, *chain.from_iterable(ledger.results)])
    place = {player: index for index, player in enumerate(everyone)}
    results = {(place[b], place[w]): result for (b, w), result in ledger.results.items()}
    forecast = ExpectedErrors(np.array(lineup.focus), results)
    forecast.expect([lineup.places(p) for p in ledger.in_play.elements() if lineup.has(p)])
    return forecast
