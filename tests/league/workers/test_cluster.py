"""Leagues, matches and training on a real Ray cluster. The nodes cannot read the checkpoints."""

import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
import torch

from goleague.league import Settings, games, match, run, train
from goleague.league.progress import ProgressListener
from goleague.league.tournament.run import run_with_listener
from goleague.league.workers.ray.connection import connected
from goleague.league.workers.ray.loader_files import LoaderFiles
from goleague.selfplay import LeagueError
from goleague.selfplay.networks.loader import Loader
from support.clusters import require_ray, running_cluster
from support.leagues import (
    LEAGUE,
    assert_refused,
    is_running,
    league,
    make_pool,
    mock_command,
    save_network,
    wait_until,
)

LOADER = """
import torch
from parts.shape import SIZE
from goleague.selfplay import AlphaGoZeroNet

def load(path):
    torch.manual_seed(int(path.read_text()))
    return AlphaGoZeroNet(SIZE, 1, 8), "alphago-zero"
"""
CRASH_IN_PLAY = """
import os, sys
if "goleague.league.workers.worker" in " ".join(sys.orig_argv):
    from goleague.selfplay.arena.arena import Arena
    Arena.start = lambda *_: os._exit(3)
"""


@pytest.fixture(scope="module")
def cluster():
    with running_cluster() as running:
        yield running


@pytest.fixture
def private(tmp_path):
    """A folder by a path that leads there from this process alone."""
    if not Path("/proc/self/fd").is_dir():
        pytest.skip("hiding a folder from the nodes needs Linux")
    descriptor = os.open(tmp_path, os.O_RDONLY)
    yield Path(f"/proc/self/fd/{descriptor}")
    os.close(descriptor)


class Script(ProgressListener):
    """Moves a generator on whenever the run reports progress."""

    def __init__(self, steps):
        self.said, self._steps = [], steps(self)

    def note(self, text):
        self.said.append(text)

    warn = note

    def playing(self, progress):
        assert progress.seconds < 300, self.said
        self.progress = progress
        next(self._steps, None)

    def has_said(self, phrase):
        return any(phrase in text for text in self.said)


def scheduled_games(folder):
    with closing(sqlite3.connect(Path(folder, "league.sqlite"))) as connection:
        return sorted(connection.execute("SELECT black, white, round, seed FROM games"))


def test_a_node_is_killed_and_exactly_the_games_asked_for_are_played(cluster, private, capfd):
    victim = cluster.add()
    asked = {"pool": make_pool(private / "pool"), "baseline": ["none"], "visits": 1, "seed": 1}
    asked |= {"games": 1200, "schedule": "round-robin"}

    def steps(script):
        while not script.progress.counted:
            yield
        assert len(list(cluster.folder.glob("league-cache-*/*/net*.safetensors"))) >= 3
        victim.kill()

    victim.wait()
    script = Script(steps)
    standings = run_with_listener(Settings(**asked, out="out", ray=cluster.address), script)
    assert script.has_said("is lost, with 1 worker")
    assert (standings.games, standings.left_out) == (1200, {})
    run(Settings(**asked | {"pool": "pool"}, out="undisturbed"), quiet=True)
    assert scheduled_games("out") == scheduled_games("undisturbed")
    assert capfd.readouterr() == ("", "")


def test_with_no_worker_left_a_watch_waits_and_a_sound_node_that_joins_gets_the_work(
    cluster, private, tmp_path
):
    # The watch's own worker must read it too, and works in the same folder as this process.
    pool, joined, copies = make_pool(private.parents[1] / "cwd" / "pool"), [], set()
    Path("sitecustomize.py").write_text("import sys; sys.modules['goleague'] = None")

    def steps(script):
        joined.append(cluster.add(PYTHONPATH=str(tmp_path)))
        save_network(pool / "late.safetensors", seed=9, steps=999)
        joined[0].kill()
        while not all(map(script.has_said, ["late joins", "Waiting for a node", "league or none"])):
            yield
        joined.append(cluster.add())
        while True:
            copies.update(path.name for path in cluster.folder.glob("league-cache-*/*/*"))
            yield

    script, asked = Script(steps), {"games": 200, "precision": 1, "watch": True, "visits": 1}
    settings = Settings(**asked, pool=pool, out="out", baseline=["none"], ray="auto")
    with connected(cluster.address):
        import ray

        ray.get(ray.util.placement_group([{"CPU": 1}]).ready())  # Another job has the head.
        joined.append(cluster.add())
        joined[0].wait()
        standings = run_with_listener(settings, script)
    for node in joined:
        node.kill()
    assert script.has_said("joins with 1 worker")
    assert (standings.games, standings.left_out) == (200, {})
    assert "late" in games("out")["black"]
    assert "late.safetensors" in copies


def test_a_node_whose_workers_keep_crashing_is_left_out(cluster, tmp_path):
    Path("sitecustomize.py").write_text(CRASH_IN_PLAY)
    (bad := cluster.add(PYTHONPATH=str(tmp_path))).wait()
    asked = {"baseline": ["random", "rollout@visits=9"], "size": 5, "schedule": "round-robin"}

    def steps(script):
        while not script.has_said("is left out. Its workers crash"):
            yield
        counted = script.progress.counted
        while script.progress.counted == counted:
            yield
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_with_listener(
            Settings(**asked, games=10**6, out="out", ray=cluster.address), Script(steps)
        )
    bad.kill()
    assert games("out")["winner"].null_count() == 0


