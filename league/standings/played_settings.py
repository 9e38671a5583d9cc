"""How the games behind a result were played: the `settings` of `run`, `rate` and `match`."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from itertools import chain
from typing import Any, TypeVar

import polars as pl

from goleague.league.io.result_set import ResultSet
from goleague.league.players.identity import as_identity, is_imported, short_id
from goleague.league.store.database import GameId
from goleague.league.store.recorded_commands import (
    SEEDS_DIFFER,
    RecordedCommand,
    recorded_commands,
)
from goleague.league.store.schema import RULE_COLUMNS
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import load_game
from goleague.selfplay.search.params import SearchParams

T = TypeVar("T")

_WITH_OWN_SEARCH = ("alphabeta", "engine")


@dataclass(frozen=True, kw_only=True)
class PlayerSettings:
    """What identifies one player. Of a player in a file of results, only the name is known."""

    name: str
    kind: str | None = None
    hash: str | None = None
    hash_of: str | None = None
    """`weights`, whose hash is a lone file's SHA-256; or `identity`, as in exported tables."""
    search: dict[str, Any] | None = None
    version: str | None = None
    """An engine's own, with its name."""
    files: tuple[str, ...] = ()
    """The SHA-256 of each file that an engine's command names."""


@dataclass(frozen=True, kw_only=True)
class PlayedSettings:
    """How some games were played. A value is None if it is unknown, or is not the same for all.

    It can be shared, as it has no engine's command and no path that names the user.
    """

    version: str | None = None
    """The version of this package that played the games."""
    game: str | None = None
    rules: dict[str, Any] | None = None
    handicap: int = 0
    search: dict[str, Any] | None = None
    """The options of the checkpoints, or else of the networks, or else of all who search."""
    visits: int | None = None
    seed: int | None = None
    players: tuple[PlayerSettings, ...] = ()
    commands: tuple[RecordedCommand, ...] = ()
    """Each that played some of the games, the earliest first."""
    unrecorded_games: int = 0
    """Those that no command accounts for: of files, imports, or releases that kept no record."""


def settings_of_results(source: ResultSet) -> PlayedSettings:
    results, stored, known = source.results, source.stored_settings, source.descriptions
    names = pl.concat([results["black"], results["white"]]).unique().sort().to_list()
    players = {
        name: _player(name, known.get(name, {})) for name in names if name not in source.hidden
    }
    if not any(player.hash for player in players.values()):
        return PlayedSettings(players=tuple(players.values()), unrecorded_games=source.games)
    commands = [command for command in recorded_commands(stored) if not command.handicap]
    checkpoints = [players[name] for run in source.runs for name in run if name in players]
    settings = _settings(commands, source.games, [*players.values()], checkpoints)
    rules = {name: stored[name] for name in rule_names(stored) if name in stored}
    seed = settings.seed if commands or stored.get(SEEDS_DIFFER) else stored.get("seed")
    return replace(settings, game=GameId.stored_in(stored).name, rules=rules, seed=seed)


def rule_names(stored: Mapping[str, Any]) -> Sequence[str]:
    """Return those of a league's game. It can be rated although its game is not installed."""
    with suppress(LeagueError):
        return load_game(GameId.stored_in(stored).name).rule_names()
    return RULE_COLUMNS


def players_by_id(source: ResultSet) -> dict[str, PlayerSettings]:
    """Return all of a league's players, rated or not, by their `short_id`."""
    return {_short_id(facts): _player(name, facts) for name, facts in source.descriptions.items()}


def settings_of_match(
    stored: Mapping[str, Any],
    sides: Mapping[str, Mapping[str, Any]],
    games: int,
    rules: dict[str, Any],
    handicap: int,
) -> PlayedSettings:
    """`stored` is the league's table `settings`, and `sides` has each one's identity by name.

    Games that no match of these two played come from the league's other commands.
    """
    ids = {_short_id(facts) for facts in sides.values()}
    alike = [
        command
        for command in recorded_commands(stored)
        if (command.handicap, command.options.get("komi")) == (handicap, rules.get("komi"))
    ]
    commands = [command for command in alike if set(command.players) == ids]
    if sum(command.games for command in commands) < games:
        commands = [command for command in alike if command in commands or not command.players]
    settings = _settings(commands, games, [_player(*side) for side in sides.items()])
    return replace(settings, game=GameId.stored_in(stored).name, rules=rules, handicap=handicap)


def _settings(
    commands: Sequence[RecordedCommand],
    games: int,
    players: Sequence[PlayerSettings],
    checkpoints: Sequence[PlayerSettings] = (),
) -> PlayedSettings:
    unrecorded = max(0, games - sum(command.games for command in commands))
    complete = () if unrecorded else commands
    networks = [player for player in players if player.kind == "network"]
    searches = [
        player.search
        for player in checkpoints or networks or players
        if player.search and player.kind not in _WITH_OWN_SEARCH
    ]
    keys = dict.fromkeys(chain(*searches))
    search = {key: _sole(it.get(key) for it in searches) for key in keys} or None
    return PlayedSettings(
        version=_sole(command.version for command in complete),
        search=search,
        visits=search["visits"] if search else None,
        seed=_sole(command.options.get("seed") for command in complete),
        players=tuple(players),
        commands=tuple(command.shareable() for command in commands),
        unrecorded_games=unrecorded,
    )


def _player(name: str, facts: Mapping[str, Any]) -> PlayerSettings:
    if not facts or is_imported(facts):
        return PlayerSettings(name=name)
    return PlayerSettings(
        name=name,
        kind=facts.get("kind"),
        hash=facts.get("weights") or _short_id(facts),
        hash_of="weights" if "weights" in facts else "identity",
        search=_search(facts),
        version=facts.get("version"),
        files=tuple(facts.get("files", ())),
    )


def _search(facts: Mapping[str, Any]) -> dict[str, Any] | None:
    """An identity leaves out the options that are 0, and holds whole numbers as floats."""
    if "search" not in facts:
        return None
    search = {"version": facts.get("search_version")}
    if facts["kind"] not in _WITH_OWN_SEARCH:
        search |= {it.name: None if it.default is None else 0 for it in fields(SearchParams)}
    if "mix" in facts:
        search["lambda"] = facts["mix"]["lambda"]
    search |= {key: int(it) if it % 1 == 0 else it for key, it in facts["search"].items()}
    return search


def _short_id(facts: Mapping[str, Any]) -> str:
    return short_id(as_identity(facts, without=["path"]))


def _sole(values: Iterable[T]) -> T | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None
