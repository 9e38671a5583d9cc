"""Read komi, results and handicaps in the many ways that people write them."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from goleague.selfplay.core.colours import Winner
from goleague.selfplay.games.go.rules.ruleset import MAX_KOMI

_NUMBER = r"\d{1,4}(?:[.,]\d{1,9})?"
_KOMI = re.compile(rf"[-+]?(?:{_NUMBER}|\.\d{{1,9}})")
_IN_STONES = (2.25, 2.75, 3.25, 3.75)  # Chinese komi. A stone is two points.
_LEAST_IN_HUNDREDTHS = 150
_AMOUNT = re.compile(
    rf"(?:(?P<whole>{_NUMBER})(?![\d/])\s*(?:又|と)?\s*)?(?:(?P<above>\d)/(?P<below>[1-9]))?"
    r"(?P<half>半|반)?\s*(?P<unit>目|子|집|호|点|點|points?|pts?)(?P<and_a_half>\s*[半반])?"
)

_BLACK, _WHITE = "black|黑|黒|흑", "white|白|백"
_STANDARD = re.compile(r"(b|w|black|white)\s*(?:\+\s*(.*)|$)", re.DOTALL)
_CLAUSE = rf"(?:(?P<black>{_BLACK})|{_WHITE})(?:(?!{_BLACK}|{_WHITE}).){{0,40}}?"
_WINS = re.compile(rf"{_CLAUSE}(?:wins?|won|胜|勝|승|赢)")
_LOSES = re.compile(rf"{_CLAUSE}(?:resign|los[et]|forfeit|负|負|패|认输|認輸|投了)")
_DRAW = re.compile(r"0$|d(\+.*)?$|drawn?\b|jigo|tie\b|=$|.*(和棋|和局|持碁|ジゴ|무승부|빅$)|和$")
_ENDINGS = {
    "time": re.compile(r"^t$|time|超时|超時|时间|時間|시간"),
    "forfeit": re.compile(r"^f$|forfeit|illegal|反則|犯规|不战|不戦|반칙|기권"),
    "resignation": re.compile(r"^r\b|^res|resign|中盘|中盤|中押|불계|认输|認輸|投了"),
}


class SgfResult(NamedTuple):
    """What RE says. The margin is Black's."""

    winner: Winner | None
    ending: str
    margin: float | None = None


class Komi(NamedTuple):
    """What KM says, and whether the record counts in stones of two points each."""

    points: float | None
    is_in_stones: bool = False


@lru_cache(1024)
def read_komi(text: str, is_fox: bool = False) -> Komi:
    """Read KM. The Fox server writes hundredths of a point, and other programs copy them."""
    text = _plain(text)
    if not _KOMI.fullmatch(text):
        points = _amount(text)
        is_reversed = re.search(f"{_WHITE}|逆|reverse", text)
        return Komi(-points if points and is_reversed else points)
    value = float(text.replace(",", "."))
    if text.lstrip("+-").isdecimal() and abs(value) >= (25 if is_fox else _LEAST_IN_HUNDREDTHS):
        value /= 100
    if value in _IN_STONES:
        return Komi(2 * value, is_in_stones=True)
    return Komi(value + 0.0 if abs(value) <= MAX_KOMI else None)


@lru_cache(1024)
def read_result(text: str, is_in_stones: bool = False) -> SgfResult:
    text = _plain(text)
    if standard := _STANDARD.fullmatch(text):
        is_black, rest = standard[1][0] == "b", standard[2] or ""
    elif won := _WINS.search(text):
        is_black, rest = bool(won["black"]), text
    elif _DRAW.match(text):
        return SgfResult("draw", "count", 0.0)
    elif (lost := _LOSES.search(text)) and not re.search("both|双方|両", text):
        is_black, rest = not lost["black"], text
    else:
        return SgfResult(None, "void" if text.startswith("void") else "unknown")
    winner: Winner = "B" if is_black else "W"
    for ending, spelling in _ENDINGS.items():
        if spelling.search(rest):
            return SgfResult(winner, ending)
    margin = _amount(rest)
    if margin is None and (number := re.search(rf"(?:^|by )({_NUMBER})", rest)):
        margin = float(number[1].replace(",", "."))
        margin = round(4 * margin) / 2 if is_in_stones else margin
    if not margin:
        return SgfResult(winner, "unknown")
    return SgfResult(winner, "count", margin if is_black else -margin)


@lru_cache(32)
def read_handicap(text: str) -> int:
    """HA[1] places no stone, and HA[7.5] is a misplaced komi."""
    stones = int(match[1]) if (match := re.fullmatch(r"(\d{1,3})(?:\.0+)?", _plain(text))) else 0
    return stones if stones > 1 else 0


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text[:200]).strip().lower().replace("\u2044", "/")


def _amount(text: str) -> float | None:
    """Return the points in words such as 6目半, 반집 or 2又3/4子."""
    for match in _AMOUNT.finditer(text):
        value = float((match["whole"] or "0").replace(",", "."))
        value += int(match["above"] or 0) / int(match["below"] or 1)
        value += 0.5 * bool(match["half"] or match["and_a_half"])
        if value:
            return round(2 * value if match["unit"] == "子" else value, 4)
    return None
