"""No cluster that league starts, advises or uses is open to a client without its token."""

import os
import re
import subprocess
import sys

import pytest

from support import ROOT
from support.clusters import require_ray, running_cluster
from support.leagues import assert_refused, league, league_json

MATCH = ("match", "random", "rollout@visits=4", "--size=5", "--games=2")
STRANGER = "import ray, sys; ray.init(sys.argv[1])"
IMPORTS_RAY_FIRST = """
import ray, subprocess, sys
from goleague.league.workers.ray.connection import connected

with connected("local"):
    address = ray.get_runtime_context().gcs_address
    print(subprocess.run([*sys.argv[1:], address], capture_output=True).stderr, file=sys.stderr)
"""


def stranger(**environment):
    """The command of a client with these settings, but for its address."""
    settings = {"RAY_NUM_REDIS_GET_RETRIES": "1", "RAY_py_gcs_connect_timeout_s": "1"} | environment
    return ["env", *map("=".join, settings.items()), sys.executable, "-c", STRANGER]


@pytest.fixture(autouse=True)
def _as_a_user_who_has_set_nothing(monkeypatch):
    require_ray()
    monkeypatch.delenv("RAY_AUTH_MODE", raising=False)


def test_a_cluster_by_the_manuals_recipe_admits_league_and_no_stranger(monkeypatch):
    manual = (ROOT / "docs/how-to/use-a-cluster.md").read_text()
    recipes = [block for block in manual.split("```")[1::2] if "ray start" in block]
    (mode,) = {re.search(r"(?s)export RAY_AUTH_MODE=(\w+).*ray start", r)[1] for r in recipes}
    with running_cluster(RAY_AUTH_MODE=mode) as cluster:
        for client in (
            stranger(RAY_AUTH_MODE="disabled"),
            stranger(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN="a guess"),
        ):
            done = subprocess.run([*client, cluster.address], capture_output=True, text=True)
            assert done.returncode
            assert "token" in done.stderr
        monkeypatch.delenv("RAY_AUTH_MODE")
        assert league_json(*MATCH, "--ray", cluster.address)["games"] == 2


def test_an_open_cluster_is_refused_unless_the_user_says_that_it_is_meant(monkeypatch):
    with running_cluster(RAY_AUTH_MODE="disabled") as cluster:
        assert league_json(*MATCH, "--ray", cluster.address)["games"] == 2
        monkeypatch.delenv("RAY_AUTH_MODE")
        monkeypatch.setenv("RAY_ADDRESS", cluster.address)  # Other tests have clusters too.
        for address in (cluster.address, "auto"):
            assert_refused(league(*MATCH, "--ray", address), "asks for no token")


def test_a_cluster_of_its_own_demands_a_token_whatever_was_imported_first():
    command = [sys.executable, "-c", IMPORTS_RAY_FIRST, *stranger(RAY_AUTH_MODE="disabled")]
    environment = os.environ | {"RAY_AUTH_MODE": "disabled"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=200)
    assert done.returncode == 0, done.stderr
    assert re.search("(?i)authentication", done.stderr)
