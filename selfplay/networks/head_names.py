"""The notation of `--heads`, which says what each of a model's outputs means."""

import re
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from goleague.selfplay.core.errors import LeagueError

UNUSED = "_"
OUTCOMES = ("wl", "lw", *map("".join, permutations("wdl")))
"""Each order of the chances of a win, a draw and a loss."""
VALUES = ("value", "-value", "win", "-win", "win-logit", "-win-logit", *OUTCOMES)
LEADS = ("lead", "-lead")

_CHOICES = (
    "The heads are policy, value, win, win-logit, wdl with its letters in any order, wl, lead, "
    "and _ for an output that is not used. value:0 is the first of several numbers in one output."
)


class Head(NamedTuple):
    """The meaning of one output."""

    meaning: str
    output: str | int
    """The output's name, or its place among the outputs."""
    part: int | None = None
    """Which of the output's numbers it is, from 0, if it is only one of them."""

    @property
    def text(self) -> str:
        return self.meaning if self.part is None else f"{self.meaning}:{self.part}"


def parse_heads(text: str) -> tuple[Head, ...]:
    """Read `policy,_,wdl`, which goes by the outputs' order, or `policy=pi,value=v`.

    `value:0` is the first of that output's numbers.
    """
    items = [[part.strip() for part in item.split("=", 1)] for item in text.split(",")]
    if len({len(item) for item in items}) > 1 or not all(map(all, items)):
        raise LeagueError(
            f"--heads {text!r} must list the outputs in order, as in policy,_,value, or name "
            "each one that is used, as in policy=pi,value=v."
        )
    heads = tuple(
        _head(meaning, name[0] if name else place)
        for place, (meaning, *name) in enumerate(items)
        if meaning != UNUSED
    )
    meanings = [head.meaning for head in heads]
    if unknown := [it for it in meanings if it not in ("policy", *VALUES, *LEADS)]:
        raise LeagueError(f"--heads {text!r} has the unknown head {unknown[0]!r}. {_CHOICES}")
    values, leads = (sum(it in kind for it in meanings) for kind in (VALUES, LEADS))
    if meanings.count("policy") != 1 or values > 1 or leads > 1:
        raise LeagueError(
            f"--heads {text!r} must have one policy, and at most one value and one lead. "
            "Write _ for an output that is not used."
        )
    return heads


def _head(text: str, output: str | int) -> Head:
    meaning, _, part = text.partition(":")
    is_one_number = meaning in (*VALUES, *LEADS) and meaning not in OUTCOMES
    if is_one_number and re.fullmatch("[0-9]{1,6}", part):
        return Head(meaning, output, int(part))
    return Head(text, output)


def heads_text(heads: Sequence[Head]) -> str:
    """Return the text that `parse_heads` reads as these heads."""
    places = {head.output: head.text for head in heads if isinstance(head.output, int)}
    if places:
        return ",".join(places.get(place, UNUSED) for place in range(max(places) + 1))
    return ",".join(f"{head.text}={head.output}" for head in heads)
