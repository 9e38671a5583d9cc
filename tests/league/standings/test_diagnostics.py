"""Whether one number is enough: cycles, forgetting, regressions, Nash averages and the trend."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

from goleague.league.players.step_names import runs_among
from goleague.league.standings.ranks import with_ranks
from goleague.league.standings.warnings import suggest_baseline
from goleague.ratings.nash import equilibrium
from goleague.selfplay import LeagueError
from support.fakes import column, rated, sampled, series
from support.records import command

CYCLE = [*series("a", "b", 90, 10), *series("b", "c", 90, 10), *series("c", "a", 90, 10)]


def test_rock_paper_scissors_is_a_cycle_and_not_progress():
    standings = rated(CYCLE, cross_table=True, nash=True)
    assert standings.players["elo"].to_list() == pytest.approx([0] * 3, abs=1e-3)
    assert standings.cycles == (("a", "b", "c"),)
    assert any("a beats b beats c beats a" in warning for warning in standings.warnings)
    assert standings.players["nash_weight"].to_list() == pytest.approx([1 / 3] * 3)
    row = standings.cross_table.filter(name="b", opponent="a").row(0, named=True)
    assert (row["score"], row["expected"]) == pytest.approx((0.1, 0.5))
    assert (row["p_value"], row["surprising"]) == (
        pytest.approx(stats.binomtest(10, 100).pvalue),
        True,
    )


def test_a_cycle_that_colour_could_explain_says_so():
    rows = [(a, b, "B" if game < 90 else "W") for a, b in ("xy", "yz", "zx") for game in range(100)]
    assert "colours were uneven" in rated(rows).warnings[-1]
    assert "uneven" not in rated(CYCLE).warnings[-1]


def test_a_level_field_rarely_raises_any_alarm_despite_its_many_pairs():
    alarms = np.zeros(4)
    for seed in range(40):
        found = rated(sampled([0] * 12, 30, seed), cross_table=True)
        surprises = found.cross_table["surprising"].sum()
        alarms += np.sign(
            [len(found.cycles), len(found.forgetting), len(found.regressions), surprises]
        )
    assert alarms.max() <= 4


def test_forgetting_is_found_where_the_ratings_still_rise():
    rows = sampled(np.arange(6) * 150, 60, reach=2) + series("step5", "step0", 5, 25)
    standings = rated(rows)
    assert standings.forgetting.select("name", "opponent", "games").rows() == [
        ("step5", "step0", 30)
    ]
    assert standings.forgetting["p_value"][0] == pytest.approx(stats.binom.cdf(5, 30, 0.5))
    assert any(warning.startswith("Forgetting: step5 scores 17%") for warning in standings.warnings)


def test_a_regression_is_named_with_its_peak():
    standings = rated(sampled([0, 200, 400, 600, 250, 590, 750], 60, reach=3))
    ((name, peak, drop, error),) = standings.regressions.rows()
    assert (name, peak) == ("step4", "step3")
    assert abs(drop - 350) < 3 * error < 150
    assert standings.best == "step6"


def test_a_collapse_is_a_regression_a_tier_and_a_bound():
    rows = sampled([0, 100, 200], 100) + [
        r for a in range(3) for r in series(f"step{a}", "step3", 30, 0)
    ]
    standings = rated(rows)
    assert standings.regressions["name"].to_list() == ["step3"]
    assert (column(standings, "tier")["step3"], column(standings, "low")["step3"]) == (1, None)
    assert standings.precision < 40
    assert any("from step3 up to step0" in warning for warning in standings.warnings)


def test_a_lucky_newcomer_is_not_the_confident_best():
    standings = rated([*sampled([0, 50, 200], 400), *series("lucky", "step2", 2, 1)])
    assert (standings.players["name"][0], standings.best) == ("lucky", "step2")


def test_copies_and_weak_players_change_no_nash_average():
    cycle = np.array([[0, 1, -2], [-1, 0, 1], [2, -1, 0.0]])
    assert equilibrium(cycle) == pytest.approx([0.25, 0.5, 0.25])
    players = [0, 0, 0, 1, 2, *[1] * 30]
    handicap = np.r_[np.zeros(5), np.linspace(0.1, 3, 30)]
    table = cycle[np.ix_(players, players)] - np.subtract.outer(handicap, handicap)
    assert equilibrium(table) == pytest.approx([*[0.25 / 3] * 3, 0.5, 0.25, *[0] * 30], abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_nobody_beats_the_nash_mix(seed):
    table = np.random.default_rng(seed).normal(size=(60, 60))
    mix = equilibrium(table - table.T)
    assert (mix.sum(), ((table - table.T) @ mix).max()) == pytest.approx((1, 0), abs=1e-6)


def test_the_trend_is_nearer_a_smooth_truth_and_keeps_its_rise():
    truth, errors = 1500 * np.sqrt(np.linspace(0.1, 1, 30)), []
    for seed in range(6):
        players = rated(sampled(truth, 2, seed), trend=True, anchor="mean").players
        steps = players["name"].str.strip_prefix("step").cast(int)
        errors.append(players.select("elo", "trend").to_numpy().T - (truth - truth.mean())[steps])
    raw, smooth = np.std(errors, axis=(0, 2))
    assert smooth < 0.7 * raw


def test_runs_are_read_from_names_only_where_they_are_plain():
    names = ["b/ckpt10", "b/ckpt9", "a-step-2k", "a-step-500", "player1", "player2", "gnugo3"]
    assert runs_among(names) == [["b/ckpt9", "b/ckpt10"], ["a-step-500", "a-step-2k"]]
    assert runs_among(["seed1-step5", "seed2-step5", "seed2-step6"]) == []


def test_a_suggested_baseline_is_a_player_that_the_league_does_not_have_yet():
    net = {"kind": "network", "path": "my nets/a.pt", "search": {"visits": 64.0}}
    known = {"net": net, "random": {"kind": "random"}, "engine": {"kind": "engine"}}
    assert "--baseline rollout@visits=20 " in suggest_baseline("net", "random", known)
    known["rollout"] = {"kind": "rollout", "search": {"visits": 20.0}}
    assert "--baseline 'my nets/a.pt@visits=8'" in suggest_baseline("net", "random", known)
    assert "a.pt@visits=512" in suggest_baseline("engine", "net", known)
    assert suggest_baseline("x", "y", {}) == "a player of a strength in between"


def test_ranks_follow_from_one_that_is_known():
    elo = {"a": 0.0, "b": 230.0, "c": 460.0, "d": 9000.0, "e": -7000.0, "f": 0.0, "g": None}
    players = pl.DataFrame({"name": [*elo], "elo": [*elo.values()], "group": [0] * 5 + [1, None]})
    ranks = with_ranks(players, {"b": "1 Kyu"}, 230)["rank"].to_list()
    assert ranks == ["2k", "1k", "1d", "over 9d", "under 30k", None, None]
    for known, phrase in [({"g": "1k"}, "no rated player"), ({"a": "9p"}, "30k to 9d")]:
        with pytest.raises(LeagueError, match=phrase):
            with_ranks(players, known, 230)


def test_ranks_are_shown_in_the_table():
    rows = [f"x@v=1,y,{first}\ny,x@v=1,{second}\n" for first, second in ("BW", "BW", "WB")]
    Path("r.csv").write_text("black,white,result\n" + "".join(rows) * 50)
    table = command("rate", "r.csv", "--rank", "x@v=1=3d", "--elo-a-rank", 40)
    assert [line.split()[-1] for line in table.splitlines()[2:4]] == ["3d", "1k"]


def test_a_sweep_by_distant_players_makes_no_narrow_gap_too_wide():
    rows = series("top", "bottom", 25, 0) + series("top", "upper", 3, 1)
    rows += series("lower", "bottom", 3, 1)
    standings = rated(rows + series("upper", "lower", 1, 0))
    assert not any("too wide" in warning for warning in standings.warnings)
    assert any("too wide" in warning for warning in rated(series("a", "b", 25, 0)).warnings)


def test_nobody_is_the_strongest_confidently_rated_on_a_few_games():
    assert rated(series("a", "b", 2, 0)).best is None
    assert rated(series("a", "b", 20, 10)).best == rated(series("a", "b", 12, 0)).best == "a"
