"""Draws lower the variance of a score, and the intervals, the scheduler and the stop follow."""

import math

import numpy as np
import polars as pl
import pytest
from scipy import special, stats

from goleague.league.bench.draws import DrawScenario, bayeselo, davidson
from goleague.league.bench.simulation import Simulation, simulated_league, simulated_pool
from goleague.league.scheduling.pairing_history import PairingHistory
from goleague.league.store.repeats import CountedGame
from goleague.ratings import fit
from goleague.ratings.adaptive import BlockLimits, PlayerResources, choose_blocks
from goleague.ratings.estimate import Covariance
from goleague.ratings.expected_errors import ExpectedErrors
from goleague.ratings.information import Information, InformationLayout
from goleague.ratings.pair_counts import PairCounts, Totals
from goleague.ratings.units import ELO, Z95
from support.fakes import column, rated, series
from support.records import command_json


def results(black, white, wins, draws, losses):
    games = np.add(wins, draws) + losses
    columns = {"black": black, "white": white, "games": games, "draws": draws}
    return pl.DataFrame(columns | {"score": (wins + np.divide(draws, 2)) / games})


def gap(wins, draws, losses):
    """The row of a player with these results against the reference."""
    return fit(results([1], [0], [wins], [draws], [losses]), players="01").players.row(
        1, named=True
    )


def sampled_errors(elo, games, draw_chance, repetitions):
    """Each player's error against the first, and its standard error. White is 35 Elo ahead."""
    rng, names = np.random.default_rng(0), list(map(str, range(len(elo))))
    black, white = np.nonzero(np.isin(abs(np.subtract.outer(*[range(len(elo))] * 2)), (1, 2, 4)))
    scores = special.expit((elo[black] - elo[white] - 35) / ELO)
    draws = np.array(list(map(draw_chance, scores, black + white)))
    chances = np.c_[scores - draws / 2, draws, 1 - scores - draws / 2]
    fits = [
        fit(results(black, white, *rng.multinomial(games, chances).T), players=names)
        for _ in range(repetitions)
    ]
    ratings, errors = (np.array([it.players[c][1:] for it in fits]) for c in ("elo", "se"))
    return ratings - elo[1:], errors, pl.concat(it.groups for it in fits)


@pytest.mark.parametrize(
    "draw_chance",
    [
        pytest.param(lambda score, _: davidson(0.3, score), id="Davidson at 30%"),
        pytest.param(lambda score, _: davidson(0.7, score), id="Davidson at 70%"),
        pytest.param(lambda score, _: bayeselo(0.7, score), id="BayesElo at 70%"),
        pytest.param(lambda score, level: davidson(level / 22, score), id="rising with strength"),
    ],
)
def test_intervals_cover_the_truth_95_times_in_100(draw_chance):
    errors, se, groups = sampled_errors(np.linspace(0, 450, 10), 10, draw_chance, 300)
    assert 0.93 <= np.mean(abs(errors) <= Z95 * se) <= 0.97
    assert groups["black_advantage"].mean() == pytest.approx(-35, abs=3)
    spread = groups["black_advantage"].std()
    assert groups["black_advantage_se"].mean() == pytest.approx(spread, rel=0.12)


def test_firths_penalty_does_not_flatten_a_long_run_with_draws():
    errors, *_ = sampled_errors(np.linspace(0, 2000, 30), 4, lambda p, _: bayeselo(0.7, p), 100)
    assert abs(errors[:, -1].mean()) < 35


@pytest.mark.parametrize("counts", [(150, 700, 150), (400, 500, 100), (850, 140, 10)])
def test_a_long_match_has_the_elo_of_its_score_and_the_error_of_its_variance(counts):
    scores = np.repeat([1, 0.5, 0], counts)
    mean, player = scores.mean(), gap(*counts)
    assert player["elo"] == pytest.approx(ELO * special.logit(mean), abs=1)
    assert player["se"] == pytest.approx(ELO * stats.sem(scores) / (mean * (1 - mean)), rel=0.01)


@pytest.mark.parametrize("games", [2, 6, 20, 100, 10_000])
def test_nothing_but_draws_gives_at_least_the_exact_interval(games):
    most_wins = 1 - 0.05 ** (1 / games)
    assert gap(0, games, 0)["high"] >= ELO * special.logit(0.5 + most_wins / 2) > 0


def test_one_draw_says_next_to_nothing():
    assert gap(0, 1, 0)["high"] > 600


def test_players_who_never_draw_keep_their_errors_among_others_who_do():
    table = results([0, 1, 2], [1, 2, 3], [200, 200, 20], [0, 0, 360], [200, 200, 20])
    with_draws, without = fit(table).players["se"], fit(table.drop("draws")).players["se"]
    assert with_draws[1] == pytest.approx(without[1], rel=0.01)
    assert with_draws[3] < 0.9 * without[3]


def test_only_a_single_game_with_half_a_point_is_taken_for_a_draw():
    games = pl.DataFrame({"black": "a", "white": "b", "score": [1.0, 0.0] * 5 + [0.5] * 30})
    summed = pl.DataFrame({"black": "a", "white": "b", "score": [0.5], "games": 40})
    assert fit(games).players.equals(fit(summed.with_columns(draws=30)).players)
    coin = 2 * ELO / math.sqrt(40)
    assert fit(games).players["se"][1] == pytest.approx(coin / 2)
    for table in (summed, games.with_columns(score=pl.Series([0.4, 0.6] * 20))):
        assert fit(table).players["se"][1] == pytest.approx(coin)


