"""Leagues of imaginary players: the real scheduler and the real fit, with dice for games."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl
from scipy import special

from goleague.league.config import StopRule
from goleague.league.players.participant import Participant
from goleague.league.players.participant_list import ParticipantList
from goleague.league.players.pool import Checkpoint
from goleague.league.players.training_time import TrainingTime
from goleague.league.scheduling.league_dispatcher import (
    GameSetup,
    LeagueDispatcher,
    SchedulerFactory,
)
from goleague.league.scheduling.pairing_history import PairingHistory
from goleague.league.scheduling.scheduler import Concurrency
from goleague.league.tournament.schedules import league_scheduler
from goleague.ratings.units import ELO, Floats
from goleague.selfplay.arena.requests import Ending, GameResult
from goleague.selfplay.core.colours import Winner
from goleague.selfplay.core.game import Opening
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.players.specs import NetworkPlayer, PlayerCheck, Weights
from goleague.selfplay.search.capacity import plan_capacity
from goleague.selfplay.search.params import SearchParams

CONCURRENCY = Concurrency(
    workers=2, capacity=plan_capacity(9, visits=32, on_gpu=False), engine_games=4
)
_MOVES, _NOTES = np.zeros(0, np.uint16), np.zeros(0, np.void)
_fingerprints = count()


def training_curve(rng: np.random.Generator, checkpoints: int = 40, rise: float = 3000) -> Floats:
    """True Elo: a climb that levels off, and noise of 30."""
    curve = 1 - np.exp(-3 * np.linspace(0, 1, checkpoints))
    elo: Floats = rise * curve / curve[-1] + rng.normal(0, 30, checkpoints)
    return elo


def simulated_pool(checkpoints: int, nbytes: int = 0, seconds: float = 0.001) -> list[Participant]:
    participants = []
    for name in map(str, range(checkpoints)):
        player = NetworkPlayer(Weights(Path(name), name), SearchParams(visits=32))
        checkpoint = Checkpoint(name, "", player.weights, TrainingTime("name", 0))
        participants.append(
            Participant(name, player, checkpoint, PlayerCheck(player, seconds, "", nbytes))
        )
    return participants


@dataclass(frozen=True)
class SimulatedLeague:
    """Who plays in a simulation, on which schedule and until when."""

    members: list[Participant]
    ids: list[int]
    stop: StopRule
    schedule: str
    seed: int = 0
    book: Sequence[Opening] = ()

    def dispatcher(
        self, history: PairingHistory, room: Concurrency, planner: SchedulerFactory | None = None
    ) -> LeagueDispatcher:
        setup = GameSetup(Go(9, 7), self.seed, self.book)
        planner = planner or league_scheduler(self.schedule, self.stop, setup.game)
        return LeagueDispatcher(
            ParticipantList(self.members, self.ids), history, room, planner, setup
        )


def simulated_participants(
    line: list[Participant],
    games: int | None = None,
    precision: float | None = None,
    schedule: str = "adaptive",
) -> SimulatedLeague:
    return SimulatedLeague(line, list(range(len(line))), StopRule(games, precision), schedule)


def simulated_result(
    ticket: int, winner: Winner | None, seconds: Sequence[float], fingerprint: int | None = None
) -> GameResult:
    """By default it repeats no other. A game with no winner is one in doubt."""
    game = _MOVES, next(_fingerprints) if fingerprint is None else fingerprint, _NOTES
    ending: Ending = "passes" if winner else "void"
    return GameResult(ticket, winner, ending, None, *game, (seconds[0], seconds[1]), (None, None))


@dataclass
class Simulation:
    """Workers are kept as full as in a real run, so results come late and out of order."""

    elo: Floats
    rng: np.random.Generator
    costs: Floats | None = None
    advantage: float = 0.0
    ledger: PairingHistory = field(default_factory=lambda: PairingHistory(()))

    def play(self, lineup: SimulatedLeague, room: Concurrency = CONCURRENCY) -> pl.DataFrame:
        """Returns all results so far, as `fit` takes them."""
        fixtures, now = lineup.dispatcher(self.ledger, room), 0.0
        costs = np.ones(len(self.elo)) if self.costs is None else self.costs
        ending: list[tuple[float, int]] = []
        while True:
            for fixture in fixtures.assign():
                length = costs[list(fixture.pair)].sum() * self.rng.lognormal(0, 0.25)
                heapq.heappush(ending, (now + length, fixture.request.id))
            if not ending:
                break
            now, ticket = heapq.heappop(ending)
            black, white = fixtures.in_play[ticket].pair
            chance = special.expit((self.elo[black] - self.elo[white] + self.advantage) / ELO)
            winner: Winner = "B" if self.rng.random() < chance else "W"
            fixtures.finish(simulated_result(ticket, winner, (costs[black], costs[white])))
        rows = [(str(b), str(w), p / n, n) for (b, w), (n, p) in self.ledger.results.items()]
        return pl.DataFrame(rows, ["black", "white", "score", "games"], orient="row")
