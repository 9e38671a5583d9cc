"""Comparisons of runs whose true ratings are known."""

import itertools

import polars as pl
import pytest

from goleague.analysis.charts.comparison import comparison_chart
from goleague.league.bench.compare import SeedScenario
from goleague.league.io.result_set import ResultSet
from goleague.league.standings.comparison import compare_methods
from goleague.league.standings.method_runs import MethodRuns
from goleague.selfplay import LeagueError


def entries(runs, steps=(0, 100)):
    return [{"name": f"{run}/{n}", "run": run, "steps": n} for run in runs for n in steps]


def grouped(found, group=None, by=None, at=None):
    methods = MethodRuns.of(found, group, by, at)
    return {name: [run.name for run in runs] for name, runs in methods.runs.items()}


def compared(slopes, steps, games=10_000, engine=250, **options):
    """Each run gains its slope in Elo at every step, from a shared start. The scores are exact."""
    found = [{"name": "start", "run": "", "steps": 0}]
    found += [entry for run in slopes for entry in entries([run], steps[run[0]])]
    elo = {it["name"]: slopes.get(it["run"], 0) * it["steps"] for it in found} | {"engine": engine}
    rows = [
        (b, w, round(1 / (1 + 10 ** ((elo[w] - elo[b]) / 400)), 9), games, games, 0, 0)
        for b, w in itertools.permutations(elo, 2)
    ]
    columns = ["black", "white", "score", "games", "distinct", "opening_kind", "draws"]
    players = pl.DataFrame({"name": [*elo], "role": ["checkpoint"] * len(found) + ["baseline"]})
    source = ResultSet(pl.DataFrame(rows, columns, orient="row"), [], [], 0, players=players)
    methods = MethodRuns.of(found, None, None, options.pop("at", None))
    return compare_methods(methods, source, **options)


SLOPES = {"a/1": 4.9, "a/2": 5, "a/3": 5.1, "b/1": 1.9, "b/2": 2, "b/3": 2.1}
STEPS = {"a": (50, 100), "b": (40, 80, 120)}


@pytest.mark.parametrize(
    ("runs", "methods"),
    [
        ("a/1 a/2 b/1", "a a b"),
        ("a/1/ckpt a/2/ckpt b/x/2026-01-01 b/y/2026-01-02", "a a b b"),
        ("lr-0.1-seed1 lr-0.1-seed2 lr-0.2_seed=1 big_s3", "lr-0.1 lr-0.1 lr-0.2 big"),
        ("sweep/a/seed_1 sweep/a/seed_2 sweep/b/seed_1", "sweep/a sweep/a sweep/b"),
        ("seed1/a seed1/b seed2/a", "a b a"),
        ("a/1/ema a/1/raw a/2/ema a/2/raw", "a/ema a/raw a/ema a/raw"),
        ("seed1 seed2", "all all"),
        ("blocks4 blocks8", "blocks4 blocks8"),
        ("net_s1/1 net_s1/2 net_s2/1 net_s2/2", "net_s1 net_s1 net_s2 net_s2"),
        ("exp/a/1 exp/a/2 exp/b/1 exp/b/2", "a a b b"),
    ],
)
def test_the_layout_gives_each_runs_method(runs, methods):
    found = {run: name for name, its in grouped(entries(runs.split())).items() for run in its}
    assert [found[run] for run in runs.split()] == methods.split()


def test_a_pattern_groups_runs_and_names_those_that_it_leaves_out():
    methods = MethodRuns.of(entries(["x-try1", "x-try2", "old"]), r"(.*)-try", None, None)
    assert [*methods.runs] == ["x"]
    assert methods.warnings == ("These folders belong to no method: old.",)


def test_runs_that_are_the_same_network_count_once():
    found = [entry | {"name": entry["name"].replace("a/2", "a/1")} for entry in entries(SLOPES)]
    assert grouped(found)["a"] == ["a/1", "a/3"]


def test_single_checkpoints_need_no_steps():
    methods = MethodRuns.of(entries(SLOPES, [None]), None, None, None)
    assert (methods.axis, len(methods.players)) == ("last", 6)


def test_a_run_that_stopped_early_is_named():
    found = entries(["a/1", "a/2", "b/1"]) + entries(["b/2"], (0, 30))
    methods = MethodRuns.of(found, None, None, None)
    assert methods.at == 30
    assert methods.warnings[0].endswith("comparison: b/2.")


