"""Read and check an experiment's settings file."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeAlias

from goleague.league.config import (
    NOT_FOR_MATCH,
    RULE_NAMES,
    RUN_ONLY,
    Settings,
    as_keywords,
    errors_naming,
    parse_toml,
)
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import DEFAULT_GAME, load_game
from goleague.selfplay.core.validation import check, require_known

Table: TypeAlias = dict[str, Any]

BUNDLED = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
REFERENCE = re.compile(r"\{([\w-]+)(/\*)?\}")
"""`{step}` stands for a step's league or last checkpoint, `{step/*}` for several checkpoints."""
BUNDLED_STEP = "bundled"
"""The name of a step that every experiment has: the training run of `league demo`."""

_RULES = ("game", *RULE_NAMES)
_LENGTHS = ("games", "hours", "cpu_hours")
_STEP_SETTINGS = {field.name for field in fields(Settings)} - {
    *RUN_ONLY,
    *_RULES,
    "out",
    "baseline",
}


@dataclass(frozen=True)
class ExperimentConfig:
    """The games to play, the networks to train on them, and the players to rate."""

    title: str
    rules: Table
    games: dict[str, Table]
    """The steps that make games, by name. Each has a `player`, who plays itself."""
    train: dict[str, Table]
    players: dict[str, list[str]]
    """The PLAYERs to rate, by the label of their series."""
    rate: Table

    @property
    def has_trained_players(self) -> bool:
        texts = " ".join(text for texts in self.players.values() for text in texts)
        return any(name in self.train for name, _ in REFERENCE.findall(texts))


def read_experiment(name: str, scale: float) -> ExperimentConfig:
    """Read a bundled experiment or a file, and multiply its games and hours by `scale`."""
    path = BUNDLED.get(name) or Path(name).expanduser()
    if not path.is_file():
        raise LeagueError(f"{name} is neither a file nor one of {', '.join(BUNDLED)}.")
    written = parse_toml(path)
    with errors_naming(path):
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
        config = ExperimentConfig(
            str(written.get("title", path.stem)), rules, games, train, players, rate
        )
        _check(config)
    return config


def _table(holder: Mapping[str, Any], name: str) -> Table:
    if not isinstance(table := holder.get(name, {}), dict):
        raise LeagueError(f"{name} must be a table, with a heading in square brackets.")
    return table


def _steps(written: Table, kind: str, scale: float) -> dict[str, Table]:
    steps = _table(written, kind)
    return {name: _scaled(_table(steps, name), scale) for name in steps}


def _scaled(table: Table, scale: float) -> Table:
    table = as_keywords(table)
    for key in table.keys() & _LENGTHS:
        check(key, table[key], int if key == "games" else float)
        table[key] = 2 * math.ceil(scale * table[key] / 2) if key == "games" else scale * table[key]
    return table


def _check(config: ExperimentConfig) -> None:
    """Find every mistake that can be found before hours are spent."""
    from goleague.league.training.config import check_settings

    rules = dict(config.rules)
    Settings(**rules)
    load_game(rules.pop("game", DEFAULT_GAME)).with_rules(**rules)
    known = {BUNDLED_STEP}
    for name, step in (*config.games.items(), *config.train.items()):
        if name in {*known, "league"} or not re.fullmatch(r"[\w-]+", name):
            raise LeagueError(f"{name!r} cannot name a step. Give each a plain name of its own.")
        _require_known_steps(list(step.values()), known)
        known.add(name)
    for step in config.games.values():
        check("player", step.get("player"), str)
        require_known(step, {*_STEP_SETTINGS, "player"}, "league match")
        settings = Settings(**config.rules, **{key: step[key] for key in step.keys() - {"player"}})
        settings.require_unset(NOT_FOR_MATCH, "A step in [games]")
    for step in config.train.values():
        check_settings(
            {key: step[key] for key in step.keys() - {*_LENGTHS, "source", "start", "finisher"}}
        )
    require_known(config.rate, _STEP_SETTINGS, "league run")
    Settings(**config.rules, **config.rate)
    if not config.players:
        raise LeagueError("it has nobody to rate. Add a table [players].")
    for label, texts in config.players.items():
        check(label, texts, Sequence[str])
        _require_known_steps(texts, {BUNDLED_STEP, *config.train})


def _require_known_steps(values: list[Any], known: set[str]) -> None:
    for name, is_starred in REFERENCE.findall(" ".join(map(str, values))):
        if name not in known or (is_starred and name == BUNDLED_STEP):
            raise LeagueError(
                f"{{{name}{is_starred}}} is not an earlier step that can be used there."
            )
