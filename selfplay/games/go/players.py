"""The players and options that only Go has in the PLAYER notation."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import OneOf, Range, check
from goleague.selfplay.games.go.classical.models import bundled, read_model
from goleague.selfplay.games.go.protocol import presets
from goleague.selfplay.games.go.rules.ruleset import Rules
from goleague.selfplay.players.options import PlayerOptions, Threads, hash_file, parse_number
from goleague.selfplay.players.specs import (
    AlphaBetaPlayer,
    LinearModel,
    Mix,
    NetworkPlayer,
    Player,
    RolloutPlayer,
)
from goleague.selfplay.search.params import SearchParams

OPTIONS = {
    "network": ("lambda", "patterns", "priors"),
    "rollout": ("patterns", "priors"),
    "alphabeta": ("depth", "seconds", "evaluation"),
    "gnugo": ("level",),
    "katago": ("model", "visits", "seconds", "threads"),
    "leelaz": ("model", "visits", "threads"),
}

_ENGINES_WITH_MODEL = {"katago": presets.katago, "leelaz": presets.leelaz}
_ENGINE_NUMBERS: dict[str, type[float]] = {"visits": int, "seconds": float, "threads": int}
_GNUGO_LEVEL, _ALPHABETA_DEPTH = 10, 3


def make_player(
    rules: Rules, kind: str, options: PlayerOptions, timeout: float, resigns: bool
) -> tuple[Player, dict[str, object]]:
    """Return an alpha-beta player or an engine, and the options that its name shows."""
    if kind == "alphabeta":
        return _alphabeta(options), {}
    if kind == "gnugo":
        level = parse_number("level", options.get("level", _GNUGO_LEVEL), int)
        check("level", level, Annotated[int, Range(0, 10)])
        return presets.gnugo(rules, timeout, level), {}
    if "model" not in options:
        raise LeagueError(f"it needs a network, as in {kind}@model=net.gz,visits=32.")
    model = Path(options["model"]).expanduser()
    given = {
        k: parse_number(k, options[k], it) for k, it in _ENGINE_NUMBERS.items() if k in options
    }
    numbers: dict[str, Any] = (
        {} if "seconds" in given else {"visits": presets.DEFAULT_VISITS}
    ) | given
    search = SearchParams(numbers.get("visits"), numbers.get("seconds"))
    threads = check("threads", numbers.get("threads", 1), Threads)
    player = _ENGINES_WITH_MODEL[kind](rules, timeout, hash_file(model), search, resigns, threads)
    return player, {"model": model} | {key: f"{value:g}" for key, value in numbers.items()}


def with_patterns(player: NetworkPlayer | RolloutPlayer, options: PlayerOptions) -> Player:
    """Give a search the pattern policy, for its rollouts or its priors, if the options ask."""
    mix = _network_mix(options) if isinstance(player, NetworkPlayer) else _rollout_mix(options)
    return replace(player, mix=mix)


def _network_mix(options: PlayerOptions) -> Mix | None:
    share = parse_number("lambda", options.get("lambda", 0), float)
    priors = options.get("priors", "network")
    if share or priors != "network":
        return Mix(_model("patterns", options), share, priors)
    if "patterns" in options:
        raise LeagueError("nothing would use its patterns. Add lambda=0.5, or priors=patterns.")
    return None


def _rollout_mix(options: PlayerOptions) -> Mix | None:
    if "patterns" not in options:
        if "priors" in options:
            raise LeagueError("priors is for learnt rollouts. Add patterns=bundled.")
        return None
    priors = options.get("priors", "patterns")
    check("priors", priors, Annotated[str, OneOf(("patterns", "equal"))])
    return Mix(_model("patterns", options), 1.0, priors)


def _alphabeta(options: PlayerOptions) -> AlphaBetaPlayer:
    seconds = parse_number("seconds", options["seconds"], float) if "seconds" in options else None
    depth = None if seconds else _ALPHABETA_DEPTH
    if "depth" in options:
        depth = parse_number("depth", options["depth"], int)
    return AlphaBetaPlayer(_model("evaluation", options), depth, seconds)


def _model(kind: str, options: PlayerOptions) -> LinearModel:
    text = options.get(kind, "bundled")
    return bundled(kind) if text == "bundled" else read_model(Path(text).expanduser(), kind)
