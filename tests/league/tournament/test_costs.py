"""What moves cost, from the arena to the store, the tables and the figures."""

import threading
import time
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from goleague import league
from goleague.league import Settings, change_players, list_players, scale, stored_scaling
from goleague.league.players.notation import PlayerDefaults, parse_player
from goleague.league.store.costs import PLAYER_COSTS
from goleague.selfplay import LeagueError
from goleague.selfplay.core.cost import LapTimer
from goleague.selfplay.core.machine import cores
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.search.batcher import Batcher
from support import B6, katago_network, program
from support.arenas import play_all
from support.leagues import mock_command, save_network
from support.powercap import write_zones
from support.records import command, command_json

SMALL = Settings(size=5, komi=3.5, workers=1, seed=1, games=8, out="out")
RULES = Go(5, 3.5)


def player(text, **defaults):
    return parse_player(text, RULES, PlayerDefaults(**defaults))[1]


def costs(table):
    return table.select("name", *PLAYER_COSTS).sort("name")


@pytest.fixture(autouse=True)
def _without_real_counters(monkeypatch, tmp_path):
    monkeypatch.setenv("LEAGUE_POWERCAP", str(tmp_path / "powercap"))


def test_players_who_share_batches_pay_by_their_positions_and_account_for_the_process(monkeypatch):
    """Every piece of work takes one second here, so that the machine's load changes nothing."""
    laps = []
    monkeypatch.setattr(LapTimer, "lap", lambda _: laps.append(1) or (1.0, 1.0))
    # A step's first lap only discards the time that passed outside it.
    monkeypatch.setattr(Batcher, "step", lambda it, step=Batcher.step: laps.append(-1) or step(it))
    network = save_network(Path("net.safetensors"))
    few, many = (player(f"{network}@visits={visits}") for visits in (16, 128))
    results = play_all(RULES, [(few, many)] * 24 + [(player("rollout@visits=100"), many)] * 4)

    assert sum(cost.cpu_seconds for it in results for cost in it.costs) == pytest.approx(sum(laps))
    for result in results:
        turns = sum(cost.turns for cost in result.costs)
        assert turns == len(result.moves) + (result.ending == "resignation")
        assert all(cost.positions > cost.turns and cost.gpu_seconds == 0 for cost in result.costs)
    ours, theirs = (pl.DataFrame([it.costs[side] for it in results[:24]]).sum() for side in (0, 1))
    assert 4 < (theirs["positions"] / theirs["turns"]).item() < 128  # A reused visit is free.
    assert theirs["cpu_seconds"].item() > 2 * ours["cpu_seconds"].item()


def test_one_visit_is_one_position_a_move():
    raw = player(f"{save_network(Path('net.safetensors'))}@visits=1")
    ((network, random),) = (it.costs for it in play_all(RULES, [(raw, player("random"))]))
    assert (network.positions, random.positions) == (network.turns, 0)


def test_an_engines_children_count_but_not_its_start_or_its_waiting():
    engines = {"busy": mock_command("busy"), "slow": mock_command("slow", 6)}
    (result,) = play_all(RULES, [tuple(player(name, engines=engines) for name in engines)])
    busy, slow = result.costs
    assert busy.cpu_seconds / busy.turns == pytest.approx(0.05, rel=0.5)
    assert (busy.positions, busy.gpu_seconds) == (12 * busy.turns, None)
    assert (slow.positions, slow.cpu_seconds < 0.03) == (None, True)


def test_watts_give_a_marked_estimate_that_can_be_corrected_and_that_merges_and_exports_keep():
    unknown = scale("rollout", SMALL, visits=[4, 64], quiet=True)
    assert unknown.points["joules_per_move", "joules_source"].rows() == [(None, None)] * 2
    assert unknown.points["cpu_seconds_per_move"].is_sorted()
    with pytest.raises(LeagueError, match="--watts"):
        league.plot(unknown, "figure.svg", against="joules")

    flags = "--visits", "4,64", "--out", "out", "--watts", 600, "--workers", 1
    text = command("scale", "rollout", *flags, "--plot", "figure.html", "--against", "joules")
    assert "an estimate from --watts" in text
    assert "Joules a move (estimated)" in Path("figure.html").read_text()
    players = change_players("out", watts=60)
    expected = 60 * players["cpu_seconds_per_move"] / cores()
    assert players["joules_per_move"].to_list() == pytest.approx(expected.to_list())
    assert players["joules_source"].to_list() == ["estimate"] * 2

    league.merge(["out", "out"], "merged")
    league.export("out", "games.csv")
    assert_frame_equal(costs(change_players("merged", watts=5)), costs(players))
    assert_frame_equal(costs(league.rate("games.csv").players), costs(players))


