"""The facts at the head of a record, and the keys that a record's `info` has for them.

The keys are CSA's, but for those that all games share. Each format has names of its own for some,
and writes the others under their keys, so that a game keeps all of them through either.
"""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.core.record_format import NOTABLE, exporter
from goleague.selfplay.core.text_files import one_line

EXPORTER, ENDING, BOOK_MOVES, MOVE_NUMBER = "EXPORTER", "ENDING", "BOOK_MOVES", "FIRST_MOVE_NUMBER"
"""What our own files add, since neither format can say it. None of these is kept in `info`."""
OPENING = "OPENING"

CSA_NAMES = {"EV": "EVENT", "DT": "START_TIME"}
KIF_NAMES = {
    **{"EV": "棋戦", "DT": "開始日時", "END_TIME": "終了日時"},
    **{"SITE": "場所", OPENING: "戦型", "NOTE": "備考"},
}
NAME = r"(?!まで)[^\W\d][\w+-]{0,39}"
"""A pattern for the name of a fact."""

_OWN_NAMES = {"GN": "GAME_NAME", "RO": "ROUND", "GC": "REMARKS"}
_KEYS = {name: key for names in (CSA_NAMES, KIF_NAMES, _OWN_NAMES) for key, name in names.items()}
_NOT_FACTS = ("C", "PB", "PW", "PL")
_RESERVED = re.compile(r"C|P[BWL]|手合割|手数|変化|[先後上下]手(の持ち?駒)?")
_OTHER_DATES = ("対局日", "START")
_DATE = re.compile(r"([0-9]{4})[-/]([0-9]{2})[-/]([0-9]{2}) ?(?:\(.\))?(?= |$)")


def read_facts(pairs: Iterable[tuple[str, str]], comments: Iterable[str]) -> dict[str, str]:
    """Return the `info` for these names and values, and for the comments before the first move."""
    info = {_key_of(name): text for name, value in pairs if (text := one_line(value))}
    if date := info.get("DT") or next(filter(None, map(info.get, _OTHER_DATES)), None):
        info["DT"] = _slashed(date)
    if kept := [text for text in map(one_line, comments) if text and not text.startswith(NOTABLE)]:
        info["C"] = " ".join(kept)
    return info


@lru_cache(1024)
def _key_of(name: str) -> str:
    name = name.upper()
    return f"TAG_{name}" if _RESERVED.fullmatch(name) else _KEYS.get(name, name)


def _slashed(date: str) -> str:
    """Write a date as both formats want it, without the day of the week."""
    parts = _DATE.match(date)
    return "/".join(parts.groups()) + date[parts.end() :] if parts else date


def facts_to_write(record: GameRecord, names: Mapping[str, str]) -> dict[str, str]:
    """Return each fact by the name that it has in a file. `names` are the format's own."""
    facts = {EXPORTER: exporter(), **record.info, ENDING: record.ending}
    if "DT" in facts:
        facts["DT"] = _slashed(facts["DT"])
    if record.book_moves:
        facts[BOOK_MOVES] = str(record.book_moves)
    if record.start and (number := record.start.split()[-1]) != "1":
        facts[MOVE_NUMBER] = number
    return {
        names.get(key) or _OWN_NAMES.get(key, key): one_line(value)
        for key, value in facts.items()
        if key not in _NOT_FACTS
    }


def names_to_write(record: GameRecord) -> tuple[str, str]:
    """Return sente's name and gote's. An unknown one is empty."""
    info = record.info
    sente, gote = info.get("PB") or record.black, info.get("PW") or record.white
    return one_line(sente or ""), one_line(gote or "")


def first_comments(record: GameRecord, reasons: Iterable[str]) -> list[str]:
    """Return the comments that stand before the first move."""
    texts = [*(NOTABLE + reason for reason in reasons), record.info.get("C", "")]
    return [one_line(text) for text in texts if text]
