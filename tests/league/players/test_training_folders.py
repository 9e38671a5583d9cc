"""Whole runs on folders as other trainers, and ours, leave them."""

import json
import os
import re
import shlex
import shutil
import sqlite3
import sys
from contextlib import closing
from itertools import combinations, product
from pathlib import Path

import pytest
import safetensors.torch

from goleague import league
from goleague.league import Settings, games, match, rate, run, train
from goleague.league.bench.simulation import simulated_result
from goleague.league.store.writer import write_league
from goleague.selfplay import LeagueError, evaluate
from goleague.selfplay.arena.requests import GameRequest
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.formats import HEADER_KEY, read_header
from support import B6, B10, katago_network, program, shared
from support.leagues import make_pool, save_network
from support.records import command

LOADER = """
import torch
from goleague.selfplay import AlphaGoZeroNet

def load(path):
    torch.manual_seed(int({read}))
    return AlphaGoZeroNet(5, 1, 8), "alphago-zero"
"""


def play(pool, **options):
    usual = {"baseline": ["none"], "games": 4, "workers": 1, "visits": 1}
    return run(Settings(pool=pool, **usual | options), quiet=True)


def steps_of(standings):
    return dict(standings.players.select("name", "steps").iter_rows())


@pytest.mark.parametrize(
    ("folder", "flag", "steps"),
    [
        ("tensorflow", "--prefix", {"000010-alpha": 10, "000020-beta": 20}),
        ("latest", "--file", {"checkpoint-25": 25, "checkpoint-50": 50, "checkpoint--1": None}),
        (
            "names",
            "--file",
            {
                "kata1-b11c768-s900M-d450M": 900_000_000,
                "b18c384nbt-tuned-s5971M": 5_971_000_000,
                "kata1-b11c768-s11001M-d5973M": 11_001_000_000,
            },
        ),
    ],
)
def test_reported_pools(folder, flag, steps):
    engine = shlex.join([sys.executable, str(shared("reports", "engine.py")), flag, "{checkpoint}"])
    standings = play(shared("reports", folder), engine_template=engine, size=7, games=6)
    assert (steps_of(standings), standings.left_out) == (steps, {})
    assert standings.groups["reference"][0] == f"{next(iter(steps))} = 0"


def katagos_models():
    for name in (B6, B10):
        (folder := Path("models", name.removesuffix(".bin.gz"))).mkdir(parents=True)
        shutil.copy(katago_network(name), folder / "model.bin.gz")
        for side_file in ("model.ckpt", "log.txt", "metadata.json"):
            (folder / side_file).write_text(name)
    return sorted(Path("models").iterdir())


def test_katagos_own_folder_is_rated_whole_and_its_folders_are_players():
    folders = katagos_models()
    standings = play("models", size=7)
    assert (sorted(steps_of(standings).values()), standings.left_out) == (
        [175395328, 1141046784],
        {},
    )
    result = match(*folders, Settings(size=7, visits=1, games=2, workers=1), quiet=True)
    assert [result.a, result.b] == [folder.name for folder in folders]


def test_the_command_advised_for_an_unsupported_network_plays_by_the_leagues_rules():
    program("katago")
    Path("new").mkdir()
    Path("new/net.txt").write_text("newer\n18\n22\n19\n")
    save_network(Path("new/ours.safetensors"), size=7)
    rules = {"size": 7, "ko": "situational", "visits": 3}
    cause = play("new", baseline=["random"], **rules).left_out["net"]
    template = re.search("--engine-template '(.*)'", cause)[1]
    wanted = {"koRule=SITUATIONAL", "multiStoneSuicideLegal=false", "maxVisits=3"}
    assert wanted | {"searchRandSeed={seed}"} <= set(re.split("[ ,]", template))
    katagos_models()
    standings = play("models", engine_template=template, games=2, **rules)
    assert (len(standings.players), standings.left_out) == (2, {})
    assert set(games("models")["ending"]) <= {"passes", "resignation"}


@pytest.mark.parametrize(
    ("read", "name"),
    [
        ("(path / 'seed.npy').read_text()", "step_{}"),
        ("path.name == 'seed.npy' and path.read_text() or 'x'", "step_{}/seed"),
    ],
    ids=["the folder", "a file in it"],
)
def test_a_loader_gets_whichever_of_a_checkpoints_paths_it_can_open(read, name):
    for steps, file in product((1, 2), ("model.pt", "seed.npy")):
        Path(f"pool/step_{steps}").mkdir(parents=True, exist_ok=True)
        Path(f"pool/step_{steps}/{file}").write_text(f"{steps}")
    Path("mine.py").write_text(LOADER.format(read=read))
    standings = play("pool", loader="mine.py:load")
    assert (steps_of(standings), standings.left_out) == ({name.format(n): n for n in (1, 2)}, {})
    assert set(games("pool")["size"]) == {5}


def test_a_run_says_which_side_files_it_passed_over(capfd):
    (make_pool(Path("pool")) / "optimizer.pt").write_text("state")
    run(Settings(pool="pool", baseline=["none"], games=2, workers=1, visits=1))
    assert "skipped pool/optimizer.pt;" in capfd.readouterr().err


def test_the_steps_regex_is_a_flag_and_a_setting():
    for seed, name in enumerate(["a9b1", "a1b2"]):
        save_network(Path(f"pool/{name}.safetensors"), seed)
    flags = ["--pool=pool", "--baseline=none", "--games=2", "--visits=1", "--workers=1", "--json"]
    players = json.loads(command("run", *flags, r"--steps-regex=b(\d)"))["players"]
    assert {player["name"]: player["steps"] for player in players} == {"a9b1": 1, "a1b2": 2}
    with pytest.raises(LeagueError, match="not a regular expression"):
        Settings(steps_regex="(")