def test_joules_come_from_a_counter_where_there_is_one():
    done, start = threading.Event(), time.monotonic()

    def count_energy():
        while not done.wait(0.01):
            write_zones(Path("powercap").absolute(), joules=10 * (time.monotonic() - start))

    (thread := threading.Thread(target=count_energy)).start()
    try:
        asked = replace(SMALL, watts=10**6, games=20)
        result = league.match("rollout@visits=1000", "random", asked, quiet=True)
    finally:
        done.set()
        thread.join()
    rollout = result.costs[0]
    assert rollout["joules_source"] == "rapl"
    watts_a_core = rollout["joules_per_move"] / rollout["cpu_seconds_per_move"]
    assert 0 < watts_a_core < 1000  # The mock machine draws 30 W, which other programs share.


def test_katago_is_rated_by_threads_and_reports_its_positions():
    program("katago")
    katago = f"katago@model={katago_network(B6)}"
    flags = "--size", 5, "--games", 2, "--workers", 1, "--out", "out", "--threads", "1,2"
    scaling = command_json("scale", katago, "--visits", 6, *flags)
    assert (scaling["unit"], [it["budget"] for it in scaling["points"]]) == ("threads", [1, 2])
    for point in scaling["points"]:
        assert point["name"].endswith(f"visits=6,threads={point['budget']}")
        assert 1 < point["positions_per_move"] <= 7
        assert min(point["positions_per_second"], point["cpu_seconds_per_move"]) > 0
    command = " ".join(player(f"{katago},seconds=0.5,threads=2").command)
    assert all(it in command for it in ("numSearchThreads=2", "maxTime=0.5"))
    assert "maxVisits" not in command


def test_threads_beside_visits_make_a_curve_each_which_the_league_can_rebuild():
    settings = replace(SMALL, engine={"mine": mock_command("none", "{visits}", "{threads}")})
    asked = {"visits": [2, 4], "threads": [1, 2]}
    scaling = scale(["mine", "rollout"], replace(settings, games=12), **asked, quiet=True)
    assert scaling.slopes["player"].to_list() == ["mine@threads=1", "mine@threads=2", "rollout"]
    assert scaling.points["name"][3] == "mine@visits=4,threads=2"
    assert_frame_equal(stored_scaling("out").points, scaling.points)
    change_players("out", rename={"mine@visits=4,threads=2": "largest"}, hide="rollout@visits=2")
    assert stored_scaling("out", "threads").points["player", "budget", "name"].row(-1) == (
        ("mine@visits=4", 2, "largest")
    )
    assert "rollout" not in stored_scaling("out").points["player"]
    assert list_players("out")["positions_per_second"][:4].null_count() == 4


@pytest.mark.parametrize(
    ("players", "budgets", "cause"),
    [
        ("rollout", {"threads": [1, 2]}, "rollout has no threads"),
        ("rollout", {"threads": 2}, "No player takes --threads"),
        ("x", {"visits": [1, 2]}, "Give its value with --threads"),
        ("x", {"threads": [1, 2]}, "Give its value with --visits"),
        ("x", {"threads": [0, 2]}, "threads must be"),
        ("katago@model=a,threads=2", {"threads": [1, 2]}, "by --threads alone"),
    ],
)
def test_threads_that_would_be_ignored_are_refused(players, budgets, cause):
    with pytest.raises(LeagueError, match=cause):
        scale(players, Settings(engine={"x": "env {visits} {threads}"}), **budgets)
    assert not list(Path().iterdir())
