"""A league's settings as a paragraph for a paper's methods section."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import PurePath
from typing import Any

from goleague.analysis.formatting import counted
from goleague.analysis.game_analysis import analysis_of
from goleague.league.io.result_set import ResultSet, from_league
from goleague.league.queries.repeat_file import repeat_file
from goleague.league.standings.played_settings import (
    PlayedSettings,
    PlayerSettings,
    players_by_id,
    settings_of_results,
)
from goleague.league.store.clocks import CLOCK_KEYS, clock_in
from goleague.league.store.database import GameId
from goleague.league.store.recorded_commands import (
    RecordedCommand,
    here,
    recorded_commands,
    without_user,
)
from goleague.selfplay.core.adjudication import Adjudication
from goleague.selfplay.core.colours import COLOUR_NAMES
from goleague.selfplay.core.game import DEFAULT_GAME, Game, load_game

_MOST_LISTED, _HASH_DIGITS = 8, 12
_MODEL = (
    "Elo ratings were fitted by maximum likelihood, with Firth's penalty and, where the results "
    "could show it, a term for {}'s advantage. A draw counts as half a win, and intervals are "
    "at the 95% level."
)


@dataclass(frozen=True)
class Methods:
    """How a league's games were played. It has no engine's command, and no user's name."""

    paragraph: str
    toml: str | None
    """A `league.toml` that repeats the run. It is None if the league played no game itself."""
    settings: PlayedSettings
    """Those of the rated games."""
    players: tuple[PlayerSettings, ...] = field(metadata={"json": False})
    """The rated players, and those of handicap matches."""


def methods(league: str | os.PathLike[str]) -> Methods:
    """Describe how a league's games were played, from its database alone."""
    return methods_of(from_league(league, with_costs=False))


def methods_of(source: ResultSet) -> Methods:
    settings = settings_of_results(source)
    matches = [it.shareable() for it in recorded_commands(source.stored_settings) if it.handicap]
    ids = {side for command in matches for side in command.players}
    unrated = {key: player for key, player in players_by_id(source).items() if key in ids}
    players = tuple({it.name: it for it in (*settings.players, *unrated.values())}.values())
    sentences = [
        *_rated_games(source, settings),
        *_handicap_matches(matches, unrated),
        *(() if source.games else _searches(players, matches)),
        *_hashes(players),
    ]
    paragraph = without_user(" ".join(sentences) or "The league has no rated game.", **here())
    return Methods(paragraph, repeat_file(source), settings, players)


def _rated_games(source: ResultSet, settings: PlayedSettings) -> Iterator[str]:
    if not source.games:
        return
    players = counted(len(settings.players) + len(source.hidden), "player")
    of_game = ""
    if name := settings.game:
        rules = _rules(load_game(name), settings.rules or {})
        is_plain = rules.removeprefix("rules: ") == name
        of_game = f" of {name}" if is_plain else f" of {name.capitalize()} ({rules})"
    yield f"We rated {players} from {counted(source.games, 'game')}{of_game}."
    yield from _searches(settings.players, settings.commands)
    yield from _other_players(settings.players)
    for how, games in _games_by(_how_played, settings.commands).items():
        which = "The games" if games >= source.games else f"Of these games, {games:,}"
        yield f"{which} {'was' if games == 1 else 'were'} {how}."
    yield from _unrecorded(settings, source.games)
    if source.varied:
        yield (
            f"To keep players from repeating their games, {source.varied:,} began with a few "
            "random moves."
        )
    if source.repeated:
        yield f"The {counted(source.repeated, 'game')} that repeated another added no weight."
    yield _MODEL.format(
        COLOUR_NAMES[load_game(GameId.stored_in(source.stored_settings).name).first_side]
    )


def _rules(kind: type[Game], rules: Mapping[str, Any]) -> str:
    game = kind.with_rules(**rules)
    described = game.records().rules_info(game).get("GC", str(game)).rstrip(".")
    return described[:1].lower() + described[1:]


def _searches(
    players: Sequence[PlayerSettings], commands: Sequence[RecordedCommand]
) -> Iterator[str]:
    """Describe the networks' search. An option that differs among them has all its values."""
    searches = [it.search for it in players if it.kind == "network" and it.search]
    if not searches:
        return
    values = {
        key: _either(f"{it:g}" for it in sorted({search.get(key) or 0 for search in searches}))
        for key in dict.fromkeys(chain(*searches))
    }
    version, budgets = values.pop("version"), []
    for unit in ("visits", "seconds"):
        del values[unit]
        if amounts := sorted({search[unit] for search in searches if search[unit]}):
            name = unit.removesuffix("s") if amounts == [1] else unit
            budgets.append(f"{_either(f'{it:,g}' for it in amounts)} {name}")
    budgets = [" or ".join(budgets) + " a move"] * bool(budgets)
    if clocks := sorted({str(clock) for clock in map(clock_in, searches) if clock}):
        budgets.append(f"a clock of {_either(clocks)} seconds")
    shown = {key: text for key, text in values.items() if text != "0" and key not in CLOCK_KEYS}
    options = ", ".join(f"{key}={text}" for key, text in shown.items())
    formats = sorted({name for command in commands for name in command.arithmetic})
    yield (
        f"Networks chose their moves by Monte Carlo tree search with {' or '.join(budgets)} "
        f"(search version {version}: {options})"
        f"{f', and ran in {_either(formats)}' if formats else ''}."
    )


