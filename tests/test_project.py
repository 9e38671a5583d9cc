"""The package: its public names, and what its commands import."""

import importlib
import re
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
        *("compare", "plot", "table", "Evaluator", "StepRating"),
        *("list_players", "change_players", "stored_scaling"),
        *("Methods", "methods", "PlayedSettings"),
        *("accuracy", "ask", "joseki", "openings", "match_openings", "report", "review", "style"),
    },
    "analysis": {"Accuracy", "Comparison", "Opinions", "Review", "Sequences", "Style", "plot"}
    | {"NamedSequences"},
    "selfplay": {"AlphaGoZeroNet", "Evaluation", "LeagueError", "evaluate"}
    | {"BatchEncoding", "ChessPosition", "IndexedEncoding", "Position", "Positions"}
    | {"ShogiPosition", "read_checkpoint"},
    "ratings": {"RatingError", "Ratings", "fit"},
}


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
    assert not imported & {"torch", "numba", "streamlit", "matplotlib"}


@pytest.mark.parametrize("arguments", ["--version", "run --pool checkpoints"])
def test_windows_is_told_of_wsl(arguments):
    script = "import sys; sys.modules['fcntl'] = None; import goleague.league.cli as c; c.main()"
    done = subprocess.run([sys.executable, "-c", script, *arguments.split()], capture_output=True)
    assert done.returncode == 1
    assert re.fullmatch(rb"Error: league runs on Linux and macOS.*WSL.*\n", done.stderr)
