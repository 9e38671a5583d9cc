import json
import math

import numpy as np
import polars as pl
import pytest
from scipy import optimize, special

from goleague.league import rate
from goleague.ratings import RatingError, fit
from support import shared

ELO = 400 / math.log(10)
MODELS = {
    "mle": {"prior": "none", "colour_term": False},
    "mle_colour": {"prior": "none", "colour_term": True},
    "firth": {"prior": "firth", "colour_term": False},
}


def results(*rows):
    """Each row is black, white, Black's score, games."""
    return pl.DataFrame(rows, ["black", "white", "score", "games"], orient="row")


def mean_scores(dataset):
    """The reference's errors take no account of draws, and neither does a fit of mean scores."""
    games = pl.read_csv(shared(f"ratings/data/{dataset}.csv"))
    score = pl.col("result").replace_strict({"B": 1.0, "D": 0.5, "W": 0.0})
    return games.group_by("black", "white", maintain_order=True).agg(
        score=score.mean(), games=pl.len()
    )


def column(ratings, name):
    return dict(ratings.players.select("name", name).iter_rows())


@pytest.mark.parametrize("dataset", ["league12", "chain20", "undefeated", "disconnected"])
def test_ratings_match_the_reference_to_a_hundredth(dataset):
    expected = json.loads(shared("ratings/data/expected.json").read_text())["datasets"][dataset]
    cases = [
        (m, p[m]) for p in (expected, *expected.get("per_group", ())) for m in MODELS if m in p
    ]
    assert len(cases) >= 3
    for model, reference in cases:
        if expected["results"].get("D"):
            standings = fit(mean_scores(dataset), **MODELS[model])
        else:
            standings = rate(shared(f"ratings/data/{dataset}.csv"), **MODELS[model])
        for theirs, ours in [("elo", "elo"), ("se", "se"), ("se_mean_centred", "se_mean")]:
            for name, value in reference.get(theirs, {}).items():
                assert column(standings, ours)[name] == pytest.approx(value, abs=0.01)
        group = standings.groups.row(column(standings, "group")[reference["anchor"]], named=True)
        for key in ("black_advantage", "black_advantage_se"):
            assert group[key] == pytest.approx(reference.get(key), abs=0.01)


@pytest.mark.parametrize("model", ["mle", "mle_colour"])
def test_draws_in_a_file_narrow_the_errors_and_move_no_maximum_likelihood_rating(model):
    expected = json.loads(shared("ratings/data/expected.json").read_text())["datasets"]["league12"]
    standings = rate(shared("ratings/data/league12.csv"), **MODELS[model])
    assert column(standings, "elo") == pytest.approx(expected[model]["elo"], abs=0.01)
    for name, error in expected[model]["se_mean_centred"].items():
        assert 0.93 * error < column(standings, "se_mean")[name] < 0.995 * error


def test_three_wins_in_four():
    ratings = fit(results(("a", "b", 0.75, 4)), prior="none")
    assert column(ratings, "elo")["b"] == pytest.approx(-190.85, abs=0.01)
    assert column(ratings, "se")["b"] == pytest.approx(200.59, abs=0.01)
    assert ratings.groups["black_advantage"][0] is None  # One player was always Black.


def test_firth_adds_half_a_win_each_way_and_a_clean_sweep_is_a_bound():
    winner = fit(results(("a", "b", 0.0, 10)), colour_term=False).players.row(1, named=True)
    assert winner["elo"] == pytest.approx(ELO * math.log(10.5 / 0.5))
    assert winner["low"] > 0
    assert winner["high"] is None


def test_firth_with_a_colour_term_is_the_maximum_of_its_objective():
    rows = [
        ("a", "b", 1, 3),
        ("b", "a", 0.5, 4),
        ("b", "c", 0.25, 2),
        ("c", "a", 1, 5),
        ("c", "b", 1, 1),
    ]
    x = np.array([[(b == p) - (w == p) for p in "bc"] + [1] for b, w, *_ in rows])
    score, games = np.array([row[2:] for row in rows]).T

    def loss(theta):
        p = special.expit(x @ theta)
        penalty = np.linalg.slogdet(x.T * (games * p * (1 - p)) @ x)[1] / 2
        return -(games @ (score * np.log(p) + (1 - score) * np.log(1 - p)) + penalty)

    ratings = fit(results(*[(b, w, float(s), n) for b, w, s, n in rows]))
    ours = [*ratings.players["elo"][1:], ratings.groups["black_advantage"][0]]
    assert ours == pytest.approx(ELO * optimize.minimize(loss, np.zeros(3)).x, abs=0.01)


