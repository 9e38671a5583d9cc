"""Small pools, mock engines and the command line."""

import json
import shlex
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import torch

from goleague.selfplay import AlphaGoZeroNet
from goleague.selfplay.networks.checkpoint_files import digest
from goleague.selfplay.players.specs import Weights

LEAGUE = [sys.executable, "-P", "-m", "goleague.league"]


def save_network(path, seed=0, size=5, **training):
    torch.manual_seed(seed)
    AlphaGoZeroNet(size, blocks=1, channels=8).save(path, **training)
    return path


def make_pool(folder, count=3, size=5):
    for step in range(count):
        save_network(folder / f"net{step}.safetensors", step, size, steps=100 * step)
    return folder


def weights(path):
    return Weights(path, digest(path))


def mock_command(*arguments):
    script = Path(__file__).with_name("mock_engine.py")
    return shlex.join([sys.executable, "-I", "-S", str(script), *map(str, arguments)])


def league(*arguments, **options):
    return subprocess.run(
        [*LEAGUE, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
    )


def league_json(*arguments, **options):
    done = league(*arguments, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def assert_refused(done, *phrases):
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    assert "LEAGUE_DEBUG" not in done.stderr
    for phrase in phrases:
        assert phrase in done.stderr


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return outcome


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
