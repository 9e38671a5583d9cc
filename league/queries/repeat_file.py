"""A `league.toml` that plays a league's games again."""

import os
import re
import shlex
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl
import tomli_w

from goleague.analysis.formatting import some_of
from goleague.league.config import as_keywords, folder_named_after
from goleague.league.io.overwrite_guard import require_writable
from goleague.league.io.result_set import ResultSet, from_league
from goleague.league.players.identity import is_imported
from goleague.league.store.recorded_commands import (
    NOT_RECORDED,
    WITHHELD,
    RecordedCommand,
    here,
    recorded_commands,
)
from goleague.league.store.schema import PLAY_SETTINGS, RULE_COLUMNS, restored_path
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.files import written_for_user
from goleague.selfplay.core.text_files import printable

_STOP_RULE = ("games", "precision")
_BUILT_IN_NAME = re.compile(r"(random|rollout|alphabeta|gnugo)(@[\w=.,]+)?")
_NAMES_CODE = re.compile(r"\w:\w")  # As in MODULE:FUNCTION.


def repeat_file(source: ResultSet, target: Path | None = None) -> str | None:
    """Return the file's text, or None if the league has played no game itself.

    It can be shared, unless it is for a `target` on this machine and so has every command and path.
    """
    commands = [it for it in recorded_commands(source.stored_settings) if it.games]
    own_games = _own_games(source)
    if not (commands or own_games):
        return None
    runs = [command for command in commands if command.name == "run"]
    command = (runs or commands or [_from_stored_settings(source)])[-1]
    others = [it for it in commands if _without_stop_rule(it) != _without_stop_rule(command)]
    unrecorded = own_games - sum(it.games for it in commands if not it.handicap)
    is_partial = bool(commands) and (bool(others) or unrecorded > 0)
    command = command if target else command.shareable()

    options = {k: v for k, v in as_keywords(command.options).items() if k not in NOT_RECORDED}
    if command.name == "run":
        assert source.league
        elsewhere = sum(it.games for it in commands if it.name != "run" and not it.handicap)
        options["games"] = max(own_games - elsewhere, command.games)
        options["out"] = str(folder_named_after(source.league.resolve().name, "repeat"))
        if options.get("schedule") not in (None, "adaptive"):  # The number of games is exact.
            options.pop("precision", None)
    else:
        options = {key: value for key, value in options.items() if key not in _STOP_RULE}
    if target and target.parent.resolve() != Path(command.folder):
        paths = {"pool", "book"} if command.book_sha256 else {"pool"}  # A built-in book has none.
        for key in options.keys() & paths:  # They are read relative to the file.
            options[key] = str(Path(command.folder, Path(options[key]).expanduser()))

    notes = [*_advice(command, options, target), *_limits(command, options, is_partial)]
    if source.hidden or source.superseded:
        notes.append(
            "Hidden players will play again and superseded ones not, so games will differ."
        )
    lines = [f"# {line}" for note in notes for line in textwrap.wrap(printable(note), 98)]
    if command_line := _command_line(command, target):
        lines.insert(0, f"# {printable(command_line)}")
    table = tomli_w.dumps({key.replace("_", "-"): value for key, value in options.items()})
    return "\n".join([*lines, "", table.encode(errors="replace").decode()])


def write_repeat_file(league: str | os.PathLike[str], target: Path) -> None:
    """Write the file with every command and path. It never replaces another."""
    require_writable(target, [".toml"])
    if not (text := repeat_file(from_league(league, with_costs=False), target)):
        raise LeagueError(f"{league} has played no game of its own, so there is no run to repeat.")
    if target.exists() and target.read_bytes() != text.encode():
        raise LeagueError(f"{target} has other settings, which would be lost. Give another name.")
    with written_for_user(target) as file:
        file.write(text.encode())


def _own_games(source: ResultSet) -> int:
    own = [name for name, facts in source.descriptions.items() if not is_imported(facts)]
    return int(source.results.filter(pl.col("black").is_in(own))["games"].sum())


def _without_stop_rule(command: RecordedCommand) -> tuple[object, ...]:
    options = {key: value for key, value in command.options.items() if key not in _STOP_RULE}
    return command.name, command.players, command.handicap, options


def _from_stored_settings(source: ResultSet) -> RecordedCommand:
    """Stand in for the run of a league that recorded none. It has no `version`."""
    stored, keys = source.stored_settings, ("game", *RULE_COLUMNS, *PLAY_SETTINGS)
    options = {key: stored[key] for key in keys if stored.get(key) is not None}
    assert source.league
    assert source.players is not None
    if stored.get("pool"):
        options["pool"] = restored_path(stored["pool"], source.league)
    names = [
        source.default_names.get(it, it) for it in source.players.filter(role="baseline")["name"]
    ]
    options["baseline"] = list(filter(_BUILT_IN_NAME.fullmatch, names)) or ["none"]
    others = [name for name in names if name not in options["baseline"]]
    return RecordedCommand(
        id="", name="run", version="", started="", options=options, objects=others, **here()
    )


def _command_line(command: RecordedCommand, target: Path | None) -> str | None:
    config = str(target.absolute()) if target else "league.toml"
    words = ["league", str(command.name), *command.arguments, "--config", config]
    return shlex.join(words) if command.name else None


def _advice(
    command: RecordedCommand, options: Mapping[str, Any], target: Path | None
) -> Iterator[str]:
    if command.name:
        where = f"in {command.folder}" if target else "in the folder where the original was started"
        release = f", with league {command.version}" if command.version else ""
        yield f"Run that {where}{release}."
    else:
        yield (
            "The games were played by a command such as scale, tune or compare. Give it this file "
            "with --config, beside its own players and flags."
        )
    if WITHHELD in str(options):
        yield "Engines' commands are withheld. `league report --toml FILE` writes them out."
    elif code := _keys_with_code(options):
        yield f"It runs the programs that are named under {' and '.join(code)}. Read them first."


def _keys_with_code(options: Mapping[str, Any]) -> Sequence[str]:
    return [
        key.replace("_", "-")
        for key, value in options.items()
        if key.startswith(("engine", "loader")) or (key == "encoding" and _NAMES_CODE.search(value))
    ]


def _limits(
    command: RecordedCommand, options: Mapping[str, Any], is_partial: bool
) -> Iterator[str]:
    """Say in what the repeat may differ."""
    if not command.version:
        yield (
            "This league has only the last settings that an earlier release stored. Add any "
            "loader, engine, book, --pattern or --every that was used."
        )
    if is_partial:
        yield (
            f"These are the settings of the latest {command.name or 'command'}. The league also "
            "has games that were played with other settings, which this file does not repeat."
        )
    if command.objects:
        yield f"These cannot be given from what the league stores: {some_of(command.objects)}."
    if command.name == "run" and options.get("schedule") in (None, "adaptive"):
        yield (
            "The adaptive schedule follows the results as they arrive, so the pairings will "
            "differ, and the ratings will agree only within their intervals."
        )
    if re.search(
        r"seconds|\btc\b", str([options.keys(), options.get("baseline"), command.arguments])
    ):
        yield "A budget in seconds depends on the machine, so the games will differ."
    if options.get("pool"):
        yield "The pool must hold the same checkpoints. The report lists their hashes."
