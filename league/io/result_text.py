"""Read the many ways in which a table may say who won."""

import re
from collections.abc import Collection
from typing import Literal, TypeAlias, TypeVar

from goleague.league.store.repeats import SCORES
from goleague.selfplay.core.colours import Winner

T = TypeVar("T")
Colour: TypeAlias = Literal["black", "white"]

_SPELLINGS: dict[Winner, re.Pattern[str]] = {
    "B": re.compile(r"(b|black)(\s*\+.*|\s+(wins?|won)\b.*)?"),
    "W": re.compile(r"(w|white)(\s*\+.*|\s+(wins?|won)\b.*)?"),
    "draw": re.compile(r"d|drawn?|jigo|tie|=|1/2|½|(1/2|½|0[.,]5)\s*[-–:]\s*\1"),
}
_NUMBERS = {
    1.0: re.compile(r"\+?1([.,]0+)?|1\s*[-–:]\s*0|true"),
    0.5: re.compile(r"0?[.,]50*"),
    0.0: re.compile(r"-1([.,]0+)?|0\s*[-–:]\s*1|false"),
}
_ZERO, _MINUS_ONE = re.compile(r"0([.,]0+)?"), re.compile(r"-1([.,]0+)?")
_ANY_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+")


def winner_in(text: str) -> Winner | None:
    """Return the winner, if this result in lower case names a colour or a draw."""
    return _first_match(_SPELLINGS, text)


def by_colour(text: str) -> float | None:
    """Return Black's score, if this result in lower case names a colour or a draw."""
    return SCORES[winner] if (winner := winner_in(text)) else None


def by_number(texts: Collection[str]) -> dict[str, float]:
    """Read those of a file's results that are numbers, as scores of the side that wins a `1-0`.

    A lone 0 is a draw beside -1, and beside SGF's results. Otherwise it is a loss. Beside other
    numbers, all may be margins, and none is known.
    """
    scores = {text: score for text in texts if (score := _first_match(_NUMBERS, text)) is not None}
    is_sgf = set(scores.values()) <= {0.5} and any(by_colour(text) in (0, 1) for text in texts)
    zero = 0.5 if is_sgf or any(map(_MINUS_ONE.fullmatch, texts)) else 0.0
    scores |= dict.fromkeys(filter(_ZERO.fullmatch, texts), zero)
    return scores if scores.keys() >= set(filter(_ANY_NUMBER.fullmatch, texts)) else {}


def _first_match(spellings: dict[T, re.Pattern[str]], text: str) -> T | None:
    return next(
        (meaning for meaning, spelling in spellings.items() if spelling.fullmatch(text)), None
    )
