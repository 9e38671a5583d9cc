import numpy as np
import pytest
from scipy import stats

from goleague.ratings.seeds import SeedEstimate, holm

A, B = np.arange(3), np.arange(3, 7)
ELO = np.array([510.0, 620, 575, 400, 480, 330, 455])


def test_with_exact_ratings_it_is_welchs_test():
    gap = SeedEstimate.of(ELO, np.zeros((7, 7)), A, B)
    welch = stats.ttest_ind(ELO[A], ELO[B], equal_var=False)
    assert gap.p_value == pytest.approx(welch.pvalue)
    assert [gap.elo - gap.error, gap.elo + gap.error] == pytest.approx(welch.confidence_interval())


def test_an_error_that_all_runs_share_widens_a_mean_and_no_difference():
    exact, shared = np.zeros((7, 7)), np.full((7, 7), 200.0**2)
    assert SeedEstimate.of(ELO, shared, A).error > 1.96 * 200
    errors = [SeedEstimate.of(ELO, covariance, A, B).error for covariance in (exact, shared)]
    assert errors[0] == pytest.approx(errors[1])


def test_seeds_that_agree_by_chance_leave_the_error_of_the_games():
    gap = SeedEstimate.of(np.repeat([20.0, 0], [3, 4]), 900 * np.eye(7), A, B)
    assert gap.error == pytest.approx(1.96 * 30 * np.sqrt(1 / 3 + 1 / 4), rel=1e-3)
    assert gap.p_value > 0.3


def test_one_seed_gives_no_interval():
    gap = SeedEstimate.of(ELO, np.eye(7), A, B[:1])
    assert (gap.error, gap.p_value) == (None, None)


@pytest.mark.parametrize("seeds", [3, 5])
@pytest.mark.parametrize(("spreads", "between"), [((60, 60), 0), ((100, 30), 0), ((60, 60), 30)])
def test_intervals_cover_and_equal_methods_are_seldom_called_different(seeds, spreads, between):
    """`between` is an error of the games that moves one method's runs together."""
    rng, runs = np.random.default_rng(seeds), np.arange(2 * seeds).reshape(2, -1)
    in_a = np.repeat([1.0, 0], seeds)
    covariance = 20**2 * np.eye(2 * seeds) + between**2 * np.outer(in_a, in_a)
    total = covariance + np.diag(np.repeat(spreads, seeds) ** 2)
    samples = rng.multivariate_normal(np.zeros(2 * seeds), total, 4000)
    gaps = [SeedEstimate.of(elo, covariance, *runs) for elo in samples]
    covers = [abs(gap.elo) <= gap.error for gap in gaps]
    assert covers == [gap.p_value >= 0.05 for gap in gaps]
    assert 0.94 <= np.mean(covers) <= 0.97


def test_more_games_help_only_where_the_games_are_the_doubt():
    by_seeds = SeedEstimate.of(ELO, np.eye(7), A, B)
    assert by_seeds.with_more(games=2).error == pytest.approx(by_seeds.error, rel=0.01)
    assert by_seeds.with_more(seeds=2).error < 0.65 * by_seeds.error
    by_games = SeedEstimate.of(ELO, 100**2 * np.eye(7), A, B)
    assert by_games.with_more(games=2).error < by_games.with_more(seeds=2).error


def test_holm_steps_down():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm([]) == []
