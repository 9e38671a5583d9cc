"""Read the evaluations that league and KataGo write into the comments of moves."""

import math
import re
from collections.abc import Mapping

from goleague.selfplay.core.colours import WHITE
from goleague.selfplay.core.game_record import Array
from goleague.selfplay.core.notes import blank_notes

_DECIMAL = r"[-+]?\d{1,4}\.\d{1,6}"
_OURS = re.compile(
    rf"(?:Black|White) wins ({_DECIMAL})%(?:, lead ({_DECIMAL}))?\. "
    rf"(?:Prior ({_DECIMAL})%, )?(\d{{1,9}}) visits\."
)
# White's chances of winning, losing and no result, and White's lead.
_KATAGO = re.compile(rf"([01]\.\d\d) ([01]\.\d\d) [01]\.\d\d ({_DECIMAL}) v=(\d{{1,9}})")


def read_notes(comments: Mapping[int, str], colours: Array) -> Array | None:
    notes, movers = blank_notes(len(colours)), colours.tolist()
    figures = notes[["win", "lead", "prior", "visits"]]
    for index, comment in comments.items():
        if match := _OURS.match(comment):
            win, lead, prior = (float(number or "nan") for number in match.groups()[:3])
            figures[index] = win / 100, lead, prior / 100, int(match[4])
        elif match := _KATAGO.match(comment):
            side = 1 if movers[index] == WHITE else -1
            win = (1 + side * (float(match[1]) - float(match[2]))) / 2
            figures[index] = win, side * float(match[3]), math.nan, int(match[4])
    return notes if notes["visits"].any() else None
