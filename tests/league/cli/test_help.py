"""Every command's help is whole sentences with defaults, in sections, and is in the manual."""

import inspect
import re
import runpy
from dataclasses import asdict
from pathlib import Path

import pytest
import typer

from goleague import league
from goleague.league.cli import app
from goleague.league.cli.help import paragraphs, sections
from goleague.selfplay.training.recipes import RECIPES
from support import ROOT
from support.records import command, command_json

LEAGUE = typer.main.get_command(app)
COMMANDS = {"": LEAGUE, **LEAGUE.commands}
each_command = pytest.mark.parametrize("name", COMMANDS)


def stated_default(parameter):
    return parameter.help.partition("Default: ")[2]


def as_written(value):
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:,g}" if isinstance(value, int | float) else str(value)


def states(parameter, value):
    return re.match(rf"{re.escape(as_written(value))}(\.$|, )", stated_default(parameter))


@each_command
def test_every_text_is_whole_sentences(name):
    texts = [text for rows in sections(COMMANDS[name]).values() for text in rows.values()]
    for text in (*paragraphs(COMMANDS[name]), *texts):
        description = text.partition("Default: ")[0].strip()
        assert re.fullmatch(r"[A-Z].*\.", description), text
        assert len(description.split()) >= 3, text
        assert text.endswith("."), text


@each_command
def test_every_optional_value_states_its_default(name):
    for parameter in COMMANDS[name].params:
        if getattr(parameter, "is_flag", False) and not parameter.secondary_opts:
            assert not parameter.default, parameter.name
        elif parameter.required:
            assert not stated_default(parameter), parameter.name
        elif parameter.default in (None, ""):
            assert stated_default(parameter), parameter.name
        else:
            assert states(parameter, parameter.default), parameter.name


@each_command
def test_every_value_is_named_and_every_flag_has_a_section(name):
    for parameter in COMMANDS[name].params:
        assert bool(parameter.metavar) != getattr(parameter, "is_flag", False), parameter.name
        assert parameter.param_type_name == "argument" or parameter.rich_help_panel, parameter.name


@each_command
def test_help_names_only_flags_that_the_command_has(name):
    flags = {flag for parameter in COMMANDS[name].params for flag in parameter.opts}
    for parameter in COMMANDS[name].params:
        outside_examples = re.sub(r"`.*?`|as in '.*?'", "", parameter.help)
        assert set(re.findall(r"--[a-z][a-z-]*", outside_examples)) <= flags, parameter.name


@pytest.mark.parametrize("columns", [80, 120])
@each_command
def test_the_printed_help_fits_and_is_complete(name, columns, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(columns))
    printed = command(*name.split(), "--help")
    assert max(map(len, printed.splitlines())) <= columns
    assert not re.search(r"<(bool|str|int|float|path)|TEXT|INTEGER", printed)
    words = set(printed.split())
    for title, rows in sections(COMMANDS[name]).items():
        assert f"\n{title}\n" in printed
        assert set(" ".join([*rows, *rows.values()]).split()) <= words


def test_train_states_the_defaults_of_the_recipe_fast():
    recipe = asdict(RECIPES["fast"])
    defaults = recipe.pop("design") | {"visits": recipe.pop("search")["visits"]} | recipe
    del defaults["objective"]  # It has no flag.
    flags = {parameter.name: parameter for parameter in COMMANDS["train"].params}
    for name, value in defaults.items():
        assert states(flags[name], value), name


def test_run_states_the_defaults_of_settings():
    flags = {parameter.name: parameter for parameter in COMMANDS["run"].params}
    for name, value in asdict(league.Settings()).items():
        if value:
            assert states(flags[name], value), name


@pytest.mark.parametrize("name", ["match", "tune", "rate", "ask", "accuracy", "review", "demo"])
def test_a_flag_has_the_default_of_the_python_function(name):
    in_python = inspect.signature(getattr(league, name)).parameters
    shared = [flag for flag in COMMANDS[name].params if flag.default and flag.name in in_python]
    assert shared
    for flag in shared:
        assert flag.default == in_python[flag.name].default, flag.name


def test_the_manual_has_the_current_help():
    writer = runpy.run_path(str(ROOT / "docs" / "write_commands.py"))
    page = writer["PAGE"].read_text(encoding="utf-8")
    assert page == writer["reference"](), "Run `python docs/write_commands.py`."


def test_the_examples_of_an_anchor_and_a_rank_name_the_default_baseline():
    Path("games.csv").write_text("black,white,result\ngnugo@level=1,a,B+R\na,gnugo@level=1,B+R\n")
    anchor, rank = re.findall(r"gnugo[^\s;.]*", command("rate", "--help"))
    players = command_json("rate", "games.csv", "--anchor", anchor, "--rank", rank)["players"]
    (gnugo,) = (it for it in players if it["name"] == "gnugo@level=1")
    assert (gnugo["elo"], gnugo["rank"]) == (1800, "6k")
