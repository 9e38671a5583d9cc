"""Whole games in Numba's CUDA simulator, whose threads are real and whose indices are checked.

It must be chosen before Numba is imported, so this file is also the script that plays them.
"""

import os
import subprocess
import sys
from pathlib import Path

from goleague.selfplay.arena.arena import Arena
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.players.specs import RandomPlayer
from goleague.selfplay.search.capacity import Capacity, plan_capacity
from goleague.selfplay.search.gpu import startup
from goleague.selfplay.search.params import SearchParams
from support import ROOT
from support.devices import CPU, hash_player, play_both_ways, requests_for

RULES = Go(5, 0.5)


def test_whole_games_in_the_simulator_are_the_cpus():
    settings = {"NUMBA_ENABLE_CUDASIM": "1", "PYTHONPATH": str(ROOT / "tests")}
    command = [sys.executable, "-P", __file__]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def main():
    with Arena(RULES, plan_capacity(Go(5, 7), 1, True, 1 << 24), CPU, trees="cpu"):
        assert "numba.cuda" not in sys.modules
    startup.cache_folder = lambda *_: Path.cwd()  # So that no earlier check is remembered.
    zero = hash_player(5, "alphago-zero", SearchParams(4, noise=0.25))
    gumbel = hash_player(5, "katago", SearchParams(3, gumbel=2), seed=1)
    requests = requests_for([(zero, gumbel), (RandomPlayer(), zero), (gumbel, RandomPlayer())])
    capacity = Capacity(2, 2, 4, keeps_policies=True, encoder_threads=1)
    results, arena = play_both_ways(RULES, requests, capacity, CPU)
    assert not arena._cpu.records["seed"].any()
    assert all(result.ending == "passes" and result.policies.any() for result in results)
    assert list(Path.cwd().glob("checked-*"))


if __name__ == "__main__":
    main()
