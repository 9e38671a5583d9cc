"""Whole leagues, with real worker processes."""

import shutil
from collections import Counter
from pathlib import Path

import pytest
import torch

from goleague.league import Settings, export, games, run
from goleague.league.store.reader import read_league
from goleague.selfplay import AlphaGoZeroNet, LeagueError
from goleague.selfplay.networks.devices import choose_device
from support import B6, B10, katago_network, program
from support.leagues import make_pool, mock_command, save_network

POOL = Path("pool")


def play(**options):
    usual = {"pool": POOL, "out": "out", "baseline": ["none"], "visits": 4, "workers": 1}
    return run(Settings(**usual | {"schedule": "round-robin"} | options), quiet=True)


def played(standings):
    return dict(standings.players.select("name", "games").iter_rows())


def records(folder):
    with read_league(folder) as league:
        return {
            (g["black"], g["white"], g["round"]): g["moves"].tolist() for g in league.whole_games()
        }


def test_a_real_network_wins_on_the_full_board_which_is_its_default():
    standings = play(pool=None, baseline=[str(katago_network(B6)), "random"], visits=1, games=1)
    assert standings.players.select("name", "score").row(-1) == ("random", 0)
    assert games("out")["size"].to_list() == [19]


def test_real_networks_beat_real_gnu_go():
    program("gnugo")
    POOL.mkdir()
    for name in (B6, B10):
        shutil.copy(katago_network(name), POOL)
    standings = play(size=9, baseline=["gnugo@level=0"], visits=1, games=6, workers=2)
    table = standings.players
    assert table["name"][-1] == "gnugo@level=0"
    assert standings.cpu_hours > 0
    assert (standings.gpu_hours > 0) == (choose_device("auto").type != "cpu")
    assert table["score"][-1] <= 0.25
    assert table["steps"].sort(nulls_last=True).to_list() == [175395328, 1141046784, None]
    assert standings.groups["reference"][0] == f"{B6.removesuffix('.bin.gz')} = 0"
    assert set(games("out")["ending"]) <= {"passes", "resignation"}


def test_a_league_played_in_parts_is_the_league_played_at_once():
    players = ["random", "rollout@visits=5", "rollout@visits=9"]
    options = {"pool": None, "baseline": players, "size": 5, "seed": 7}
    play(games=30, out="whole", workers=2, **options)
    assert [play(games=total, **options).games for total in (7, 30, 12)] == [7, 30, 30]
    assert records("out") == records("whole")
    assert set(Counter(key[:2] for key in records("out")).values()) == {5}


def test_games_can_be_kept_without_their_notes():
    options = {"pool": None, "baseline": ["rollout@visits=5", "rollout@visits=9"], "size": 5}
    play(games=2, **options)
    play(games=4, notes=False, **options)
    export("out", "games.sgf")
    trees = Path("games.sgf").read_text().split("(;")[1:]
    assert ["visits." in tree for tree in trees] == [True, True, False, False]
    assert [tree.count(";") for tree in trees] == games("out")["moves"].to_list()


def test_a_league_remembers_its_choices_and_rates_newcomers():
    make_pool(POOL)
    first = play(games=12, komi=3, resign=False, seconds=0.002, visits=None)
    assert (first.games, games("out")["size"][0]) == (12, 5)
    save_network(POOL / "net3.safetensors", seed=3, steps=300)
    second = play(visits=None)
    assert set(played(second)) == {"net0", "net1", "net2", "net3"}
    assert played(second)["net3"] >= 12
    assert set(games("out")["komi"]) == {3}
    for contradiction in ({"size": 7}, {"komi": 7.5}, {"ko": "simple"}, {"suicide": True}):
        with pytest.raises(LeagueError, match=r"5×5, komi 3.*another league with --out"):
            play(**contradiction)


