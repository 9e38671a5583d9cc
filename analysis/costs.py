"""The measures of what a player costs, against which its Elo can be drawn."""

from typing import NamedTuple

import polars as pl

from goleague.selfplay.core.errors import LeagueError

ESTIMATE = "estimate"
"""The `joules_source` of joules that come from `--watts`, and not from a counter."""

_UNMEASURED = "Costs are measured in the games that a league plays from now on."


class CostAxis(NamedTuple):
    """One measure of cost."""

    column: str
    label: str
    if_unknown: str
    """What to do if no player has it."""


COST_AXES = {
    "positions": CostAxis(
        "positions_per_second",
        "Positions a second",
        "They are known for league's own searches, and for engines that report them.",
    ),
    "seconds": CostAxis("seconds_per_move", "Seconds a move", _UNMEASURED),
    "cpu": CostAxis("cpu_seconds_per_move", "CPU seconds a move", _UNMEASURED),
    "gpu": CostAxis(
        "gpu_seconds_per_move",
        "GPU seconds a move",
        "They are known for networks that league runs on a GPU.",
    ),
    "joules": CostAxis(
        "joules_per_move",
        "Joules a move",
        "No energy counter could be read. Give the machine's power with --watts for an estimate.",
    ),
}


def cost_axis(players: pl.DataFrame, name: str) -> tuple[pl.DataFrame, str, str]:
    """Return the players who have a place on a logarithmic axis, its column, and its label."""
    column, label, advice = COST_AXES[name]
    known = players.filter(pl.col(column) > 0) if column in players else players.clear()
    if known.is_empty():
        raise LeagueError(f"{label}: no player has any.", advice)
    is_estimate = name == "joules" and ESTIMATE in known["joules_source"]
    return known, column, label + " (estimated)" * is_estimate
