"""The PLAYER notation: a path or a built-in name, with options after `@`."""

import re
import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from goleague.league.players.checkpoint_names import name_of
from goleague.selfplay.core.checks import require_choice
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.games.go.classical.models import Model, bundled, read_model
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.networks.katago.engine import DEFAULT_VISITS
from goleague.selfplay.games.go.protocol import presets
from goleague.selfplay.networks.checkpoint_files import digest, exists
from goleague.selfplay.networks.formats import network_in
from goleague.selfplay.players.specs import (
    AlphaBetaPlayer,
    EnginePlayer,
    Mix,
    NetworkPlayer,
    Player,
    RandomPlayer,
    RolloutPlayer,
    Weights,
)
from goleague.selfplay.search.params import SearchParams

_SEARCH_OPTIONS = [option.name for option in fields(SearchParams)]
_MIX_OPTIONS = ["lambda", "patterns", "priors"]
_OPTIONS = {
    "random": [],
    "rollout": [*_SEARCH_OPTIONS, "patterns", "priors"],
    "alphabeta": ["depth", "seconds", "evaluation"],
    "gnugo": ["level"],
    "katago": ["model", "visits"],
    "leelaz": ["model", "visits"],
}
_WITH_MODEL = {"katago": presets.katago, "leelaz": presets.leelaz}
_BUILT_IN = tuple(_OPTIONS)
_WHOLE = ("visits", "gumbel")

# Playouts are noisier than a value head and there are no priors, so it explores more and
# goes by visits.
_ROLLOUT = SearchParams(cpuct=4.0, fpu=0.0, focus=0.0, score=0.2, trust=1.0)
_ROLLOUT_VISITS, _GNUGO_LEVEL, _DEPTH = 1000, 10, 3


@dataclass(frozen=True)
class Context:
    """What a player takes from the run when its own options are silent."""

    rules: Go
    search: SearchParams
    loader: str | None
    timeout: float
    engines: Mapping[str, str] = field(default_factory=dict)
    """Commands by name."""


def parse_player(text: str, context: Context) -> tuple[str, Player]:
    """Its name, and the player."""
    if command := context.engines.get(text):
        return text, EnginePlayer(parse_command(command), command, context.timeout)
    try:
        return _parse(text, context)
    except LeagueError as error:
        raise LeagueError(f"The player {text!r}: {error}") from error


def parse_command(text: str) -> tuple[str, ...]:
    """Words split as a shell would split them, though no shell ever runs them."""
    try:
        program, *arguments = shlex.split(text)
    except ValueError as error:
        raise LeagueError(f"The command {text!r} is empty, or has an unclosed quote.") from error
    if "{checkpoint}" not in program:
        presets.require_program(program)
    return (program, *arguments)


def with_options(search: SearchParams, text: str) -> SearchParams:
    """Apply options such as `visits=200,noise=0.25`."""
    return _changed(search, _options(text, _SEARCH_OPTIONS))


def _changed(search: SearchParams, options: Mapping[str, str]) -> SearchParams:
    options = {key: value for key, value in options.items() if key in _SEARCH_OPTIONS}
    if options.keys() & {"visits", "seconds"}:
        search = replace(search, visits=None, seconds=None)
    numbers = {k: _number(k, v, int if k in _WHOLE else float) for k, v in options.items()}
    return replace(search, **numbers)  # type: ignore[arg-type]


def with_budget(text: str, unit: str, budget: float) -> str:
    """The PLAYER at so many visits or seconds."""
    head, options = _split(text)
    if unit not in _OPTIONS.get(head.lower(), [unit]):
        raise LeagueError(f"{head} has no {unit} to vary. It can join as a --baseline.")
    if re.search(r"\b(visits|seconds)\s*=", options):
        raise LeagueError(f"The player {text!r} has a budget. Give it by --{unit} alone.")
    return with_more(text, {unit: budget})


def with_more(text: str, options: Mapping[str, float]) -> str:
    """The PLAYER with these options, in place of any that it has of the same names."""
    head, tail = _split(text)
    kept = [item for item in _items(tail) if item.partition("=")[0].strip() not in options]
    return f"{head}@{','.join([*kept, *(f'{key}={value:g}' for key, value in options.items())])}"


def checkpoint_in(text: str) -> Path | None:
    """The checkpoint that a PLAYER names, if it names one."""
    head = _split(text)[0]
    path = Path(head).expanduser()
    return path if head and head.lower() not in _BUILT_IN and exists(path) else None


def _split(text: str) -> tuple[str, str]:
    """A path may hold an `@` too, so options begin at the first that is followed by `key=`."""
    if Path(text).exists():
        return text, ""
    head, *options = re.split(r"@(?=\s*\w+\s*=|[^/.]*$)", text.strip(), maxsplit=1)
    return head, "".join(options)