def test_a_player_is_its_weights_and_its_search():
    make_pool(POOL, count=2)
    save_network(POOL / "latest.safetensors", seed=9)
    play(games=6)
    (POOL / "net0.safetensors").rename(POOL / "first.safetensors")
    shutil.copy(POOL / "first.safetensors", POOL / "duplicate.safetensors")
    (POOL / "net1.safetensors").unlink()
    save_network(POOL / "latest.safetensors", seed=10)
    counts = played(play(games=8))
    (superseded,) = set(counts) - {"first", "net1", "latest"}
    assert superseded.startswith("latest~")
    assert counts == {"first": 10, "net1": 4, superseded: 4, "latest": 6}
    assert played(play(games=10, visits=2))["first@visits=2"] == 2


def test_bad_checkpoints_are_named_and_the_rest_play():
    make_pool(POOL)
    whole = (POOL / "net0.safetensors").read_bytes()
    (POOL / "half.safetensors").write_bytes(whole[: len(whole) // 2])
    (POOL / "empty.safetensors").touch()
    (POOL / "noise.bin.gz").write_bytes(b"\x1f\x8b not really")
    torch.save({}, POOL / "state.pt")
    save_network(POOL / "large.safetensors", size=7)
    diverged = AlphaGoZeroNet(5, 1, 8)
    diverged.value.outputs.bias.data.fill_(torch.nan)
    diverged.save(POOL / "diverged.safetensors")
    standings = play(games=6)
    assert played(standings) == {"net0": 4, "net1": 4, "net2": 4}
    causes = {"half": "half-written", "empty": "empty", "noise": "corrupt", "state": "--loader"}
    causes |= {"large": "7×7, not 5×5", "diverged": "NaN"}
    assert standings.left_out.keys() == causes.keys()
    for name, cause in causes.items():
        assert f"pool/{name}." in standings.left_out[name]
        assert cause in standings.left_out[name]


def test_a_pool_where_nothing_works_is_an_error():
    POOL.mkdir()
    (POOL / "a.pt").touch()
    with pytest.raises(LeagueError, match="No checkpoint in the pool can play"):
        play(baseline=["random", "rollout"])


LATE_NAN = """
import torch

class Net(torch.nn.Module):
    board_size = 5

    def forward(self, x):
        crowded = x[:, :2].sum((1, 2, 3)) > self.limit
        return torch.zeros(len(x), 26), torch.where(crowded, torch.nan, 0.0)

def load(path):
    net = Net()
    net.limit = int(path.read_text())
    return net, "alphago-zero"
"""


def test_a_network_that_turns_to_nan_in_play_is_retired():
    Path("late.py").write_text(LATE_NAN)
    POOL.mkdir()
    for limit in (10, 98, 99):
        (POOL / f"{limit}.weights").write_text(str(limit))
    standings = play(loader="late:load", games=40)
    assert standings.games == 40
    assert "NaN" in standings.left_out["10"]
    assert played(standings)["99"] > 30


def test_a_failing_engine_is_restarted_then_retired_and_the_league_goes_on():
    engines = {"doomed": mock_command("crash", 2), "flaky": mock_command("crash", 25)}
    players = ["random", "rollout@visits=5"]
    standings = play(pool=None, baseline=players, engine=engines, size=5, games=60, engine_games=1)
    assert standings.games == 60
    assert list(standings.left_out) == ["doomed"]
    assert played(standings)["flaky"] == 40
    voids = games("out").filter(ending="void")
    assert voids["winner"].null_count() == len(voids) == len(games("out")) - 60
    crashes = [cause for cause in voids["cause"] if "could live or die" not in cause]
    assert {"segmentation of the soul" in cause for cause in crashes} == {True}
    assert any(warning.startswith("flaky voided") for warning in standings.warnings)


def test_a_league_with_one_player_left_stops_with_an_error():
    with pytest.raises(LeagueError, match="Fewer than two players are left, after 0 of 10"):
        play(pool=None, baseline=["random"], engine={"x": mock_command("crash", 2)}, games=10)


def test_an_engine_with_a_new_version_is_a_new_player(monkeypatch):
    engines = {"a": mock_command("pass"), "b": mock_command("none")}
    play(pool=None, engine=engines, size=5, games=2)
    monkeypatch.setenv("MOCK_VERSION", "2.0")
    roles = play(pool=None, engine=engines, games=2).players["role"].to_list()
    assert roles == ["baseline"] * 2 + ["superseded"] * 2


def test_networks_that_torch_cannot_run_play_through_their_own_engine():
    POOL.mkdir()
    for name in ("g103-b6c96-s103408384-d26419149.txt.gz", "run4-s67105280-d24430742-b6c96.txt.gz"):
        shutil.copy(katago_network(name), POOL / f"it's $old; {name}")
    config = Path(__file__).parents[3] / "selfplay/games/go/protocol/katago.cfg"
    template = (
        f"{program('katago')} gtp -model {{checkpoint}} -config '{config}' -override-config "
        "koRule=POSITIONAL,multiStoneSuicideLegal=false,maxVisits=1,allowResignation=false"
    )
    standings = play(engine_template=template, baseline=["random"], size=7, games=6)
    assert (standings.games, standings.left_out) == (6, {})
    assert standings.players.select("name", "score").row(-1) == ("random", 0)


def test_a_player_who_got_no_game_is_rated_next_time_and_one_who_left_leaves_no_trace():
    make_pool(POOL, count=2)
    play(games=4)
    save_network(POOL / "late.safetensors", seed=5)
    save_network(POOL / "gone.safetensors", seed=6)
    assert played(play(games=4, visits=2))["late"] == 0
    (POOL / "gone.safetensors").unlink()
    counts = played(play())
    assert counts.keys() == {"net0", "net1", "late"}
    assert counts["late"] > 0


def test_another_pool_of_the_same_name_does_not_slip_into_the_league():
    play(pool=make_pool(Path("a/nets")), out=None, games=2)
    for seed in (7, 8):
        save_network(Path(f"b/nets/{seed}.safetensors"), seed)
    with pytest.raises(LeagueError, match=r"another pool, .*a/nets\. Give --out"):
        play(pool="b/nets", out=None)
    assert play(pool=Path("a").rename("moved") / "nets", out=None, games=4).games == 4


def test_a_league_still_knows_its_pool_after_a_run_without_one():
    folder = play(pool=make_pool(Path("a/nets")), out=None, games=2).league
    play(pool=None, out=folder, baseline=["random", "rollout@visits=2"], games=4)
    for seed in (7, 8):
        save_network(Path(f"b/nets/{seed}.safetensors"), seed)
    with pytest.raises(LeagueError, match=r"another pool, .*a/nets\. Give --out"):
        play(pool="b/nets", out=None)


def test_a_checkpoint_that_kills_its_worker_is_left_out():
    crash = "    net = Net()\n    if path.stem == '0': __import__('os').abort()\n"
    Path("late.py").write_text(LATE_NAN.replace("    net = Net()\n", crash))
    POOL.mkdir()
    for limit in (0, 98, 99):
        (POOL / f"{limit}.weights").write_text(str(limit))
    standings = play(loader="late:load", games=2, size=5)
    assert standings.games == 2
    assert "killed by signal 6" in standings.left_out["0"]


def test_the_default_is_adaptive_to_a_stated_precision_which_the_league_remembers(capfd):
    usual = {"pool": make_pool(POOL), "baseline": ["random"], "visits": 1, "workers": 1}
    first = run(Settings(**usual))
    said = capfd.readouterr().err
    for phrase in ("adaptive", "±100 Elo about the mean or 400 games in all", " of about "):
        assert phrase in said
    assert (first.precision <= 100, first.games < 400) == (True, True)
    second = run(Settings(**usual, precision=50), quiet=True)
    save_network(POOL / "net3.safetensors", seed=3, steps=300)
    third = run(Settings(**usual), quiet=True)
    assert max(second.precision, third.precision) <= 50
    assert first.games < second.games < third.games
