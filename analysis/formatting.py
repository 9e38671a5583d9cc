"""Numbers and lists as text, for figures, pages and the terminal. None becomes an empty text."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

SIDE_NAMES = {"B": "Black", "W": "White"}


def counted(count: int, noun: str) -> str:
    """Return `1 game` or `1,200 games`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def chance_title(side: str, has_draws: bool) -> str:
    """Name a side's `win`, in which a draw counts half."""
    return f"{side} scores" if has_draws else f"{side} wins"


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


def abbreviated(names: Sequence[str], most: int) -> list[str]:
    """Shorten the names that have more than `most` letters, but keep them all distinct.

    What all the long ones begin or end with goes first.
    """
    long = {name: re.split(r"(?<=[/_,@ -])", name) for name in names if len(name) > most}
    if len(long) > 1:
        start = _shared_words([words[:-1] for words in long.values()])
        end = _shared_words([words[:start:-1] for words in long.values()])
        for name, words in long.items():
            rest = words[start:]
            if end and len("".join(rest)) > most:
                rest = [*rest[:-end], "…"]
            long[name] = ["…"] * bool(start) + rest
    trimmed = ["".join(long.get(name, [name])) for name in names]
    options = [shortened(name, most) for name in trimmed], trimmed, list(names)
    return next(labels for labels in options if len(set(labels)) == len(set(names)))


def _shared_words(names: Sequence[Sequence[str]]) -> int:
    """Count the words with which all names begin."""
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*names, strict=False))))
