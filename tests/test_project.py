"""The layout, the public names and the kernel cache."""

import ast
import importlib
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from support import ROOT

LAYERS = ["dashboard", "league", "analysis", "selfplay", "ratings"]
PUBLIC = {
    "dashboard": set(),
    "league": {
        *("Match", "Scaling", "Settings", "Standings", "Training"),
        *("demo", "export", "games", "match", "rate", "run", "scale", "train"),
        *("Import", "Selection", "import_games", "Tuning", "tune"),
        *("Check", "check", "Merge", "merge"),
        *("accuracy", "ask", "joseki", "openings", "report", "review", "style"),
    },
    "analysis": {"Accuracy", "Opinions", "Review", "Sequences", "Style", "plot"},
    "selfplay": {"AlphaGoZeroNet", "Evaluation", "LeagueError", "Position", "evaluate"},
    "ratings": {"RatingError", "Ratings", "fit"},
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down(layer):
    forbidden = [f"goleague.{above}" for above in LAYERS[: LAYERS.index(layer)]]
    forbidden += ["torch", "numba", "sqlite3", "sgfmill"] if layer == "ratings" else []
    for path in (ROOT / layer).rglob("*.py"):
        assert not [name for name in imports(path) if name.startswith(tuple(forbidden))], path


def test_every_package_is_in_the_wheels_list():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {path.parent for layer in LAYERS for path in (ROOT / layer).rglob("*.py")}
    assert set(listed) == {".".join(["goleague", *f.relative_to(ROOT).parts]) for f in folders}


@pytest.mark.parametrize("layer", LAYERS)
def test_public_names_are_few_and_documented(layer):
    package = importlib.import_module(f"goleague.{layer}")
    assert set(package.__all__) == PUBLIC[layer]
    for name in package.__all__:
        assert getattr(package, name).__name__ == name
        assert f"`{name}" in (ROOT / "docs/python.md").read_text()


@pytest.mark.parametrize("arguments", ["--help", "train --help", "rate a.csv", "rate a-league"])
def test_light_commands_import_nothing_heavy(arguments):
    from goleague.league.store.writer import write_league

    Path("a.csv").write_text("black,white,result\na,b,B\n")
    with write_league(Path("a-league")):
        pass
    command = [sys.executable, "-X", "importtime", "-m", "goleague.league", *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"\| +(\w+)", done.stderr))
    assert "typer" in imported
    assert not imported & {"torch", "numba", "streamlit"}


def test_links_in_the_docs_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_editing_a_helper_in_another_file_never_runs_stale_code(tmp_path):
    package = tmp_path / "goleague" / "selfplay"
    shutil.copytree(ROOT / "selfplay", package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "outer.py").write_text(
        "from goleague.selfplay.inner import answer\nfrom goleague.selfplay.jit import kernel\n"
        "@kernel\ndef ask(): return answer()\n"
    )
    (package / "inner.py").write_text(
        "from goleague.selfplay import constant\nfrom goleague.selfplay.jit import helper\n"
        "@helper\ndef answer(): return constant.VALUE\n"
    )
    script = "from goleague.selfplay.outer import ask; print(ask(), len(ask.stats.cache_hits))"
    environment = {**os.environ, "LEAGUE_CACHE": str(tmp_path / "cache")}
    outputs = []
    for value in (1, 1, 2):
        (package / "constant.py").write_text(f"VALUE = {value}\n")
        command = [sys.executable, "-B", "-c", script]
        outputs.append(subprocess.check_output(command, env=environment, text=True).split())
    assert outputs == [["1", "0"], ["1", "1"], ["2", "0"]]
    copy = shutil.copytree(package.parent, tmp_path / "elsewhere" / "goleague").parent
    assert subprocess.check_output(command, env=environment, cwd=copy).split() == [b"2", b"1"]


@pytest.mark.parametrize("arguments", ["--version", "run --pool checkpoints"])
def test_windows_is_told_of_wsl(arguments):
    script = "import sys; sys.modules['fcntl'] = None; import goleague.league.cli as c; c.main()"
    done = subprocess.run([sys.executable, "-c", script, *arguments.split()], capture_output=True)
    assert done.returncode == 1
    assert re.fullmatch(rb"Error: league runs on Linux and macOS.*WSL.*\n", done.stderr)
