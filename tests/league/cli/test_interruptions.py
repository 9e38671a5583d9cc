"""Runs that are stopped, killed or out of disk space."""

import json
import os
import re
import resource
import signal
import subprocess
from contextlib import contextmanager, suppress

import psutil
import pytest

from goleague.league import games
from goleague.selfplay import LeagueError
from support.leagues import (
    LEAGUE,
    assert_refused,
    is_running,
    league,
    mock_command,
    wait_until,
)
from support.records import command_json

RUN = [
    "run",
    "--out",
    "out",
    "--size",
    "5",
    "--baseline",
    "random",
    "--baseline",
    "rollout@visits=9",
]


def recorded():
    with suppress(LeagueError):
        return games("out").rows()
    return []


@contextmanager
def endless_run():
    """Yield a run that has counted games and has a stuck engine, and the processes it started."""
    engine = ["--engine", f"stuck={mock_command('hang', 2)}", "--engine-games", "1"]
    command = [*LEAGUE, *RUN, *engine, "--games", "10000000", "--workers", "2", "--json"]
    pipe = subprocess.PIPE
    run = subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, start_new_session=True)

    def descendants():
        children = psutil.Process(run.pid).children(recursive=True)
        # Each of the two workers has a reaper, an engine and the engine's child.
        return children if len(children) == 8 else []

    try:
        wait_until(recorded)
        yield run, wait_until(descendants)
    finally:
        run.kill()
        run.communicate()


def assert_resumes(before):
    kept = recorded()
    assert kept[: len(before)] == before
    total = sum(row[3] is not None for row in kept) + 10
    assert command_json(*RUN, "--games", total, "--workers", 1)["games"] == total
    assert recorded()[:-10] == kept


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_prints_its_table_and_leaves_no_process(stop):
    with endless_run() as (run, processes):
        assert_refused(league(*RUN), "Another run is playing in out")
        before = recorded()
        os.killpg(run.pid, stop)
        stdout, stderr = run.communicate(timeout=60)
        assert not any(map(is_running, processes[:2]))
        wait_until(lambda: not any(map(is_running, processes)))
    assert (run.returncode, json.loads(stdout)["games"]) == (130, len(recorded()))
    assert "repeat the command" in stderr
    assert "Traceback" not in stderr
    assert_resumes(before)


@pytest.mark.parametrize("killed", ["coordinator", "worker", "both"])
def test_kill_9_loses_no_counted_game_and_leaves_no_process(killed):
    with endless_run() as (run, processes):
        before = recorded()
        if killed != "coordinator":
            psutil.Process(run.pid).children()[0].kill()
        if killed != "worker":
            run.kill()
        stderr = run.communicate(timeout=60)[1]
        wait_until(lambda: not any(map(is_running, processes)))
    assert killed != "worker" or "A worker was killed by signal 9" in stderr
    assert_resumes(before)


def test_a_full_disk_loses_no_counted_game():
    command_json(*RUN, "--games", 10, "--workers", 1)  # The limit is not meant for the caches.

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    done = league(*RUN, "--games", 1_000_000, "--workers", 1, preexec_fn=small_disk)
    assert_refused(done, "league.sqlite", "disk full")
    announced = re.findall(r"([\d,]+)/1,000,000 games", done.stderr)
    assert len(recorded()) >= int(announced[-1].replace(",", "")) >= 10
    assert_resumes(recorded())
