"""Evaluations in the comments of moves: writing ours, and reading ours and KataGo's."""

import math
import re
from collections.abc import Mapping
from typing import Any

from goleague.selfplay.core.colours import COLOUR_NAMES, WHITE
from goleague.selfplay.core.game_record import Array, blank_notes

_DECIMAL = r"[-+]?\d{1,4}\.\d{1,6}"
_OURS = re.compile(
    rf"(?:Black|White) wins ({_DECIMAL})%(?:, lead ({_DECIMAL}))?\. "
    rf"(?:Prior ({_DECIMAL})%, )?(\d{{1,9}}) visits\."
)
# White's chances of winning, losing and no result, and White's lead.
_KATAGO = re.compile(rf"([01]\.\d\d) ([01]\.\d\d) [01]\.\d\d ({_DECIMAL}) v=(\d{{1,9}})")


def describe_note(note: Any, colour: int) -> str:
    lead = "" if math.isnan(note["lead"]) else f", lead {note['lead']:+.1f}"
    prior = "" if math.isnan(note["prior"]) else f"Prior {chance(float(note['prior']))}, "
    win = float(note["win"])
    return f"{COLOUR_NAMES[colour]} wins {win:.1%}{lead}. {prior}{note['visits']} visits."


def chance(value: float) -> str:
    """With enough digits to tell the unlikely from the unheard of."""
    return f"{value:.1%}" if value >= 0.01 else f"{value:.3%}"


def read_notes(comments: Mapping[int, str], colours: Array) -> Array | None:
    notes, movers = blank_notes(len(colours)), colours.tolist()
    for index, comment in comments.items():
        if match := _OURS.match(comment):
            win, lead, prior = (float(number or "nan") for number in match.groups()[:3])
            notes[index] = win / 100, lead, prior / 100, int(match[4])
        elif match := _KATAGO.match(comment):
            side = 1 if movers[index] == WHITE else -1
            win = (1 + side * (float(match[1]) - float(match[2]))) / 2
            notes[index] = win, side * float(match[3]), math.nan, int(match[4])
    return notes if notes["visits"].any() else None
