"""How many games the adaptive schedule keeps in play."""

from dataclasses import replace

import numpy as np
import pytest

from goleague.league.bench.simulation import (
    CONCURRENCY,
    Simulation,
    simulated_league,
    simulated_pool,
)
from goleague.league.scheduling.pairing_history import PairingHistory
from goleague.ratings import fit


def pool(checkpoints, compiled):
    return [
        replace(it, check=replace(it.check, is_compiled=index < compiled))
        for index, it in enumerate(simulated_pool(checkpoints))
    ]


@pytest.mark.parametrize(
    ("checkpoints", "compiled", "is_few"), [(12, 12, True), (12, 11, False), (200, 200, False)]
)
def test_few_games_are_in_play_only_in_a_small_pool_of_compiled_networks(
    checkpoints, compiled, is_few
):
    league = simulated_league(pool(checkpoints, compiled), games=4000)
    started = list(league.dispatcher(PairingHistory(()), CONCURRENCY).assign())
    assert len(started) == 48 if is_few else len(started) > 48


def test_fewer_games_in_play_give_narrower_intervals():
    truth, variances = np.linspace(0, 2200, 12), {0: [], 12: []}
    for compiled, found in variances.items():
        for seed in range(8):
            simulation = Simulation(truth, np.random.default_rng(seed))
            results = simulation.play(simulated_league(pool(12, compiled), games=400))
            found.append((fit(results).players["se_mean"] ** 2).mean())
    assert np.mean(variances[12]) < 0.85 * np.mean(variances[0])
