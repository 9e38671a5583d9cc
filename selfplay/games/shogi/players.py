"""The players and options that only shogi has in the PLAYER notation."""

from dataclasses import replace
from pathlib import Path

from goleague.selfplay.core.programs import find_program, require_program
from goleague.selfplay.players.engine_settings import (
    ENGINE_OPTIONS,
    PROTOCOL_OPTION,
    TIME_OPTIONS,
    with_short_options,
)
from goleague.selfplay.players.options import PlayerOptions
from goleague.selfplay.players.specs import EngineBudget, EnginePlayer

_GPS_OPTIONS = ("depth", *TIME_OPTIONS, PROTOCOL_OPTION)
OPTIONS = {
    "engine": ENGINE_OPTIONS,
    "fairy-stockfish": ENGINE_OPTIONS,
    "gpsshogi": _GPS_OPTIONS,
    "gpsusi": _GPS_OPTIONS,
    "yaneuraou": tuple(it for it in ENGINE_OPTIONS if it not in ("elo", "skill")),
}

_NODES, _LOWEST_SKILL = 10_000, -20
_GPS_COMMAND = ("gpsusi", "-N", "1", "--memory-use-percent", "5")
_GPS_DEPTH = 4
_GPS_LATENESS = 10.0  # It finishes its first iterations, however long they take.
_YANEURAOU_PROGRAMS = ("yaneuraou", "YaneuraOu", "YaneuraOu-by-gcc")


def default_baselines() -> list[str]:
    """There is no `rollout`, since its long random games cost far more than a small network."""
    skills = (_LOWEST_SKILL, 0) if find_program("fairy-stockfish") else ()
    return ["random", *(f"fairy-stockfish@skill={skill},nodes=1000" for skill in skills)]


def make_player(kind: str, timeout: float) -> EnginePlayer:
    """Return an engine with its default budget."""
    if kind in ("gpsshogi", "gpsusi"):
        require_program(_GPS_COMMAND[0])
        budget = EngineBudget(depth=_GPS_DEPTH)
        return EnginePlayer(_GPS_COMMAND, "gpsshogi", timeout, budget=budget)
    programs = _YANEURAOU_PROGRAMS if kind == "yaneuraou" else ()
    require_program(program := next(filter(find_program, programs), kind))
    return EnginePlayer((program,), kind, timeout, budget=EngineBudget(_NODES))


def customised(player: EnginePlayer, options: PlayerOptions) -> EnginePlayer:
    if Path(player.command[0]).name == _GPS_COMMAND[0]:
        player = replace(player, lateness=_GPS_LATENESS)
    return with_short_options(player, options, _LOWEST_SKILL)
