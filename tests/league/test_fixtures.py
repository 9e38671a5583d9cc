"""How games are shared among workers, with no games really played."""

import random
from collections import Counter
from pathlib import Path

from goleague.league.budget import TARGET_SECONDS, Budget
from goleague.league.fixtures import Fixtures
from goleague.league.lineup import Lineup, pairings
from goleague.league.pool import Checkpoint
from goleague.league.roster import Entrant
from goleague.league.training_time import TrainingTime
from goleague.selfplay.capacity import Capacity
from goleague.selfplay.go.rules import Rules
from goleague.selfplay.players.kinds import EnginePlayer, NetworkPlayer, Rehearsal, Weights
from goleague.selfplay.search.settings import Search


def line(checkpoints, nbytes=1000, seconds=0.001):
    engine = EnginePlayer(("engine",), "engine", 1)
    entrants = [Entrant("engine", engine, None, Rehearsal(engine, 0))]
    for name in map(str, range(checkpoints)):
        player = NetworkPlayer(Weights(Path(name), name), Search())
        checkpoint = Checkpoint(name, "", player.weights, TrainingTime("name", 0))
        entrants.append(Entrant(name, player, checkpoint, Rehearsal(player, seconds, "", nbytes)))
    return entrants


def fixtures(entrants, games, played=(), workers=2):
    lineup = Lineup(Rules(9, 7), entrants, list(range(len(entrants))), "offset", games, seed=0)
    return Fixtures(lineup, played, games, Capacity(256, 32, 8), workers, engine_games=2)


def networks_of(worker, queue):
    return {p for f in queue.in_play.values() if f.worker == worker for p in f.pair if p}


def test_a_working_set_moves_through_a_large_pool_while_engine_games_wait():
    queue, rng, finished, fullness = fixtures(line(200), 6000), random.Random(0), 0, []
    while list(queue.assign()) is not None and (
        quick := [ticket for ticket, f in queue.in_play.items() if 0 not in f.pair]
    ):
        assert len(queue.in_play) - len(quick) == 4
        assert len(networks_of(0, queue)) <= 32
        fullness.append(len(quick) / (len(networks_of(0, queue)) + len(networks_of(1, queue))))
        for ticket in quick[:4] + rng.sample(quick[4:], min(4, len(quick[4:]))):
            finished += queue.settle(ticket, void=False) is not None
    assert finished > 5900
    assert sum(fullness) / len(fullness) > 6  # Games for each loaded network.


def test_huge_networks_are_loaded_only_a_few_at_a_time():
    queue = fixtures(line(20, nbytes=280 << 20)[1:], 400, workers=1)
    assert len({place for fixture in queue.assign() for place in fixture.pair}) == 2


def test_a_short_league_is_split_evenly():
    assert Counter(f.worker for f in fixtures(line(2)[1:], 20).assign()) == {0: 10, 1: 10}


def test_gaps_are_filled_first_and_a_void_game_returns_with_another_seed():
    played = [(0, 1, 0), (0, 1, 2), (1, 0, 0), (1, 0, 1), (1, 0, 2)]
    queue = fixtures(line(1), 1, played)
    (first,) = queue.assign()
    queue.settle(first.order.ticket, void=True)
    (second,) = queue.assign()
    assert (first.pair, first.round) == (second.pair, second.round) == ((0, 1), 1)
    assert first.order.seed != second.order.seed


def test_a_slower_machine_gets_fewer_visits_and_then_fewer_games():
    choices = []
    for seconds in (1e-5, 1e-3, 1.0):
        entrants = line(5, seconds=seconds)
        budget = Budget(entrants, pairings(entrants, "round-robin"), size=9, workers=2)
        visits = budget.visits_for(120)
        choices.append((visits, budget.games_for(visits)))
        assert seconds == 1 or 120 * budget.seconds_a_game(visits) <= TARGET_SECONDS
    assert choices == [(400, 120), (64, 120), (8, 24)]
