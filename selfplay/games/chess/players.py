"""The players and options that only chess has in the PLAYER notation."""

from pathlib import Path

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.programs import find_program, require_program
from goleague.selfplay.players.engine_settings import (
    BUDGET_OPTIONS,
    ENGINE_OPTIONS,
    PROTOCOL_OPTION,
    TIME_OPTIONS,
)
from goleague.selfplay.players.options import PlayerOptions, hash_file
from goleague.selfplay.players.specs import EngineBudget, EnginePlayer

OPTIONS = {
    "engine": ENGINE_OPTIONS,
    "stockfish": ENGINE_OPTIONS,
    "lc0": ("weights", *BUDGET_OPTIONS, "threads", PROTOCOL_OPTION),
    "gnuchess": ("depth", *TIME_OPTIONS, "hash", PROTOCOL_OPTION),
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
