"""The manual's links lead somewhere, and its examples run.

Each page runs from top to bottom in a scratch folder. `docs/development.md` has the conventions.
"""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
import urllib.request
import zipfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import torch
import typer
from typer.testing import CliRunner

from goleague.league.cli import app
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.user_code import import_function
from support import ROOT, library, missing, program
from support.leagues import LEAGUE, mock_command, wait_until

# These flags are appended to each command of that name, and override its own.
SHORTENED = {
    "demo": "--games 32 --no-dashboard",
    "run": "--games 12 --visits 2 --workers 1",
    "compare": "--games 120 --visits 2 --workers 1",
    "match": "--games 24 --visits 2 --workers 1",
    "scale": "--games 8 --workers 1",
    "tune": "--trials 2 --trial-games 2 --confirm 2 --visits 2 --workers 1",
    "train": "--games 8 --generation 8 --workers 1",
    "experiment": "--workers 1",
    "review": "--visits 2",
    "gtp": "--visits 2",
    "dashboard": "--no-browser",
}
NOT_RUN = re.compile(r"^# Not run in CI: it \w", re.MULTILINE)
FAILED, UNDECIDED = 3, 4  # A shortened gate or SPRT may end with these statuses.

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FOLDERS = ("docs", "data", "league", "selfplay", "analysis", "ratings", "dashboard", "tests", ".ci")
PAGES = sorted([*ROOT.glob("*.md"), *(p for top in FOLDERS for p in (ROOT / top).rglob("*.md"))])

MODEL = """
import torch

class Net(torch.nn.Module):
    def __init__(self, planes=17):
        super().__init__()
        self.policy, self.value = torch.nn.Linear(81 * planes, 82), torch.nn.Linear(81 * planes, 1)

    def forward(self, x):
        return self.policy(x.flatten(1)), self.value(x.flatten(1)).tanh()
"""


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page):
    return FENCE.findall(page.read_text())


def runnable_blocks(page):
    return [
        (language, text)
        for language, text in blocks(page)
        if language != "text" and not NOT_RUN.search(text)
    ]


def shell_lines(text):
    return [line for line in text.replace("\\\n", " ").splitlines() if line and line[0] != "#"]


def prose(page):
    return FENCE.sub("", page.read_text())


def anchors(page):
    """Return the anchors that GitHub makes of the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Yield the file and the anchor of each link within the repository."""
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        name, _, anchor = target.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


@each(PAGES)
def test_links_and_their_anchors_lead_somewhere(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file), f"{file.name} has no #{anchor}"


def test_the_readme_links_to_every_page_and_every_picture_is_shown():
    assert set((ROOT / "docs").rglob("*.md")) <= {file for file, _ in links(ROOT / "README.md")}
    shown = {file for page in PAGES for file, _ in links(page)}
    assert set((ROOT / "docs" / "pictures").iterdir()) <= shown


@each([page for page in PAGES if NOT_RUN.search(page.read_text())])
def test_commands_that_cannot_run_here_have_real_flags(page):
    commands = typer.main.get_command(app).commands
    texts = [text for _, text in blocks(page) if NOT_RUN.search(text)]
    lines = [shlex.split(line, comments=True) for text in texts for line in shell_lines(text)]
    calls = [words[words.index("league") + 1 :] for words in lines if "league" in words[:2]]
    assert calls
    for name, *arguments in calls:
        commands[name].make_context(name, arguments)  # It raises for wrong usage.


