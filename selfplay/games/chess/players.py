"""The players and options that only chess has in the PLAYER notation."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.programs import find_program, require_program
from goleague.selfplay.core.validation import Range, check
from goleague.selfplay.players.engine_settings import BUDGET_OPTIONS, PROTOCOL_OPTION
from goleague.selfplay.players.options import PlayerOptions, Threads, hash_file, parse_number
from goleague.selfplay.players.specs import EngineBudget, EnginePlayer

OPTIONS = {
    "engine": (*BUDGET_OPTIONS, "elo", "skill", "threads", "hash", PROTOCOL_OPTION),
    "stockfish": (*BUDGET_OPTIONS, "elo", "skill", "threads", "hash", PROTOCOL_OPTION),
    "lc0": ("weights", *BUDGET_OPTIONS, "threads", PROTOCOL_OPTION),
    "gnuchess": ("depth", "seconds", "tc", "hash", PROTOCOL_OPTION),
}

_SHORT_NAMES = {
    "elo": ("UCI_Elo", Annotated[int, Range(0, 5000)]),  # The greeting has the engine's own range.
    "skill": ("Skill Level", Annotated[int, Range(0, 20)]),
    "threads": ("Threads", Threads),
    "hash": ("Hash", Annotated[int, Range(1, 2**25)]),
}
_STOCKFISH_NODES, _GNUCHESS_DEPTH = 10_000, 4


def default_baselines() -> list[str]:
    weak_engine = ["stockfish@skill=0,nodes=1000"] if find_program("stockfish") else []
    return ["random", "rollout@visits=100", *weak_engine]


def make_player(
    kind: str, options: PlayerOptions, timeout: float
) -> tuple[EnginePlayer, dict[str, object]]:
    """Return an engine with its default budget, and the options that its name shows."""
    require_program(kind)
    if kind == "stockfish":
        return EnginePlayer((kind,), kind, timeout, budget=EngineBudget(_STOCKFISH_NODES)), {}
    if kind == "gnuchess":
        budget = EngineBudget(depth=_GNUCHESS_DEPTH)
        return EnginePlayer((kind, "--uci"), kind, timeout, budget=budget), {}
    if "weights" not in options:
        raise LeagueError("it needs a network, as in lc0@weights=net.pb.gz,nodes=100.")
    path = Path(options["weights"]).expanduser()
    command, one_thread = (kind, "--weights={checkpoint}"), (("Threads", "1"),)
    player = EnginePlayer(command, kind, timeout, hash_file(path), options=one_thread)
    return player, {**options, "weights": path}


def with_short_options(player: EnginePlayer, options: PlayerOptions) -> EnginePlayer:
    """Set the UCI options for which `elo`, `skill`, `threads` and `hash` stand."""
    if "elo" in options and "skill" in options:
        raise LeagueError("elo and skill both limit its strength. Leave one of them out.")
    settings = [("UCI_LimitStrength", "true")] if "elo" in options else []
    for key, (name, allowed) in _SHORT_NAMES.items():
        if key in options:
            settings.append((name, str(check(key, parse_number(key, options[key], int), allowed))))
    return replace(player, options=(*player.options, *settings))
