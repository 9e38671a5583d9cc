"""A league's settings as a paragraph for a paper's methods section."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from goleague.analysis.formatting import counted
from goleague.league.io.result_set import ResultSet, from_league
from goleague.league.queries.repeat_file import repeat_file
from goleague.league.standings.played_settings import (
    PlayedSettings,
    PlayerSettings,
    settings_of_results,
)
from goleague.league.store.recorded_commands import RecordedCommand, recorded_commands
from goleague.selfplay.core.game import load_game

_MOST_LISTED, _HASH_DIGITS = 8, 12
_MODEL = (
    "Elo ratings were fitted by maximum likelihood, with Firth's penalty and, where the results "
    "could show it, a term for Black's advantage. A draw counts as half a win, and intervals are "
    "at the 95% level."
)


@dataclass(frozen=True)
class Methods:
    """How a league's games were played. It has no engine's command, and no user's name."""

    paragraph: str
    toml: str | None
    """A `league.toml` that repeats the run. It is None if the league played no game itself."""
    settings: PlayedSettings


def methods(league: str | os.PathLike[str]) -> Methods:
    """Describe how a league's games were played, from its database alone."""
    source = from_league(league, with_costs=False)
    settings = settings_of_results(source)
    sentences = [*_rated_games(source, settings), *_handicap_matches(source)]
    paragraph = " ".join(sentences) or "The league has no rated game."
    return Methods(paragraph, repeat_file(source), settings)


def _rated_games(source: ResultSet, settings: PlayedSettings) -> Iterator[str]:
    if not source.games:
        return
    players = counted(len(settings.players) + len(source.hidden), "player")
    of_game = f" of {settings.game.capitalize()} ({_rules(settings)})" if settings.game else ""
    yield f"We rated {players} from {counted(source.games, 'game')}{of_game}."
    yield from _searches(settings)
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
    yield _MODEL
    yield from _hashes(settings.players)


def _rules(settings: PlayedSettings) -> str:
    assert settings.game
    game = load_game(settings.game).with_rules(**settings.rules or {})
    described = game.records().rules_info(game).get("GC", str(game)).rstrip(".")
    return described[:1].lower() + described[1:]


def _searches(settings: PlayedSettings) -> Iterator[str]:
    """Describe the networks' search. An option that differs among them has all its values."""
    searches = [it.search for it in settings.players if it.kind == "network" and it.search]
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
    options = ", ".join(f"{key}={text}" for key, text in values.items() if text != "0")
    formats = sorted({name for command in settings.commands for name in command.arithmetic})
    yield (
        f"Networks chose their moves by Monte Carlo tree search with {' or '.join(budgets)} a "
        f"move (search version {version}: {options})"
        f"{f', and ran in {_either(formats)}' if formats else ''}."
    )


def _other_players(players: Sequence[PlayerSettings]) -> Iterator[str]:
    others = [player for player in players if player.kind not in ("network", None)]
    names = [f"{it.name} ({it.version})" if it.version else it.name for it in others]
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
        text += (
            f", from a book of {counted(command.openings, 'opening')} of up to "
            f"{counted(options['book_moves'], 'move')} (SHA-256 "
            f"{command.book_sha256[:_HASH_DIGITS]})"
        )
    elif command.openings:
        text += f", from the opening{'s' * (command.openings > 1)} {_listed(options['opening'])}"
    return text + (f", with {command.referee} as the referee" if command.referee else "")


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


def _handicap_matches(source: ResultSet) -> Iterator[str]:
    def how(command: RecordedCommand) -> str:
        black, white = command.arguments[:2]
        size, komi = command.options.get("size"), command.options.get("komi", 0)
        visits = command.options.get("visits")
        return (
            f"{black} took Black and {command.handicap} stones in fixed placement against {white} "
            f"on {size}×{size}, with komi {komi:g}, no other compensation and no resignation by "
            f"built-in players{f', at {visits:,} visits a move' if visits else ''}. They were "
            f"{_how_played(command)}"
        )

    commands = [it.shareable() for it in recorded_commands(source.stored_settings) if it.handicap]
    for text, games in _games_by(how, commands).items():
        yield f"In {counted(games, 'unrated game')}, {text}."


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
