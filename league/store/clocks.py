"""A player's clock, as the `search` of its stored identity holds it."""

from collections.abc import Mapping
from typing import Any

from goleague.selfplay.core.clock import TimeControl

CLOCK_KEYS = ("clock", "increment", "clock_moves", "byoyomi")
"""Users write these as one `tc`."""


def clock_in(search: Mapping[str, Any]) -> TimeControl | None:
    seconds, increment, moves, byoyomi = (search.get(key) or 0 for key in CLOCK_KEYS)
    return TimeControl(seconds, increment, int(moves), byoyomi) if seconds or byoyomi else None
