"""Simulated leagues: the real scheduler and dispatcher, with random results in place of games."""

import heapq
from collections.abc import Callable, Sequence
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
from goleague.league.scheduling.scheduler_factory import league_scheduler
from goleague.ratings.units import ELO, Floats
from goleague.selfplay.arena.requests import GameResult
from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.core.colours import Winner
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.players.specs import NetworkPlayer, PlayerCheck, Weights
from goleague.selfplay.search.capacity import plan_capacity
from goleague.selfplay.search.params import SearchParams

CONCURRENCY = Concurrency(
    workers=2, capacity=plan_capacity(Go(9, 7), visits=32, on_gpu=False), engine_games=4
)
_MOVES, _MOVE_STATS = np.zeros(0, np.uint16), np.zeros(0, np.void)
_fingerprints = count()


def training_curve(rng: np.random.Generator, checkpoints: int = 40, rise: float = 3000) -> Floats:
    """Return true ratings that rise by `rise` Elo and level off, with noise of 30 Elo."""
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
    book: Sequence[BookLine] = ()
    new_scheduler: SchedulerFactory | None = None
    """Replaces the scheduler that `schedule` names."""

    def dispatcher(self, history: PairingHistory, concurrency: Concurrency) -> LeagueDispatcher:
        setup = GameSetup(Go(9, 7), self.seed, self.book)
        new_scheduler = self.new_scheduler or league_scheduler(self.schedule, self.stop, setup.game)
        participants = ParticipantList(self.members, self.ids)
        return LeagueDispatcher(participants, history, concurrency, new_scheduler, setup, count())


def simulated_league(
    members: list[Participant],
    games: int | None = None,
    precision: float | None = None,
    schedule: str = "adaptive",
) -> SimulatedLeague:
    return SimulatedLeague(members, list(range(len(members))), StopRule(games, precision), schedule)


def simulated_result(
    game_id: int, winner: Winner | None, seconds: Sequence[float], fingerprint: int | None = None
) -> GameResult:
    """Return a result that by default repeats no other. Without a winner, the game is in doubt."""
    game = _MOVES, next(_fingerprints) if fingerprint is None else fingerprint, _MOVE_STATS
    ending = "passes" if winner else "void"
    return GameResult(game_id, winner, ending, None, *game, (seconds[0], seconds[1]), (None, None))


@dataclass
class Simulation:
    """Plays players whose true `elo` is known, with Black ahead by `advantage` Elo.

    Workers are kept as full as in a real run, so results come late and out of order.
    """

    elo: Floats
    rng: np.random.Generator
    costs: Floats | None = None
    advantage: float = 0.0
    draw_chance: Callable[[float, float], float] = lambda expected_score, mean_elo: 0.0
    """The chance of a draw, given Black's expected score and the two players' mean Elo."""
    history: PairingHistory = field(default_factory=lambda: PairingHistory(()))

    def play(self, league: SimulatedLeague, concurrency: Concurrency = CONCURRENCY) -> pl.DataFrame:
        """Play until the league stops, and return all results so far."""
        dispatcher, now = league.dispatcher(self.history, concurrency), 0.0
        costs = np.ones(len(self.elo)) if self.costs is None else self.costs
        ending: list[tuple[float, int]] = []
        while True:
            for game in dispatcher.assign():
                length = costs[list(game.pair)].sum() * self.rng.lognormal(0, 0.25)
                heapq.heappush(ending, (now + length, game.request.id))
            if not ending:
                break
            now, game_id = heapq.heappop(ending)
            black, white = dispatcher.in_play[game_id].pair
            winner = self._winner(self.elo[black], self.elo[white])
            dispatcher.finish(simulated_result(game_id, winner, (costs[black], costs[white])))
        return results_frame(self.history)

    def _winner(self, black: float, white: float) -> Winner:
        """Sample a result. Draws come equally from wins and losses, to keep the expected score."""
        expected = special.expit((black - white + self.advantage) / ELO)
        distance = self.rng.random() - expected
        if abs(distance) < self.draw_chance(expected, (black + white) / 2) / 2:
            return "draw"
        return "B" if distance < 0 else "W"


def results_frame(history: PairingHistory) -> pl.DataFrame:
    """Return the results as `fit` takes them, with each player's id as its name."""
    rows = [(str(b), str(w), p / n, n, d) for (b, w), (n, p, d) in history.results.items()]
    return pl.DataFrame(rows, ["black", "white", "score", "games", "draws"], orient="row")
