"""Describes what users' scripts rely on: flags, JSON keys and the public Python names.

The three JSON files beside this one hold the descriptions. After adding to the interface, run:

    PYTHONPATH=tests .venv/bin/python -m compatibility.interface

Its diff should only add to those files. Anything that it removes or changes breaks a user's script.
"""

import dataclasses
import inspect
import json
import shlex
import shutil
from contextlib import chdir
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import typer
from typer.testing import CliRunner

from goleague import analysis, league, ratings, selfplay
from goleague.league.cli import app

HERE = Path(__file__).parent

_PLAY = "--size 5 --seed 1 --workers 1"
COMMAND_LINES = [
    "demo --no-dashboard --games 2",
    f"run --pool run --baseline random --visits 2 --games 12 {_PLAY}",
    "check mistaken.pt --loader support.mistakes:load",
    "rate league-format-3 --cross-table --nash --trend --rank random=30k",
    "rate results.csv",
    f"match rollout@visits=8 random --games 4 --sprt 0 50 {_PLAY}",
    f"scale rollout --visits 2,8 --games 8 {_PLAY}",
    f"compare methods --visits 2 --games 24 --reach 0 {_PLAY}",
    "players league-format-3",
    "plot league-format-3 --out figure.pdf",
    f"tune rollout@visits=4 --trials 2 --trial-games 2 --confirm 2 {_PLAY}",
    "joseki games.sgf --length 3 --reference games.sgf --after 2015 --transpositions",
    "openings league-format-3 --length 1",
    "style league-format-3",
    "ask run --moves C3",
    "accuracy run --reference league-format-3 --positions 8",
    "review run/record --net run/step-0000029.safetensors --game 1 --visits 2",
    "eval run/step-0000029.safetensors",
    "report league-format-3",
    "import games.sgf damaged.sgf --out imported",
    "merge league-format-2 league-format-3 --out merged",
    "games league-format-3",
    "export league-format-3 --out exported.sgf --notable",
    "train --out run --games 17 --workers 1",
    "fit evaluation league-format-3 --out evaluation.json",
    "experiment experiment.toml --workers 1",
    "bench sprt --repetitions 2",
]
_INPUTS = {
    # The earlier checkpoint wins, so that there are rows of `regressions` and `forgetting`.
    "results.csv": "black,white,result\n" + "step1,step2,B\nstep2,step1,W\n" * 40,
    # The joseki changes after 2015, so that there are rows of `changes`.
    "games.sgf": "".join(
        f"(;SZ[19]PB[a]PW[b]RE[B+R]DT[{year}-01-{day}];B[pd];W[{reply}];B[nc];W[rd];B[dp])"
        for year, reply in [(2010, "qf"), (2020, "qc")]
        for day in range(10, 30)
    ),
    "mistaken.pt": "step-0025051.safetensors",
    "mistake.txt": "negated",
    "damaged.sgf": "(;SZ[99];B[aa])",
    "experiment.toml": """
        title = "Two baselines"
        size = 5
        players = { baselines = ["random", "rollout@visits=4"] }
        rate = { games = 4, seed = 1 }
    """,
}
_KEYED_BY_VERTEX = ("policy", "ownership")


def flags():
    """For each command, its arguments by position and its flags by name."""
    group = typer.main.get_command(app)
    return {name: _flags_of(it) for name, it in {"league": group, **group.commands}.items()}


def _flags_of(command):
    arguments = [it for it in command.params if it.param_type_name == "argument"]
    options = [it for it in command.params if it.param_type_name == "option"]
    described = {f"argument {n}": _usage(it) for n, it in enumerate(arguments, start=1)}
    for option in options:
        described |= dict.fromkeys(option.opts, _usage(option))
        described |= dict.fromkeys(option.secondary_opts, f"turns off {option.opts[0]}")
    return described


def _usage(parameter):
    values = 0 if getattr(parameter, "is_flag", False) else abs(parameter.nargs)
    words = [("no value", "one value", "two values")[values]]
    if parameter.multiple or parameter.nargs < 0:
        words.append("repeats")
    if parameter.required:
        words.append("required")
    elif parameter.default is not None:
        words.append(f"default {parameter.default}")
    return ", ".join(words)


def json_keys(command_line):
    """Runs a command beside a copy of `files/`, and returns paths such as `players[].name`."""
    for name, text in _INPUTS.items():
        Path(name).write_text(text)
    if command_line.startswith("compare"):
        _write_methods()
    done = CliRunner().invoke(app, [*shlex.split(command_line), "--json"], catch_exceptions=False)
    assert done.stdout, done.stderr
    return sorted({path.removeprefix(".") for path in _key_paths(json.loads(done.stdout))})


def _write_methods():
    for method, seed in product("ab", "12"):
        Path("methods", method, seed).mkdir(parents=True)
        for steps in (1, 2):
            network = selfplay.AlphaGoZeroNet(5, blocks=1, channels=8)
            network.save(f"methods/{method}/{seed}/step-{steps}.safetensors", steps=steps)


def _key_paths(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from _key_paths(item, f"{path}[]")
    elif isinstance(value, dict) and not path.endswith(_KEYED_BY_VERTEX):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from _key_paths(item, f"{path}.{key}")


def python_names():
    """The parameters of each public function and constructor, and the fields of each result."""
    public = {
        f"{package.__name__}.{name}": getattr(package, name)
        for package in (league, analysis, selfplay, ratings)
        for name in package.__all__
    }
    methods = {
        "goleague.selfplay.AlphaGoZeroNet": ("forward", "save"),
        "goleague.league.Evaluator": ("submit", "wait", "close"),
    }
    for owner, names in methods.items():
        public |= {f"{owner}.{name}": getattr(public[owner], name) for name in names}
    return {name: _describe(value) for name, value in public.items()}


def _describe(value):
    if inspect.isfunction(value) or value in (
        league.Evaluator,
        league.Settings,
        league.Selection,
        selfplay.AlphaGoZeroNet,
    ):
        return _parameters(value)
    if issubclass(value, Exception):
        return {base.__name__: "base class" for base in value.__mro__[1:-2]}
    if value in (selfplay.ChessPosition, selfplay.ShogiPosition):
        return {name: "field" for name in dir(value) if not name.startswith("_")}
    is_dataclass = dataclasses.is_dataclass(value)
    names = [field.name for field in dataclasses.fields(value)] if is_dataclass else value._fields
    return {name: "field" for name in names if not name.startswith("_")}


def _parameters(function):
    described = {}
    for position, it in enumerate(inspect.signature(function).parameters.values(), start=1):
        place = "keyword" if it.kind is it.KEYWORD_ONLY else f"position {position}"
        if it.kind is it.VAR_KEYWORD:
            described["**"] = "other keywords"
        elif it.default is it.empty:
            described[it.name] = f"{place}, required"
        else:
            default = "a function" if callable(it.default) else repr(it.default)
            described[it.name] = f"{place}, default {default}"
    return described


def stored(name):
    return json.loads((HERE / f"{name}.json").read_text())


def store_descriptions():
    keys = {}
    for line in COMMAND_LINES:
        with TemporaryDirectory() as folder, chdir(folder):
            shutil.copytree(HERE / "files", folder, dirs_exist_ok=True)
            keys[line] = json_keys(line)
    for name, value in {
        "flags": flags(),
        "json_keys": keys,
        "python_names": python_names(),
    }.items():
        (HERE / f"{name}.json").write_text(json.dumps(value, indent=2) + "\n")


if __name__ == "__main__":
    store_descriptions()
