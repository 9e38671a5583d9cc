"""Numba's disk cache never gives stale code, or another game's."""

import os
import re
import shutil
import subprocess
import sys
import threading

import numba
import pytest

from goleague.selfplay.core.game import load_game
from goleague.selfplay.core.jit import cached_by_sources
from goleague.selfplay.core.rules import CompiledRules
from support import ROOT

# `descend` is shared by all games, and is too large to be inlined. Here it plays square 3. The
# script prints the mover's marks, and whether the kernel came from the cache.
PROBE = """
from goleague.selfplay.search.buffers import tree_of
from goleague.selfplay.search.puct import descend
from goleague.selfplay.search.tree import reset_tree
def probe(buffers):
    tree, slot = tree_of(buffers, 0, 1), buffers.slots[0]
    reset_tree(tree)
    tree.nodes[0].visits, tree.nodes[0].legal, tree.nodes[0].untried = 1, 1, 0
    tree.moves[0, 0], slot.sides[1].margin_scale = 3, 1
    descend(tree, slot.sides[1], slot.position)
"""
PLAY = """
import sys
from goleague.selfplay.core.game import load_game
from goleague.selfplay.search.allocation import allocate_buffers, new_slot
from probe import probe
for name in sys.argv[1:]:
    game = load_game(name)()
    buffers = allocate_buffers(game, slots=1, visits=1)
    buffers.slots[0] = new_slot(game, seed=0)
    (kernel := game.kernels.kernel(probe))(buffers)
    print(buffers.slots[0]["position"]["marks"].sum(), len(kernel.stats.cache_hits))
"""


def run(folder, script, *arguments):
    environment = os.environ | {"LEAGUE_CACHE": str(folder / "cache")}
    command = [sys.executable, "-B", "-c", script, *arguments]
    return subprocess.check_output(command, env=environment, cwd=folder, text=True).splitlines()


def copy_game(folder, name):
    (folder / "probe.py").write_text(PROBE)
    package = folder / f"goleague_{name}"
    shutil.copytree(ROOT / "tests/goleague_tictactoe", package)
    for file in package.glob("*.py"):
        file.write_text(file.read_text().replace("tictactoe", name))
    return package


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_games_that_were_compiled_apart_keep_their_own_rules_in_one_process(tmp_path):
    copy_game(tmp_path, "first")
    rules = copy_game(tmp_path, "second") / "rules.py"
    edit(rules, "    path=np.uint64,", "    path=np.uint64,\n    more=np.int64,")
    edit(rules, "|= 1 << move", "|= 1 << move + 9")
    apart = [run(tmp_path, PLAY, name)[0] for name in ("first", "second")]
    assert apart == ["8 0", f"{8 << 9} 0"]
    assert run(tmp_path, PLAY, "first", "second") == ["8 1", f"{8 << 9} 1"]


def test_an_edit_to_a_game_outside_goleague_reaches_the_shared_kernels(tmp_path):
    package = copy_game(tmp_path, "edited")
    (package / "constants.py").write_text("SHIFT = 0\n")
    edit(package / "rules.py", "|= 1 << move", "|= 1 << move + SHIFT")
    edit(
        package / "rules.py",
        "import numpy as np",
        "import numpy as np\nfrom .constants import SHIFT",
    )
    assert run(tmp_path, PLAY, "edited") + run(tmp_path, PLAY, "edited") == ["8 0", "8 1"]
    edit(package / "constants.py", "0", "9")
    assert run(tmp_path, PLAY, "edited") == [f"{8 << 9} 0"]


def test_an_edit_to_a_helper_in_another_file_is_seen_and_a_copy_shares_the_cache(tmp_path):
    package = tmp_path / "goleague" / "selfplay"
    shutil.copytree(ROOT / "selfplay", package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "outer.py").write_text(
        "from goleague.selfplay.inner import answer\n"
        "from goleague.selfplay.core.jit import kernel\n"
        "@kernel\ndef ask(): return answer()\n"
    )
    (package / "inner.py").write_text(
        "from goleague.selfplay import constant\nfrom goleague.selfplay.core.jit import helper\n"
        "@helper\ndef answer(): return constant.VALUE\n"
    )
    script = "from goleague.selfplay.outer import ask; print(ask(), len(ask.stats.cache_hits))"
    outputs = []
    for value in (1, 1, 2):
        (package / "constant.py").write_text(f"VALUE = {value}\n")
        outputs += run(tmp_path, script)
    assert outputs == ["1 0", "1 1", "2 0"]
    elsewhere = shutil.copytree(package.parent, tmp_path / "elsewhere" / "goleague").parent
    (elsewhere / "cache").symlink_to(tmp_path / "cache")
    assert run(elsewhere, script) == ["2 1"]


def test_two_games_cannot_share_a_type_of_position_or_leave_a_stub_out():
    rules = load_game("tictactoe")().kernels
    with pytest.raises(TypeError, match=re.escape(f"mine and {rules.module} need different")):
        CompiledRules("mine", rules.position, rules.scratch, 9, **rules.functions)
    with pytest.raises(TypeError, match="one function for each stub"):
        CompiledRules("mine", rules.position, rules.scratch, 9, play=rules.functions["play"])


def test_one_thread_does_not_end_another_threads_use_of_the_cache():
    """An engine's thread may make a kernel while the search's thread makes one."""
    has_entered, has_other_left, seen = threading.Event(), threading.Event(), []

    def make_kernel():
        with cached_by_sources("goleague.selfplay.core.rng"):
            has_entered.set()
            has_other_left.wait()
            seen.append(numba.config.CACHE_LOCATOR_CLASSES)

    with cached_by_sources("goleague.selfplay.core.state"):
        wanted, thread = numba.config.CACHE_LOCATOR_CLASSES, threading.Thread(target=make_kernel)
        thread.start()
        has_entered.wait(0.2)  # It has to wait for this thread.
    has_other_left.set()
    thread.join()
    assert seen == [wanted]