@pytest.mark.parametrize(
    ("times", "is_claimed"),
    [
        ([{"steps": n} for n in (1, 2, 3)], True),
        ([{"hours": n} for n in (1, 2, 3)], True),
        ([{"modified": n} for n in (1, 2, 3)], False),
        ([{"steps": 5, "modified": n} for n in (1, 2, 3)], False),
        ([{"steps": 1}, {"hours": 1}, {"modified": 1}], False),
    ],
)
def test_a_regression_or_forgetting_needs_an_order_that_is_sure(times, is_claimed):
    with write_league(Path("out")) as store:
        rows = [{"name": n, "identity": f'{{"is": "{n}"}}', "role": "checkpoint"} for n in "abc"]
        ids = store.save_players([row | time for row, time in zip(rows, times, strict=True)])
        for round_, pair in product(range(60), combinations(ids, 2)):
            for sides, winner in ((pair, "B"), (pair[::-1], "W")):
                result = simulated_result(0, winner if round_ % 9 else "draw", (1, 1))
                store.add(sides, round_, Go(9, 7), GameRequest(0, None, None, 0), result)
        store.commit()
    standings = rate("out")
    assert (len(standings.regressions) > 0, len(standings.forgetting) > 0) == (is_claimed,) * 2


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    shape = {"size": 5, "blocks": 1, "channels": 8, "visits": 2, "generation": 4, "workers": 1}
    folder = tmp_path_factory.mktemp("trained") / "run"
    return train(folder, games=8, komi=2.5, ko="simple", suicide=True, seed=1, quiet=True, **shape)


def rules_of(folder):
    with closing(sqlite3.connect(Path(folder, "league.sqlite"))) as connection:
        return set(connection.execute("SELECT komi, ko, suicide FROM games"))


def test_a_checkpoint_carries_its_rules_wherever_it_is_copied(trained, capfd):
    shutil.copytree(trained.out, "pool", ignore=shutil.ignore_patterns(".training"))
    last = Path("pool", trained.checkpoint.name)
    play("pool", out="run")
    match(last, "random", Settings(out="match", visits=1, games=2, workers=1), quiet=True)
    assert rules_of("run") == rules_of("match") == {(2.5, "simple", 1)}
    assert evaluate(last) == evaluate(last, komi=2.5, ko="simple", suicide=True)
    assert evaluate(last) != evaluate(last, komi=7.5)
    assert league.ask(last).checkpoints.equals(league.ask(last, komi=2.5).checkpoints)
    assert train("on", start=last, games=1, visits=2, workers=1, quiet=True).rules == trained.rules

    run(Settings(pool="pool", komi=7, suicide=False, visits=1, games=2, workers=1, out="other"))
    assert rules_of("other") == {(7, "simple", 0)}
    assert "Consider --komi 2.5 --suicide" in " ".join(capfd.readouterr().err.split())


def test_a_checkpoint_without_rules_has_those_of_the_run_that_it_lies_in(trained):
    for file in shutil.copytree(trained.out, Path("pool")).glob("*.safetensors"):
        header = {key: value for key, value in read_header(file).items() if key != "rules"}
        weights = safetensors.torch.load(file.read_bytes())
        file.write_bytes(safetensors.torch.save(weights, {HEADER_KEY: json.dumps(header)}))
    play("pool", out="out")
    assert rules_of("out") == {(2.5, "simple", 1)}


@pytest.mark.parametrize(
    ("verb", "file"),
    [
        *product(["export", "rate"], ["run/training.csv", "link/training.csv"]),
        *product(["export", "rate"], ["pool/checkpoints.csv", "pool/logs/progress.parquet"]),
        ("export", "elsewhere/samples.sgf"),
        ("report", "pool/index.html"),
        ("rate", "models/summary.csv"),
        ("rate", "theirs/metrics.csv"),
    ],
)
def test_no_file_of_a_pool_or_a_run_is_replaced(verb, file, trained):
    shutil.copytree(trained.out, "run")
    Path("link").symlink_to("run")
    save_network(Path("elsewhere/net.safetensors"))
    save_network(Path("models/b6c96-s100-d20/model.safetensors"))
    save_network(Path("theirs/ckpt/model_100.safetensors"))
    play(make_pool(Path("pool")), out="out")
    if not (path := Path(file)).exists():
        path.parent.mkdir(exist_ok=True)
        path.write_text("plotly" if verb == "report" else "name,steps\n")
    before = path.read_bytes()
    with pytest.raises(LeagueError, match=r"belongs to the (pool|training run) in .*lost"):
        command(verb, "out", "--out", file)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("verb", "file"),
    [
        *product(["export", "rate"], ["pool/mine.csv", "pool/mine.parquet"]),
        ("export", "pool/games.sgf"),
        ("report", "pool/report.html"),
    ],
)
def test_a_commands_own_output_is_replaced_even_in_a_pool(verb, file):
    play(make_pool(Path("pool")), out="out")
    (outside := Path(Path(file).name)).write_text("old")
    for path in (outside, file, file):
        command(verb, "out", "--out", path)
        assert Path(path).stat().st_mtime > 0
        os.utime(path, (0, 0))
    assert outside.read_bytes() != b"old"


def test_a_figure_is_replaced_even_in_a_pool():
    play(make_pool(Path("pool")), out="out")
    for _ in range(2):
        command("style", "out", "--plot", "pool/style.html")
        assert Path("pool/style.html").stat().st_mtime > 0
        os.utime("pool/style.html", (0, 0))
