"""The PLAYER notation: a checkpoint's path or a built-in name, with options after `@`.

Every game has networks, `random` and `rollout`. A `Game` may add players and options of its own.
"""

import re
import shlex
from collections.abc import Collection, Iterable, Mapping
from dataclasses import astuple, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from goleague.league.config import PlayOptions
from goleague.league.players.checkpoint_names import name_of
from goleague.league.players.option_text import (
    keys_in,
    parse_options,
    split_command,
    split_player,
    with_items,
    without_folders,
)
from goleague.league.store.clocks import CLOCK_KEYS
from goleague.selfplay.core.clock import TIME_MARGIN, TimeControl
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game, built_in_games, load_game
from goleague.selfplay.core.programs import require_program
from goleague.selfplay.networks.checkpoint_files import exists
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.players.engine_settings import BUDGET_OPTIONS, with_settings
from goleague.selfplay.players.options import PlayerOptions, clock_given, hash_file, parse_number
from goleague.selfplay.players.specs import (
    EnginePlayer,
    NetworkPlayer,
    Player,
    RandomPlayer,
    RolloutPlayer,
    Weights,
    time_control_in,
)
from goleague.selfplay.search.params import SearchParams

_NUMBER_OPTIONS = [it.name for it in fields(SearchParams) if it.name not in CLOCK_KEYS]
_SEARCH_OPTIONS = [*_NUMBER_OPTIONS, "tc", "byoyomi"]
_WHOLE_NUMBERS = ("visits", "gumbel")
_BUDGETS = {"visits", "seconds", "tc", "byoyomi", "nodes"}
_UNNAMED_KINDS = ("network", "engine")

# Playouts are noisier than a value head, and there are no priors. So this search explores more, and
# chooses its move by visits alone.
_ROLLOUT_SEARCH = SearchParams(visits=1000, cpuct=4.0, fpu=0.0, focus=0.0, score=0.2, trust=1.0)


@dataclass(frozen=True)
class PlayerDefaults:
    """What every player takes from the command, unless its own options say otherwise."""

    search: SearchParams = field(default_factory=SearchParams)
    loader: Loader | None = None
    timeout: float = 60.0
    """The seconds that an engine may take for a move."""
    engines: Mapping[str, str] = field(default_factory=dict)
    """The commands of the user's engines, by name."""
    engine_template: str | None = None
    """The command of an engine that plays each checkpoint of a pool."""
    time_margin: float = TIME_MARGIN
    """The seconds by which an engine may overdraw its clock."""


def parse_player(text: str, game: Game, defaults: PlayerDefaults) -> tuple[str, Player]:
    """Return the player's name and the player."""
    try:
        name, player = _parse(text, game, defaults)
    except LeagueError as error:
        raise LeagueError(f"The player {text!r}: {error}") from error
    return without_folders(name), player


def parse_command(text: str) -> tuple[str, ...]:
    """Split an engine's command into words as a shell would. No shell ever runs it."""
    try:
        program, *arguments = shlex.split(split_command(text)[0])
    except ValueError as error:
        raise LeagueError(f"The command {text!r} is empty, or has an unclosed quote.") from error
    if "{checkpoint}" not in program:
        require_program(program)
    return (program, *arguments)


def users_engine(
    command: str,
    game: Game,
    defaults: PlayerDefaults,
    weights: Weights | None = None,
    tail: str = "",
) -> EnginePlayer:
    """Return the engine of an `--engine` or of a template. `tail` has the PLAYER's own options."""
    label, commands_tail = split_command(command)
    allowed = game.player_options().get("engine", ())
    first, own = parse_options(commands_tail, allowed), parse_options(tail, allowed)
    if not own.keys().isdisjoint(BUDGET_OPTIONS):
        first = {key: value for key, value in first.items() if key not in BUDGET_OPTIONS}
    player = EnginePlayer(parse_command(command), label, defaults.timeout, weights)
    return _configured(player, {**first, **own}, game, defaults)


def search_params(options: PlayOptions) -> SearchParams:
    """Return the search that `--visits`, `--seconds`, `--tc`, `--search` and `--resign` give."""
    search = with_options(SearchParams(options.visits, options.seconds), options.search or "")
    if options.tc:
        search = _with_clock(search, TimeControl.parse(options.tc))
    return replace(search, resign=0.0) if options.resign is False else search


def with_options(search: SearchParams, text: str) -> SearchParams:
    """Apply options such as `visits=200,noise=0.25`."""
    return _changed_search(search, parse_options(text, _SEARCH_OPTIONS))


def with_budget(
    text: str, unit: str, budget: float, game: type[Game], engines: Collection[str] = ()
) -> str:
    """Return the PLAYER at this many `visits` or `seconds` a move. To an engine, visits are nodes.

    `engines` are the names of the user's own.
    """
    head, options = split_player(text)
    allowed = _built_in_players(game).get(head.lower(), _SEARCH_OPTIONS)
    if head in engines:
        allowed = list(game.player_options().get("engine", ()))
    key = ("nodes" if "nodes" in allowed else "visits") if unit in ("visits", "nodes") else unit
    if key not in allowed:
        raise LeagueError(f"{head} has no {unit} to vary. It can join as a --baseline.")
    if keys_in(options) & _BUDGETS:
        raise LeagueError(f"The player {text!r} has a budget. Give it by --{unit} alone.")
    return with_values(text, {key: budget})


