"""The words and numbers of a comparison that the terminal, the tables and the page share."""

from goleague.analysis.formatting import interval, number

VERDICTS = {True: "better", False: "unclear", None: "cannot tell"}
"""By the column `different`."""
UNITS = {"steps": "steps", "games": "games", "hours": "hours", "cpu_hours": "CPU hours"}
"""By axis. The axis `last` has none."""


def interval_over_seeds(low: float | None, high: float | None, has_seeds: bool) -> str:
    return interval(low, high) if has_seeds else "needs more seeds"


def training_amount(value: float | None) -> str:
    return "" if value is None else number(value) if value >= 100 else f"{value:.3g}"


def training_span(low: float | None, high: float | None) -> str:
    if low is None:
        return ""
    start = training_amount(low)
    return f"over {start}" if high is None else f"{start} to {training_amount(high)}"


def reach_title(unit: str, level: float) -> str:
    return f"{unit[0].upper()}{unit[1:]} to {number(level)} Elo"