def _parse(text: str, context: Context) -> tuple[str, Player]:
    head, tail = _split(text)
    kind, suffix = head.lower(), f"@{tail}" if tail else ""
    if path := checkpoint_in(text):
        options = _options(tail, _SEARCH_OPTIONS + _MIX_OPTIONS)
        search, mix = _changed(context.search, options), _network_mix(options)
        name = name_of(Path(path.name)) + suffix
        return name, NetworkPlayer(hash_file(path), search, context.loader, mix=mix)
    if kind not in _BUILT_IN:
        raise LeagueError(
            f"it is not a file, a name given to --engine, or one of {', '.join(_BUILT_IN)}."
        )
    options = _options(tail, _OPTIONS[kind])
    if kind == "rollout":
        search = replace(_ROLLOUT, visits=_ROLLOUT_VISITS, resign=context.search.resign)
        return kind + suffix, RolloutPlayer(_changed(search, options), _rollout_mix(options))
    if kind == "alphabeta":
        return kind + suffix, _alphabeta(options)
    if kind == "gnugo":
        return kind + suffix, _gnugo(options, context)
    if kind in _WITH_MODEL:
        return _with_model(kind, options, context)
    return kind, RandomPlayer()


def _network_mix(options: Mapping[str, str]) -> Mix | None:
    share, priors = (
        _number("lambda", options.get("lambda", 0), float),
        options.get("priors", "network"),
    )
    if share or priors != "network":
        return Mix(_model("patterns", options), share, priors)
    if "patterns" in options:
        raise LeagueError("nothing would use its patterns. Add lambda=0.5, or priors=patterns.")
    return None


def _rollout_mix(options: Mapping[str, str]) -> Mix | None:
    if "patterns" not in options:
        if "priors" in options:
            raise LeagueError("priors is for learnt rollouts. Add patterns=bundled.")
        return None
    require_choice("priors", priors := options.get("priors", "patterns"), ("patterns", "equal"))
    return Mix(_model("patterns", options), 1.0, priors)


def _alphabeta(options: Mapping[str, str]) -> AlphaBetaPlayer:
    seconds = _number("seconds", options["seconds"], float) if "seconds" in options else None
    depth = None if seconds else _DEPTH
    depth = int(_number("depth", options["depth"], int)) if "depth" in options else depth
    return AlphaBetaPlayer(_model("evaluation", options), depth, seconds)


def _model(kind: str, options: Mapping[str, str]) -> Model:
    text = options.get(kind, "bundled")
    return bundled(kind) if text == "bundled" else read_model(Path(text).expanduser(), kind)


def _gnugo(options: dict[str, str], context: Context) -> EnginePlayer:
    level = int(_number("level", options.get("level", _GNUGO_LEVEL), int))
    if not 0 <= level <= 10:
        raise LeagueError(f"level must be from 0 to 10, not {level}.")
    return presets.gnugo(context.rules, context.timeout, level)


def _with_model(kind: str, options: dict[str, str], context: Context) -> tuple[str, EnginePlayer]:
    if "model" not in options:
        raise LeagueError(f"it needs a network, as in {kind}@model=net.gz,visits=32.")
    model = Path(options["model"]).expanduser()
    visits = int(_number("visits", options.get("visits", DEFAULT_VISITS), int))
    SearchParams(visits)  # Checks the range.
    resign = context.search.resign > 0
    player = _WITH_MODEL[kind](context.rules, context.timeout, hash_file(model), visits, resign)
    return f"{kind}@model={name_of(Path(model.name))},visits={visits}", player


def hash_file(path: Path) -> Weights:
    try:
        return Weights(network := network_in(path), digest(network))
    except OSError as error:
        raise LeagueError(f"{path} cannot be read ({error.strerror}).") from error


def _options(text: str, allowed: Collection[str]) -> dict[str, str]:
    options = {}
    for item in _items(text):
        key, equals, value = (part.strip() for part in item.partition("="))
        if not equals or key not in allowed:
            choices = f"Write KEY=VALUE with: {', '.join(allowed)}." if allowed else "It has none."
            raise LeagueError(f"{item!r} is not an option. {choices}")
        options[key] = value
    return options


def _items(text: str) -> list[str]:
    return list(filter(str.strip, re.split(r"[,@](?=\s*\w+\s*=|$)", text)))


def _number(key: str, text: str | int, kind: type[int] | type[float]) -> float:
    try:
        return kind(text)
    except ValueError as error:
        what = "a whole number" if kind is int else "a number"
        raise LeagueError(f"{key} must be {what}, not {text!r}.") from error