def with_values(text: str, values: Mapping[str, float]) -> str:
    """Return the PLAYER with these options, in place of any that it has of the same names."""
    head, tail = split_player(text)
    return f"{head}@{with_items(tail, values)}"


def head_of(text: str) -> str:
    """Return a PLAYER without its options."""
    return split_player(text)[0]


def checkpoint_in(text: str, game: type[Game]) -> Path | None:
    """Return the checkpoint that a PLAYER names, if it names one. A built-in name never does."""
    head = head_of(text)
    path = Path(head).expanduser()
    return path if head and head.lower() not in _built_in_players(game) and exists(path) else None


def game_named_by(texts: Iterable[str], engines: Iterable[str] = ()) -> str | None:
    """Return the game of the first PLAYER or engine's command that only one built-in game has.

    A command counts if its program is named after a preset, as `stockfish-17-avx2` is.
    """
    programs = (word for command in engines for word in split_command(command)[0].split()[:1])
    names = [head_of(text) for text in texts]
    for program in (Path(word.strip("'\"")).name for word in programs):
        names += [program[: end.start()] for end in re.finditer(r"[-_.]|$", program)]
    for name in names:
        games = [it for it in built_in_games() if name.lower() in _built_in_players(load_game(it))]
        if len(games) == 1:
            return games[0]
    return None


def _built_in_players(game: type[Game]) -> dict[str, list[str]]:
    """Return the options of each player that has a name in place of a path."""
    players = {"random": [], "rollout": _SEARCH_OPTIONS}
    for kind, options in game.player_options().items():
        if kind not in _UNNAMED_KINDS:
            players[kind] = [*players.get(kind, ()), *options]
    return players


def _parse(text: str, game: Game, defaults: PlayerDefaults) -> tuple[str, Player]:
    head, tail = split_player(text)
    kind, suffix = head.lower(), f"@{tail}" if tail else ""
    if command := defaults.engines.get(text):
        return text, users_engine(command, game, defaults)
    if "engine" in game.player_options() and (command := defaults.engines.get(head)):
        return text, users_engine(command, game, defaults, tail=tail)
    if path := checkpoint_in(text, type(game)):
        allowed = [*_SEARCH_OPTIONS, *game.player_options().get("network", ())]
        options = parse_options(tail, allowed)
        search = _changed_search(defaults.search, options)
        network = NetworkPlayer(hash_file(path), search, defaults.loader)
        return name_of(Path(path.name)) + suffix, game.customise_player(network, options)
    built_in = _built_in_players(type(game))
    if kind not in built_in:
        if other := game_named_by([text]):
            raise LeagueError(
                f"it plays {other}, and the game here is {game.name}. Give a player of "
                f"{game.name}, or start a league with --game {other}."
            )
        raise LeagueError(
            f"it is not a file, a name given to --engine, or one of {', '.join(built_in)}."
        )
    options = parse_options(tail, built_in[kind])
    if kind == "random":
        return kind, RandomPlayer()
    if kind == "rollout":
        search = replace(_ROLLOUT_SEARCH, resign=defaults.search.resign)
        if control := time_control_in(defaults.search):
            search = _with_clock(replace(search, visits=None), control)
        player = RolloutPlayer(_changed_search(search, options))
        return kind + suffix, game.customise_player(player, options)
    made, shown = game.make_player(kind, options, defaults.timeout, defaults.search.resign > 0)
    if isinstance(made, EnginePlayer):
        made = _configured(made, options, game, defaults)
    return kind + (_suffix_showing(shown) if shown else suffix), made


def _configured(
    player: EnginePlayer, options: PlayerOptions, game: Game, defaults: PlayerDefaults
) -> EnginePlayer:
    """Give an engine its budget and options, in a game whose protocol can send them."""
    if "engine" not in game.player_options():
        return player
    player = replace(game.customise_player(player, options), time_margin=defaults.time_margin)
    return with_settings(player, options, defaults.search)


def _suffix_showing(options: Mapping[str, object]) -> str:
    """Write options as a name has them. A file is given without its folder and its extension."""
    return "@" + ",".join(
        f"{key}={name_of(Path(value.name)) if isinstance(value, Path) else value}"
        for key, value in options.items()
    )


def _changed_search(search: SearchParams, options: PlayerOptions) -> SearchParams:
    numbers: dict[str, Any] = {
        key: parse_number(key, text, int)
        if key in _WHOLE_NUMBERS
        else parse_number(key, text, float)
        for key, text in options.items()
        if key in _NUMBER_OPTIONS
    }
    if options.keys() & _BUDGETS:
        search = replace(search.without_clock(), visits=None, seconds=None)
    search = replace(search, **numbers)
    return _with_clock(search, control) if (control := clock_given(options)) else search


def _with_clock(search: SearchParams, control: TimeControl) -> SearchParams:
    return replace(search, **dict(zip(CLOCK_KEYS, astuple(control), strict=True)))
