"""An experiment's settings file."""

import math
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeAlias

from goleague.league.config import RUN_ONLY, Settings, blaming, respelt
from goleague.selfplay.core.checks import LIST, NUMBER, require_kind, require_known
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.text_files import read_text

Table: TypeAlias = dict[str, Any]

BUNDLED = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
REFERENCE = re.compile(r"\{([\w-]+)(/\*)?\}")
"""To a step's league or last checkpoint; with the star, to checkpoints along its run."""
SERIES = "bundled"

_RULES = ("size", "komi", "ko", "suicide")
_LENGTHS = ("games", "hours", "cpu_hours")
_OF_PLAY = {field.name for field in fields(Settings)} - {*RUN_ONLY, *_RULES, "out", "baseline"}


@dataclass(frozen=True)
class ExperimentConfig:
    title: str
    rules: Table
    games: dict[str, Table]
    """Each has a `player`, who meets itself."""
    train: dict[str, Table]
    players: dict[str, list[str]]
    """By the label of their series."""
    rate: Table


def read_experiment(name: str, scale: float) -> ExperimentConfig:
    """A bundled one or a file, with every length multiplied by `scale`."""
    path = BUNDLED.get(name) or Path(name).expanduser()
    if not path.is_file():
        raise LeagueError(f"{name} is no file, and not one of {', '.join(BUNDLED)}.")
    try:
        written = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise LeagueError(f"{path} is not valid TOML: {error}.") from error
    with blaming(path):
        require_known(
            written, [*_RULES, "title", "games", "train", "players", "rate"], "league experiment"
        )
        games, train = (_steps(written, kind, scale) for kind in ("games", "train"))
        players = {
            label: [texts] if isinstance(texts, str) else texts
            for label, texts in _table(written, "players").items()
        }
        rules = {key: written[key] for key in _RULES if key in written}
        rate = _scaled(_table(written, "rate"), scale)
        protocol = ExperimentConfig(
            str(written.get("title", path.stem)), rules, games, train, players, rate
        )
        _check(protocol)
    return protocol


def _table(holder: Mapping[str, Any], name: str) -> Table:
    if not isinstance(table := holder.get(name, {}), dict):
        raise LeagueError(f"{name} must be a table, with a heading in square brackets.")
    return table


def _steps(written: Table, kind: str, scale: float) -> dict[str, Table]:
    steps = _table(written, kind)
    return {name: _scaled(_table(steps, name), scale) for name in steps}


def _scaled(table: Table, scale: float) -> Table:
    table = respelt(table)
    for key in table.keys() & _LENGTHS:
        require_kind(key, table[key], int if key == "games" else NUMBER)
        table[key] = 2 * math.ceil(scale * table[key] / 2) if key == "games" else scale * table[key]
    return table


def _check(protocol: ExperimentConfig) -> None:
    """What can be known before hours are spent."""
    from goleague.league.training.config import check

    known = {SERIES}
    for name, step in (*protocol.games.items(), *protocol.train.items()):
        if name in {*known, "league"} or not re.fullmatch(r"[\w-]+", name):
            raise LeagueError(f"{name!r} cannot name a step. Give each a plain name of its own.")
        _require_known_steps(list(step.values()), known)
        known.add(name)
    for step in protocol.games.values():
        require_kind("player", step.get("player"), str)
        require_known(step, {*_OF_PLAY, "player"}, "league match")
        Settings(**protocol.rules, **{key: step[key] for key in step.keys() - {"player"}})
    for step in protocol.train.values():
        check({key: step[key] for key in step.keys() - {*_LENGTHS, "source", "start", "finisher"}})
    require_known(protocol.rate, _OF_PLAY, "league run")
    Settings(**protocol.rules, **protocol.rate)
    if not protocol.players:
        raise LeagueError("it has nobody to rate. Add a table [players].")
    for label, texts in protocol.players.items():
        require_kind(label, texts, LIST)
        _require_known_steps(texts, {SERIES, *protocol.train})


def _require_known_steps(values: list[Any], known: set[str]) -> None:
    for name, is_starred in REFERENCE.findall(" ".join(map(str, values))):
        if name not in known or (is_starred and name == SERIES):
            raise LeagueError(f"{{{name}{is_starred}}} is no earlier step that fits there.")