@pytest.fixture
def _users_files(monkeypatch):
    """Write the files that the examples take for granted."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))
    monkeypatch.syspath_prepend(Path.cwd())
    series = ROOT / "league" / "series"
    checkpoints = sorted(series.glob("*.safetensors"))
    Path("checkpoints").mkdir()
    for checkpoint in checkpoints[5::5]:
        shutil.copy(checkpoint, "checkpoints")
    shutil.copy(checkpoints[-1], "new.safetensors")
    shutil.copy(checkpoints[-2], "best.safetensors")
    shutil.copytree(ROOT / "data/games/reference", "data/games/reference")

    Path("my_model.py").write_text(MODEL)
    Path("weights").mkdir()
    for step in (900, 1000):
        torch.manual_seed(step)
        torch.save(runpy.run_path("my_model.py")["Net"]().state_dict(), f"weights/step_{step}.pt")
    Path("my-engine").write_text(f'#!/bin/sh\nexec {mock_command("resign", 5)} "$@"\n')
    Path("my-engine").chmod(0o755)

    with zipfile.ZipFile("pros.zip", "w") as archive:
        for number in range(24):
            archive.writestr(f"{number}.sgf", random_sgf(number))
    yield
    import_function.cache_clear()
    for module in ("my_model", "my_loader", "my_lightning", "my_jax", "my_encoding"):
        sys.modules.pop(module, None)


def write_other_libraries_files():
    """Write weights as a JAX program and Lightning would."""
    for name in ("jax", "minioslcc", "onnxruntime", "onnxscript"):
        library(name)
    np.savez("step_1000.npz", policy=np.zeros((81 * 17, 82)), value=np.zeros(81 * 17))
    weights = {f"net.{name}": it for name, it in torch.load("weights/step_1000.pt").items()}
    torch.save({"state_dict": weights, "hyper_parameters": Path("runs")}, "step=1000.ckpt")


def random_sgf(number):
    points = [column + row for row in "abcdefghi" for column in "abcdefghi"] + [""]
    moves = Go(9, 7).random_state(40, number).moves
    nodes = "".join(f";{'BW'[turn % 2]}[{points[move]}]" for turn, move in enumerate(moves))
    players = f"PB[player {number % 3}]PW[player {(number + 1) % 3}]"
    return f"(;SZ[9]KM[7]DT[{2010 + number // 2}]{players}RE[{'BW'[number % 2]}+1]{nodes})"


def shell(line):
    return subprocess.run(["bash", "-c", line], capture_output=True, text=True, check=True).stdout


def visit_dashboard(arguments):
    with subprocess.Popen([*LEAGUE, *arguments], stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())

            def answers():
                assert server.poll() is None
                with suppress(OSError), browser.open(address, timeout=10) as reply:
                    return reply.status == 200

            wait_until(answers)
        finally:
            server.terminate()
            server.communicate(timeout=60)


def run_league(line):
    """Run a command in this process, whose workers start faster. Bash expands its words."""
    words = shell(f"league() {{ printf '%s\\0' \"$@\"; exit; }}; {line}").split("\0")[:-1]
    name, arguments = words[0], words + SHORTENED.get(words[0], "").split()
    if name == "compare" and "data/games" in words[1]:  # A league plays nothing.
        arguments = words
    if "--out teacher" in line:  # One game in 20 is held out, and a few games may include none.
        arguments += ["--games", "400", "--visits", "1"]
    if name == "match" and "miniosl" in line:
        arguments += ["--games", "2", "--max-moves", "10"]
    if "gnugo" in line:
        program("gnugo")
    if "stockfish" in line:
        program("stockfish")
    if name == "tune" and not find_spec("botorch"):
        missing("BoTorch")
    if name == "dashboard":
        visit_dashboard(arguments)
    elif name == "gtp":
        asked = "boardsize 9\ngenmove b\nquit\n"
        replies = subprocess.check_output([*LEAGUE, *arguments], input=asked, text=True)
        assert re.search(r"= [A-J]\d", replies)
    else:
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
        statuses = (0, FAILED, UNDECIDED) if {"--gate", "--sprt"} & set(words) else (0,)
        assert done.exit_code in statuses, f"{line}\n{done.output}"
        assert "left out" not in done.output.lower() or name not in ("run", "demo"), done.output


def run_shell_line(line):
    first, second, *_ = line.split()
    if first == "league":
        run_league(line)
    elif first == "make":  # Its targets install packages or run these tests.
        assert f"\n{second}:" in (ROOT / "Makefile").read_text()
    else:
        assert first in ("mkdir", "cp"), f"Mark the block as not run in CI: {line}"
        shell(line)


@each([page for page in PAGES if runnable_blocks(page)])
@pytest.mark.usefixtures("_users_files")
def test_a_pages_examples_run(page):
    if page.name == "tutorial.md":
        shutil.rmtree("checkpoints")  # The demo makes it.
    if page.name == "load-your-model.md":
        write_other_libraries_files()
    names = {"__name__": "example"}
    for language, text in runnable_blocks(page):
        if named := re.match(r"# (\w+\.\w+)\n", text):
            Path(named[1]).write_text(text)
        if language == "python":
            exec(compile(text, page, "exec"), names)
        elif language == "sh":
            for line in shell_lines(text):
                run_shell_line(line)
        else:
            assert named, "A block of settings must begin with its file's name."