def test_any_small_league_with_draws_gets_finite_errors_above_zero():
    rng = np.random.default_rng(2)
    for _ in range(150):
        pairs = np.array([rng.choice(6, 2, replace=False) for _ in range(rng.integers(1, 12))])
        counts = rng.choice([0, 0, 1, 1000], (3, len(pairs)))
        counts[1] += counts.sum(axis=0) == 0
        players = fit(results(*pairs.T, *counts)).players
        assert (players["se_mean"].is_finite() & (players["se_mean"] > 0)).all(ignore_nulls=False)
        assert players["se"].is_finite().all(ignore_nulls=False)


def test_the_covariance_of_a_banded_chain_is_the_sandwich():
    rng, players = np.random.default_rng(0), 250
    black, white = np.nonzero(np.isin(abs(np.subtract.outer(*[range(players)] * 2)), (1, 3)))
    weights, dispersions = rng.uniform(0.1, 1, (2, len(black)))
    counts = PairCounts(players, black, white, weights, weights, weights)
    information = Information(InformationLayout(counts, np.arange(1, players + 1)), weights)
    rows = np.eye(players + 1)
    design = (rows[black] - rows[white] + rows[-1])[:, 1:]
    inverse = np.linalg.inv(design.T * weights @ design)
    sandwich = inverse @ (design.T * weights * dispersions @ design) @ inverse
    covariance = Covariance(information, dispersions)
    assert covariance.variances[1:] == pytest.approx(sandwich.diagonal(), rel=1e-3)
    assert covariance.times(rows[7])[1:-1] == pytest.approx(sandwich[6, :-1], rel=1e-3)


def test_a_cycle_is_found_by_its_wins_and_losses_however_many_games_are_drawn():
    pairs = ("xy", "yz", "zx")
    draws = [(a, b, "draw") for a, b in pairs] * 200
    standings = rated([row for a, b in pairs for row in series(a, b, 18, 2)] + draws)
    assert standings.cycles == (("x", "y", "z"),)


def test_a_regression_is_found_that_a_coins_variance_would_hide():
    rows = series("step1", "step2", 25, 5) + series("step2", "step3", 15, 15)
    draws = [("step1", "step2"), ("step2", "step1"), ("step2", "step3"), ("step3", "step2")] * 100
    standings = rated(rows + [(*pair, "draw") for pair in draws])
    assert "step2" in standings.regressions["name"]
    assert column(standings, "elo")["step2"] == pytest.approx(-30, abs=1)


def test_a_repeated_draw_counts_once():
    played = [CountedGame(0, 1, round_, "draw", fingerprint=7) for round_ in range(30)]
    assert PairingHistory(played).results == {(0, 1): Totals(games=1, points=0.5, draws=1)}


def test_the_scheduler_prefers_the_opponent_whose_games_vary_least():
    def next_opponents(drawing):
        pairs = [(a, b) for a in range(5) for b in range(5) if a != b]
        totals = {p: Totals(400, 200, 320 * (set(p) <= drawing)) for p in pairs if 0 not in p}
        totals |= {p: Totals(10, 5, 8 * (set(p) <= drawing)) for p in pairs if 0 in p}
        errors = ExpectedErrors(np.ones(5, bool), totals)
        errors.refresh()
        resources = PlayerResources(np.ones(5), np.full(5, -1), np.zeros(5, bool))
        (block,) = choose_blocks(errors, resources, BlockLimits(2, 8, 0), worst_first=False)
        return set(block[0]) - {0}

    assert next_opponents({0, 1, 2}) <= {1, 2}
    assert next_opponents({0, 3, 4}) <= {3, 4}


def test_70_percent_draws_reach_a_precision_in_under_half_the_games():
    def games(rate):
        scenario = DrawScenario(davidson, rate, rate, rise=100, checkpoints=12)
        return sum(scenario.score(seed)["games"] for seed in range(3))

    assert games(0.7) < games(0) / 2


@pytest.mark.parametrize("schedule", ["adaptive", "round-robin"])
@pytest.mark.parametrize("rate", [0.7, 1])
def test_a_run_with_draws_stops_at_the_printed_precision(schedule, rate):
    simulation = Simulation(np.zeros(3), np.random.default_rng(0), draw_chance=lambda *_: rate)
    league = simulated_league(simulated_pool(3), None, 25, schedule)
    played = simulation.play(league)
    assert 0 < Z95 * fit(played).players["se_mean"].max() <= 25
    assert played["games"].sum() >= 30
    assert simulation.play(league).equals(played)


@pytest.mark.parametrize("model", [davidson, bayeselo])
@pytest.mark.parametrize("score", [0.5, 0.7, 0.99])
def test_the_simulated_draws_follow_their_models(model, score):
    def constant(score):
        draw = model(0.7, score)
        product = (score - draw / 2) * (1 - score - draw / 2)
        return draw / (math.sqrt(product) if model is davidson else product)

    assert model(0.7, 0.5) == pytest.approx(0.7)
    assert constant(score) == pytest.approx(constant(0.6))


def test_the_benchmark_reports_the_games_and_the_draws_of_its_leagues(monkeypatch):
    scenario = DrawScenario(davidson, 0.7, 0.7, rise=100, checkpoints=4)
    monkeypatch.setattr("goleague.league.bench.draws._SCENARIOS", {"small": scenario})
    (case,) = command_json("bench", "draws", "--repetitions", 2)["cases"]
    leagues = pl.DataFrame([scenario.score(seed) for seed in range(2)])
    assert case["details"]["games"] == leagues["games"].mean()
    assert case["ours"] == pytest.approx(1 - leagues["coverage"].mean())
    assert 0.5 < case["details"]["share_drawn"] < 0.85