def _engine(player: PlayerSettings) -> str:
    """Name an engine with its version, and with its budget if the league gave it one."""
    search = player.search or {} if player.kind == "engine" else {}
    facts = (
        player.version,
        search.get("visits") and f"{counted(search['visits'], 'node')} a move",
        search.get("depth") and f"depth {search['depth']}",
        search.get("seconds") and f"{search['seconds']:g} s a move",
        f"a clock of {clock} seconds" if (clock := clock_in(search)) else None,
    )
    details = ", ".join(filter(None, facts))
    return f"{player.name} ({details})" if details else player.name


def _other_players(players: Sequence[PlayerSettings]) -> Iterator[str]:
    others = [player for player in players if player.kind not in ("network", None)]
    names = list(map(_engine, others))
    if names:
        has_networks = any(player.kind == "network" for player in players)
        verb = " was" if len(names) == 1 else "s were"
        yield f"The {'other ' * has_networks}player{verb} {_listed(names)}."


def _how_played(command: RecordedCommand) -> str:
    options = command.options
    text = f"played by league {command.version} with seed {options.get('seed')}"
    if command.name == "run":
        text += f", in pairings chosen by its {options.get('schedule')} schedule"
    elif command.name == "match" and not command.handicap:
        text += ", in matches with alternating colours"
    if command.book_sha256:
        text += f", from a book of {_book(command)} (SHA-256 {command.book_sha256[:_HASH_DIGITS]})"
    elif options.get("book"):
        text += f", from the {counted(command.openings, 'position')} of {options['book']}"
    elif command.openings:
        text += f", from the opening{'s' * (command.openings > 1)} {_listed(options['opening'])}"
    rules = (options.get(key) for key in ("adjudicate_draw", "adjudicate_resign", "max_moves"))
    if adjudication := Adjudication.parse(*rules):
        text += f", with adjudication ({adjudication})"
    return text + (f", with {command.referee} as the referee" if command.referee else "")


def _book(command: RecordedCommand) -> str:
    game = load_game(command.options.get("game", DEFAULT_GAME))
    suffixes = PurePath(str(command.options.get("book")).lower()).suffixes
    if game.start_notation and {*suffixes} & {*game.records().book_suffixes}:
        return counted(command.openings, "position")
    unit = "half-move" if analysis_of(game.with_rules()).counts_plies else "move"
    longest = counted(command.options["book_moves"], unit)
    return f"{counted(command.openings, 'opening')} of up to {longest}"


def _unrecorded(settings: PlayedSettings, games: int) -> Iterator[str]:
    if not (unrecorded := settings.unrecorded_games):
        return
    which = "The games" if unrecorded == games else f"Another {unrecorded:,}"
    if not settings.game:
        yield "The games were imported, and how they were played is not known."
        return
    yield (
        f"{which} came from imported files, or from a release of league that did not record its "
        "version, its schedule or any opening book."
        if any(player.hash is None for player in settings.players)
        else f"{which} came from a release of league that did not record its version or any "
        "opening book."
    )
    if settings.seed is not None:
        yield f"The last seed that it stored was {settings.seed}."


def _hashes(players: Sequence[PlayerSettings]) -> Iterator[str]:
    files = [player for player in players if player.hash and player.hash_of == "weights"]
    if 0 < len(files) <= _MOST_LISTED:
        hashes = (f"{str(player.hash)[:_HASH_DIGITS]} ({player.name})" for player in files)
        yield f"The SHA-256 hashes of the weights begin with {_listed(list(hashes))}."


def _handicap_matches(
    commands: Sequence[RecordedCommand], players: Mapping[str, PlayerSettings]
) -> Iterator[str]:
    def describe(command: RecordedCommand) -> str:
        black, white = (_with_budget(players.get(side)) for side in command.players)
        game = load_game(command.options["game"])
        rules = _rules(game, {name: command.options.get(name) for name in game.rule_names()})
        return (
            f"({rules}), {black} took Black and {command.handicap} handicap stones in fixed "
            f"placement against {white}. They were {_how_played(command)}"
        )

    for text, games in _games_by(describe, commands).items():
        yield f"In {counted(games, 'unrated game')} {text}."
    if commands:
        yield "White got no points for handicap stones beyond komi, and networks did not resign."


def _with_budget(player: PlayerSettings | None) -> str:
    if player is None:
        return "another player"
    visits = player.search and player.kind == "network" and player.search["visits"]
    detail = counted(visits, "visit") if visits else player.version
    return f"{player.name} ({detail})" if detail else player.name


def _games_by(
    describe: Callable[[RecordedCommand], str], commands: Iterable[RecordedCommand]
) -> Counter[str]:
    games = Counter[str]()
    for command in commands:
        games[describe(command)] += command.games
    return +games


def _either(texts: Iterable[str]) -> str:
    return _listed(list(texts), "or")


def _listed(texts: Sequence[str], conjunction: str = "and") -> str:
    if len(texts) > _MOST_LISTED:
        texts = [*texts[: _MOST_LISTED - 1], f"{len(texts) - _MOST_LISTED + 1:,} others"]
    return f" {conjunction} ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))
