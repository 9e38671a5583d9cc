"""The columns of `games` that say what each side's moves cost, and their means by player."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from goleague.analysis.costs import ESTIMATE
from goleague.selfplay.core.cost import Cost
from goleague.selfplay.core.game_record import SIDES

WATTS = "watts"
"""The setting that holds `--watts`. A merged game keeps its own league's, in a column."""

_COUNTS = ("turns", "positions")
_OF_SIDES = {
    f"{side}_{name}": pl.Int64 if name in _COUNTS else pl.Float64
    for side in SIDES
    for name in Cost._fields
}
COST_COLUMNS = _OF_SIDES | {WATTS: pl.Float64}


def _ratio(amount: str, unit: str = "turns") -> str:
    """Return the SQL of an amount for each unit, over the games in which the amount is known."""
    return f"total({amount}) / total(CASE WHEN {amount} IS NOT NULL THEN {unit} END)"


_COUNTED = "coalesce(cpu_joules + gpu_joules, cpu_joules, gpu_joules)"
_ESTIMATED = "watts * machine_seconds"
_MEANS = {
    "positions_per_second": _ratio("positions", "search_seconds"),
    "positions_per_move": _ratio("positions"),
    "seconds_per_move": _ratio("search_seconds"),
    "cpu_seconds_per_move": _ratio("cpu_seconds"),
    "gpu_seconds_per_move": _ratio("gpu_seconds"),
    "joules_per_move": f"coalesce({_ratio(_COUNTED)}, {_ratio(_ESTIMATED)})",
    "joules_source": f"""CASE
        WHEN count(cpu_joules) AND count(gpu_joules) THEN 'rapl+nvml'
        WHEN count(cpu_joules) THEN 'rapl'
        WHEN count(gpu_joules) THEN 'nvml'
        WHEN count({_ESTIMATED}) THEN '{ESTIMATE}'
    END""",
}
PLAYER_COSTS = dict.fromkeys(_MEANS, pl.Float64) | {"joules_source": pl.String}
"""The columns that tables of players have for their costs."""


def cost_columns(costs: Sequence[Cost]) -> dict[str, Any]:
    """Return the columns of a game with these costs of Black and White, or with none."""
    values = [value for cost in costs for value in cost] or [None] * len(_OF_SIDES)
    return dict(zip(_OF_SIDES, values, strict=True))


def costs_in_export(cells: Mapping[str, str]) -> dict[str, float | None]:
    """Read the costs in one row of an exported table. An older export has none."""
    texts = {name: cells.get(name, "").replace(",", ".") for name in COST_COLUMNS}
    return {name: float(text) if text else None for name, text in texts.items()}


def mean_costs_sql(condition: str) -> str:
    """Return a query for each player's name and PLAYER_COSTS. Its parameter is the watts."""
    sides = (
        f"SELECT {side} AS player, coalesce({WATTS}, ?1) AS watts, "
        + ", ".join(f"{side}_{name} AS {name}" for name in Cost._fields)
        + f" FROM games WHERE {side}_turns > 0 AND winner IS NOT NULL AND {condition}"
        for side in SIDES
    )
    return (
        f"SELECT (SELECT name FROM players WHERE id = player), {', '.join(_MEANS.values())}"
        f" FROM ({' UNION ALL '.join(sides)}) GROUP BY player"
    )
