"""The budget and the options of an engine whose protocol can send them, as UCI and USI can."""

from dataclasses import replace
from typing import Annotated

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import Range, check
from goleague.selfplay.players.options import PlayerOptions, Threads, clock_given, parse_number
from goleague.selfplay.players.specs import EngineBudget, EnginePlayer, time_control_in
from goleague.selfplay.search.params import SearchParams

TIME_OPTIONS = ("seconds", "tc", "byoyomi")
BUDGET_OPTIONS = ("nodes", "depth", *TIME_OPTIONS)
OPTION_PREFIX = "option."
PROTOCOL_OPTION = f"{OPTION_PREFIX}NAME"
"""In a list of a player's options, this stands for any that the engine itself declares."""
ENGINE_OPTIONS = (*BUDGET_OPTIONS, "elo", "skill", "threads", "hash", PROTOCOL_OPTION)

_SECONDS = 0.1  # Time is the one limit that every engine honours, and that suits any of them.


def with_settings(
    player: EnginePlayer, options: PlayerOptions, search: SearchParams
) -> EnginePlayer:
    """Apply the user's options. `search` has the budget that the command gives to everyone."""
    given = [
        (" ".join(key.removeprefix(OPTION_PREFIX).split()), value)
        for key, value in options.items()
        if key.startswith(OPTION_PREFIX)
    ]
    for name, value in given:
        if not (name and f"{name}{value}".isprintable()):
            raise LeagueError(f"{name!r}={value!r} must be a name and a value, on one line.")
    last = {name.lower(): (name, value) for name, value in (*player.options, *given)}
    budget = _own_budget(options) or _default_budget(player, search)
    return replace(player, budget=budget, options=tuple(last.values()))


def with_short_options(
    player: EnginePlayer, options: PlayerOptions, lowest_skill: int = 0
) -> EnginePlayer:
    """Set the engine's options for which `elo`, `skill`, `threads` and `hash` stand."""
    if "elo" in options and "skill" in options:
        raise LeagueError("elo and skill both limit its strength. Leave one of them out.")
    settings = [("UCI_LimitStrength", "true")] if "elo" in options else []
    for key, name, allowed in (  # The greeting has the engine's own ranges.
        ("elo", "UCI_Elo", Annotated[int, Range(0, 5000)]),
        ("skill", "Skill Level", Annotated[int, Range(lowest_skill, 20)]),
        ("threads", "Threads", Threads),
        ("hash", "Hash", Annotated[int, Range(1, 2**25)]),
    ):
        if key in options:
            settings.append((name, str(check(key, parse_number(key, options[key], int), allowed))))
    return replace(player, options=(*player.options, *settings))


def _own_budget(options: PlayerOptions) -> EngineBudget | None:
    if options.keys().isdisjoint(BUDGET_OPTIONS):
        return None
    for key in ("tc", "byoyomi"):
        if "seconds" in options and key in options:
            raise LeagueError(f"seconds and {key} both limit its time. Leave one of them out.")
    nodes, depth = (
        parse_number(key, options[key], int) if key in options else None
        for key in ("nodes", "depth")
    )
    seconds = parse_number("seconds", options["seconds"], float) if "seconds" in options else None
    return EngineBudget(nodes, depth, seconds, clock_given(options))


def _default_budget(player: EnginePlayer, search: SearchParams) -> EngineBudget:
    """Visits are chosen to suit networks, so they go only to an engine that plays a checkpoint."""
    nodes = search.visits if player.weights else None
    budget = EngineBudget(nodes, None, search.seconds, time_control_in(search))
    if player.weights or budget != EngineBudget():
        return budget
    return player.budget or EngineBudget(seconds=_SECONDS)