def test_intervals_cover_the_truth_95_times_in_100():
    rng, truth = np.random.default_rng(0), np.linspace(0, 1200, 10)
    pairs = [(a, b) for a in range(10) for b in range(10) if abs(a - b) in (1, 2, 4)]
    covered = {None: [], "mean": []}
    for _ in range(300):
        wins = rng.binomial(8, [special.expit((truth[a] - truth[b] + 40) / ELO) for a, b in pairs])
        table = results(
            *[(str(a), str(b), w / 8, 8) for (a, b), w in zip(pairs, wins, strict=True)]
        )
        for anchor, zero in [(None, 0), ("mean", truth.mean())]:
            players = fit(table, players=list("0123456789"), anchor=anchor).players[1:]
            error = (players["elo"] - (truth[1:] - zero)).abs()
            covered[anchor] += list(error <= 1.96 * players["se"])
    for hits in covered.values():
        assert 0.935 <= np.mean(hits) <= 0.97


CHAIN = results(("a", "b", 0.3, 20), ("b", "a", 0.6, 20), ("b", "c", 0.4, 20), ("c", "b", 0.8, 20))


def test_an_anchor_moves_the_scale_and_the_errors_with_it():
    plain, moved = fit(CHAIN), fit(CHAIN, anchor={"c": 1800})
    shift = 1800 - column(plain, "elo")["c"]
    assert list(moved.players["elo"]) == pytest.approx(list(plain.players["elo"] + shift))
    assert column(moved, "se")["a"] == pytest.approx(column(plain, "se")["c"])
    assert (column(moved, "se")["c"], moved.groups["reference"][0]) == (0, "c = 1800")


def test_two_anchors_both_hold():
    elo = column(fit(CHAIN, anchor={"a": 1000, "c": 1100}), "elo")
    assert (elo["a"], elo["c"]) == (1000, 1100)
    assert 1000 < elo["b"] < 1100


def test_the_mean_is_that_of_the_chosen_players():
    ratings = fit(CHAIN, anchor="mean", mean_of=["a", "b"])
    assert ratings.players["elo"][:2].sum() == pytest.approx(0)
    assert ratings.players["se"][0] == pytest.approx(column(fit(CHAIN), "se")["b"] / 2)


def test_unconnected_groups_each_get_their_own_reference():
    ratings = fit(
        pl.concat([CHAIN, results(("x", "y", 0.5, 2))]), players=["idle"], anchor={"y": 7}
    )
    assert column(ratings, "group") == {"idle": None, "a": 0, "b": 0, "c": 0, "x": 1, "y": 1}
    assert ratings.groups["reference"].to_list() == ["a = 0", "y = 7"]
    assert column(ratings, "elo")["idle"] is None


@pytest.mark.parametrize("prior", ["firth", "none"])
def test_black_winning_every_game_leaves_the_players_level(prior):
    ratings = fit(results(("a", "b", 1.0, 50), ("b", "a", 1.0, 50)), prior=prior)
    assert column(ratings, "elo")["b"] == pytest.approx(0, abs=1e-4)


def test_any_small_league_gets_finite_ratings():
    rng = np.random.default_rng(1)
    for _ in range(300):
        rows = [
            (*rng.choice(list("abcdef"), 2, replace=False), rng.choice([0, 0.5, 1, 1]), n)
            for n in rng.choice([1, 2, 1000], rng.integers(1, 12))
        ]
        players = fit(results(*rows)).players
        assert players["elo"].is_finite().all(ignore_nulls=False)
        assert players["se"].is_finite().all(ignore_nulls=False)
        assert len(fit(results(*rows), prior="none").players) == len(players)


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (CHAIN, {"anchor": {"bb": 0}}, "'bb' is not a player with games. Try: b"),
        (CHAIN, {"anchor": {"b": math.nan}}, "finite"),
        (CHAIN, {"anchor": {"idle": 0}, "players": ["idle"]}, "not a player with games"),
        (CHAIN, {"prior": "flat"}, "firth or none"),
        (CHAIN.drop("score"), {}, "columns score"),
        (results(("a", "b", 2.0, 1)), {}, "from 0 to 1"),
        (CHAIN.with_columns(draws=9), {}, "c cannot score 0.8 against b in 20 games with 9"),
        (CHAIN.with_columns(draws=-1), {}, "must count the drawn games"),
        (CHAIN.with_columns(draws=None), {}, "must count the drawn games"),
    ],
)
def test_bad_arguments_are_named(table, options, cause):
    with pytest.raises(RatingError, match=cause):
        fit(table, **options)


@pytest.mark.parametrize("games", [0, -1, None])
def test_a_row_without_games_is_refused_as_that(games):
    results = {"black": ["a", "b"], "white": ["b", "a"], "score": [1, 1], "games": [2, games]}
    with pytest.raises(RatingError, match="games must be above 0"):
        fit(pl.DataFrame(results))
