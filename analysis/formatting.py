"""Numbers and lists as text, for figures, pages and the terminal. None becomes an empty text."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

SIDE_NAMES = {"B": "Black", "W": "White"}


def counted(count: int, noun: str) -> str:
    """Return `1 game` or `1,200 games`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some_of(names: Sequence[str]) -> str:
    """List up to four names, or else three and the number of the others."""
    return ", ".join(names if len(names) <= 4 else [*names[:3], f"and {len(names) - 3:,} more"])


def number(value: float | None, digits: int = 0) -> str:
    return "" if value is None else f"{value:z,.{digits}f}"


def percent(value: float | None) -> str:
    return "" if value is None else f"{value:.0%}"


def share(value: float) -> str:
    """Return a percentage with two significant digits, and at most four decimals."""
    digits = min(max(1 - math.floor(math.log10(100 * value)), 0), 4) if value else 0
    return f"{value:.{digits}%}"


def interval(low: float | None, high: float | None) -> str:
    """Return a range of whole numbers. None is an end without a limit."""
    start, end = number(low), number(high)
    if start and end:
        return f"{start} to {end}"
    return f"over {start}" if start else f"under {end}" if end else "no limit"


def rating_interval(row: Mapping[str, Any]) -> str:
    """Return the 95% interval of a player's rating. Both are relative to the same reference."""
    if not row["se"]:
        return "" if row["se"] is None else "reference"
    return interval(row["low"], row["high"])


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def cost(cpu_hours: float, gpu_hours: float) -> str:
    hours = {"CPU": cpu_hours} | ({"GPU": gpu_hours} if gpu_hours else {})
    return " and ".join(f"{n:,.{3 if n < 0.1 else 2}f} {kind} hours" for kind, n in hours.items())


def shortened(label: str, most: int = 26) -> str:
    """Cut out the middle of a long label, since names tend to differ at their ends."""
    return label if len(label) <= most else f"{label[: most // 2 - 1]}…{label[-(most // 2) :]}"