def test_a_match_takes_its_loader_and_an_engines_network_along(cluster, private, monkeypatch):
    Path("code/parts").mkdir(parents=True)
    Path("code/mine.py").write_text(LOADER)
    Path("code/parts/shape.py").write_text("SIZE = 5")
    Path("a.weights").write_text("1")
    save_network(Path("b.safetensors"))
    Path("katago").write_text(f'#!/bin/sh\ntest -s "$3" -a -s "$5" && {mock_command("pass")}')
    Path("katago").chmod(0o755)
    shutil.copy("katago", cluster.programs)
    monkeypatch.setenv("PATH", f"{private}:{os.environ['PATH']}")
    loader_files = LoaderFiles.here(Loader("code/mine.py:load"))
    monkeypatch.setattr(LoaderFiles, "here", lambda _: loader_files)
    shutil.rmtree("code")

    settings = Settings(loader="code/mine.py:load", visits=2, games=4, ray=cluster.address)
    opponent = f"katago@model={private}/b.safetensors"
    settings = replace(settings, referee=f"{private}/b.safetensors", out="out")
    result = match(f"{private}/a.weights", opponent, settings, quiet=True)
    assert result.games == 4
    assert set(games("out")["settled_by"].drop_nulls()) == {"referee"}


def test_training_sends_each_new_checkpoint(cluster, private):
    shape = {"size": 5, "blocks": 1, "channels": 8, "visits": 4, "generation": 4}
    trained = train(private / "run", games=16, ray=cluster.address, quiet=True, **shape)
    assert (trained.games, len(games(trained.record))) == (16, 16)
    assert trained.history["player"].n_unique() == 3


def test_a_cluster_with_another_league_is_refused(cluster, monkeypatch):
    monkeypatch.setattr("goleague.league.workers.ray.node_client.code_version", lambda: "9.9")
    with pytest.raises(LeagueError, match=r"No node can play.* has league 0\S+, not 9.9. Install"):
        match("random", "rollout", Settings(ray=cluster.address), quiet=True)


def test_an_address_where_nothing_answers_is_refused():
    require_ray()
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        settings = Settings(baseline=["random", "rollout"], out="out", ray=address)
        with pytest.raises(LeagueError, match=f"Nothing answers at {address}.*--ray local"):
            run(settings, quiet=True)
    assert not Path("out").exists()


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
def test_a_cluster_of_its_own_does_not_wait_for_a_gpu():
    require_ray()
    plain = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    done = league("match", "random", "rollout", "--ray=local", "--device=cuda", env=plain)
    assert_refused(done, "no GPU on this machine")


def test_without_ray_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(LeagueError, match=r'pip install "\.\[ray\]"'):
        match("random", "rollout", Settings(ray="local"), quiet=True)


def test_a_cluster_of_its_own_stays_on_loopback_says_nothing_and_ends_with_ctrl_c():
    require_ray()
    Path("league.toml").write_text('ray = "local"\nbaseline = ["random", "rollout@visits=9"]')
    command = [*LEAGUE, "run", "--out=out", "--size=5", "--games=10000000", "--workers=1", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    plain = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}

    def has_games():
        assert process.poll() is None, process.stderr.read()
        with suppress(LeagueError):
            return len(games("out"))

    with subprocess.Popen(command, env=plain, start_new_session=True, **pipes) as process:
        try:
            wait_until(has_games)
            family = psutil.Process(process.pid).children(recursive=True)
            hosts = {end.laddr.ip for member in family for end in member.net_connections()}
            (raylet,) = (member for member in family if member.name() == "raylet")
            folder = Path(raylet.environ()["HOME"])
            loaded = Path(f"/proc/{process.pid}/maps").read_text() if psutil.LINUX else ""
            os.killpg(process.pid, signal.SIGINT)
            stdout, stderr = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, json.loads(stdout)["games"]) == (130, len(games("out")))
    assert [line for line in stderr.splitlines() if "ray" in line.lower()] == [
        "Workers     1 on cpu, on 1 node of Ray"
    ]
    assert hosts <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert "libtorch" not in loaded
    assert "llvmlite" not in loaded
    wait_until(lambda: not any(map(is_running, family)))
    assert not folder.exists()


def test_a_player_that_fails_on_one_node_plays_on_the_others(cluster, private, monkeypatch):
    """The second node lacks the engine. The checkpoints are prefixes, which only the head gets."""
    for steps in (1, 2):
        Path("pool").mkdir(exist_ok=True)
        for ending in ("index", "data-00000-of-00001"):
            Path(f"pool/net-{steps}.{ending}").write_text(f"{steps}")
    Path("mine").write_text(f'#!/bin/sh\ntest -s "$1.index" && {mock_command("pass")}')
    Path("mine").chmod(0o755)
    shutil.copy("mine", cluster.programs)
    (bare := cluster.add(PATH=os.environ["PATH"])).wait()
    monkeypatch.setenv("PATH", f"{private}:{os.environ['PATH']}")
    asked = {"pool": private / "pool", "engine_template": "mine {checkpoint}", "size": 5}
    asked |= {"baseline": ["random"], "games": 60, "schedule": "round-robin", "out": "out"}
    script = Script(lambda script: iter(()))
    standings = run_with_listener(Settings(**asked, ray=cluster.address), script)
    bare.kill()
    assert script.has_said("goes on playing on other nodes only")
    assert (standings.left_out, standings.players["games"].to_list()) == ({}, [40] * 3)
