"""The `.dat` table of a gogui-twogtp match.

Its header names two programs "Black" and "White", and its results keep to those titles: in a game
with ALT 1 the colours were swapped, and `B+R` says that "Black" won, with the white stones.
"""

import re
from pathlib import Path

import polars as pl

from goleague.league.rating.spelling import by_colour
from goleague.league.tables import parse_table
from goleague.selfplay.errors import LeagueError

_COLUMNS = {
    name.replace(" ", "_"): (name,) for name in ("res b", "res w", "res r", "alt", "dup", "err")
}
_HEADER = re.compile(r"^\W*GAME\W+RES_B\b", re.IGNORECASE | re.MULTILINE)


def is_twogtp(text: str) -> bool:
    return bool(_HEADER.search(text, endpos=20_000))


def read_twogtp(path: Path, text: str) -> pl.DataFrame:
    """`line`, `black`, `white`, `result`, `score` and `is_repeat`, by the colours really played."""
    first, second = (_program(path, text, title) for title in ("Black", "White"))
    if first == second:
        first, second = f"{first} [1]", f"{second} [2]"
    # Comments hold whole command lines, with any quotes and separators.
    text = re.sub(r"(?im)^(?!\W*GAME\W+RES_B\b)\s*?#.*$", "", text).replace('"', "")
    rows = []
    for row in parse_table(path, text, _COLUMNS, ["res_b", "res_w", "alt"]).iter_rows(named=True):
        if row["alt"] not in ("0", "1"):
            raise LeagueError(
                f"{path}, line {row['line']}: ALT must be 0 or 1. Mend the row, or delete it."
            )
        score, is_repeat = _agreed_score(row), row.get("dup", "") not in ("", "-")
        seats = first, second
        if row["alt"] == "1":
            seats, score = (second, first), None if score is None else 1 - score
        verdicts = "an error" if row.get("err") == "1" else f"{row['res_b']} and {row['res_w']}"
        rows.append((row["line"], *seats, verdicts, score, is_repeat))
    schema = {"line": int, "black": str, "white": str, "result": str, "score": float}
    return pl.DataFrame(rows, schema | {"is_repeat": bool}, orient="row")


def _program(path: Path, text: str, title: str) -> str:
    for key in (f"{title}Label", title):
        found = re.findall(rf"(?im)^\W*{key}:[ \t]*(\S.*)$", text)
        if len(names := {name.strip(' \t"') for name in found}) > 1:
            raise LeagueError(
                f"{path} joins matches of several programs. Give them as separate files."
            )
        if names:
            return str(names.pop())
    raise LeagueError(f"{path} does not name its programs. Add a line `# {title}: NAME` on top.")


def _agreed_score(row: dict[str, str]) -> float | None:
    """The referee's, or else that of the programs that gave one."""
    referee, *programs = (
        0.5 if (text := row.get(key, "").lower()) == "0" else by_colour(text)
        for key in ("res_r", "res_b", "res_w")
    )
    opinions = {referee} - {None} or {*programs} - {None}
    return opinions.pop() if len(opinions) == 1 and row.get("err") != "1" else None
