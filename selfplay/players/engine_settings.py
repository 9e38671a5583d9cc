"""The budget and the options of an engine whose protocol can send them, as UCI can."""

from dataclasses import replace

from goleague.selfplay.core.clock import TimeControl
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.players.options import PlayerOptions, parse_number
from goleague.selfplay.players.specs import EngineBudget, EnginePlayer, time_control_in
from goleague.selfplay.search.params import SearchParams

BUDGET_OPTIONS = ("nodes", "depth", "seconds", "tc")
OPTION_PREFIX = "option."
PROTOCOL_OPTION = f"{OPTION_PREFIX}NAME"
"""In a list of a player's options, this stands for any that the engine itself declares."""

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


def _own_budget(options: PlayerOptions) -> EngineBudget | None:
    if options.keys().isdisjoint(BUDGET_OPTIONS):
        return None
    if "seconds" in options and "tc" in options:
        raise LeagueError("seconds and tc both limit its time. Leave one of them out.")
    nodes, depth = (
        parse_number(key, options[key], int) if key in options else None
        for key in ("nodes", "depth")
    )
    seconds = parse_number("seconds", options["seconds"], float) if "seconds" in options else None
    clock = TimeControl.parse(options["tc"]) if "tc" in options else None
    return EngineBudget(nodes, depth, seconds, clock)


def _default_budget(player: EnginePlayer, search: SearchParams) -> EngineBudget:
    """Visits are chosen to suit networks, so they go only to an engine that plays a checkpoint."""
    nodes = search.visits if player.weights else None
    budget = EngineBudget(nodes, None, search.seconds, time_control_in(search))
    if player.weights or budget != EngineBudget():
        return budget
    return player.budget or EngineBudget(seconds=_SECONDS)