@pytest.mark.parametrize(
    ("found", "options", "phrase"),
    [
        (entries([""]), {}, "METHOD/SEED"),
        (entries(SLOPES), {"group": "("}, "not a regular expression"),
        (entries(SLOPES), {"group": "zzz"}, "Mend --group"),
        (entries(SLOPES), {"by": "hours"}, "has known hours"),
        (entries(SLOPES), {"at": 101}, "0 to 100 steps"),
        (entries(["a"]) + entries(["b"], (200, 300)), {}, "share no point"),
    ],
)
def test_a_question_without_an_answer_is_refused(found, options, phrase):
    with pytest.raises(LeagueError, match=phrase):
        grouped(found, **options)


def test_methods_meet_at_the_last_shared_step_between_checkpoints():
    comparison = compared(SLOPES, STEPS, reach=150)
    assert (comparison.axis, comparison.at, comparison.zero) == ("steps", 100, "start = 0")
    assert comparison.methods["elo"].to_list() == pytest.approx([500, 200], abs=0.5)
    gap = comparison.differences.row(0, named=True)
    assert (gap["a"], gap["b"], gap["different"]) == ("a", "b", True)
    assert [gap["low"], gap["high"]] == pytest.approx([300 - 22.7, 300 + 22.7], abs=0.5)
    assert comparison.curves.filter(method="b")["at"].to_list() == [0, 40, 80, 100, 120]
    assert comparison.more == "seeds"
    assert comparison.reach["at"].to_list() == pytest.approx([30, 75], abs=0.2)
    assert comparison.reach.select((pl.col("low") < pl.col("at")).all()).item()


def test_another_point_a_players_level_and_an_anchor():
    comparison = compared(SLOPES, STEPS, at=50, reach="engine", anchor={"engine": 1000})
    assert comparison.methods["elo"].to_list() == pytest.approx([1000, 850], abs=0.5)
    assert comparison.reach["at"].to_list() == [pytest.approx(50, abs=0.2), None]
    assert comparison.reach["runs"].to_list() == [3, 1]


def test_few_games_call_for_more_games():
    assert compared(SLOPES, STEPS, games=2).more == "games"


def test_seeds_that_agree_by_chance_are_promised_no_wider_interval():
    advice = compared({"a/1": 5, "a/2": 5, "b/1": 2, "b/2": 2}, STEPS, games=2).advice
    assert advice.endswith("no narrower interval from twice the games.")


def test_an_engine_that_won_every_game_is_a_bound_wherever_it_appears():
    plain = compared(SLOPES, STEPS, engine=9000, reach="engine")
    assert plain.methods["low"].null_count() == plain.methods["high"].null_count() == 0
    assert plain.baselines["high"].to_list() == [None]
    assert "engine is only a bound" in plain.warnings[-1]
    assert list(comparison_chart(plain).panels[0].levels) == ["engine ↑"]
    anchored = compared(SLOPES, STEPS, engine=9000, anchor={"engine": 1800})
    assert anchored.methods["low"].to_list() == [None, None]
    assert anchored.methods["high"].null_count() == anchored.differences["low"].null_count() == 0


def test_one_method_has_no_difference_to_test():
    assert "no difference to test" in compared({"a/1": 5, "a/2": 4}, STEPS).advice


def test_a_layout_with_the_seed_first_is_pointed_out():
    found = entries(["1/small", "2/small", "1/big", "2/big"])
    assert "If those are seeds" in MethodRuns.of(found, None, None, None).warnings[0]
    assert list(MethodRuns.of(found, r"\d+/(.*)", None, None).runs) == ["small", "big"]
    assert not MethodRuns.of(entries(["64/1", "128/1"]), None, None, None).warnings


def test_one_seed_cannot_answer():
    comparison = compared({"a/1": 5, "b/1": 1, "b/2": 1.1}, STEPS)
    assert comparison.differences.select("low", "high", "p_value").row(0) == (None, None, None)
    assert "cannot be answered" in comparison.advice


def test_the_schedule_measures_the_difference_better_than_that_of_run():
    aimed, plain = (SeedScenario(3, (60, 60), is_aimed=it).score(0) for it in (True, False))
    assert aimed["games_error"] < 0.65 * plain["games_error"]
