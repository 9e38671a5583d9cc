"""Read the `.dat` table of a gogui-twogtp match.

Its header names two programs "Black" and "White", and its results keep to those titles: in a game
with ALT 1 the colours were swapped, and `B+R` says that "Black" won, with the white stones.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import polars as pl

from goleague.league.io.result_text import by_colour
from goleague.league.tables import parse_table
from goleague.selfplay.core.errors import LeagueError

_COLUMNS = {
    name.replace(" ", "_"): (name,) for name in ("res b", "res w", "res r", "alt", "dup", "err")
}
_HEADER = re.compile(r"^\W*GAME\W+RES_B\b", re.IGNORECASE | re.MULTILINE)
_SEED = re.compile(r"\s--?(random[-_]?)?seed[= ]+\S+", re.IGNORECASE)


def is_twogtp(text: str) -> bool:
    return bool(_HEADER.search(text, endpos=20_000))


class TwogtpProgram(NamedTuple):
    """One of the two programs that a file's header names."""

    label: str
    words: tuple[str, ...]
    """Its command without any seed, and then its version."""


def name_programs(files: Mapping[Path, str]) -> tuple[dict[TwogtpProgram, str], list[str]]:
    """Return each program's name, and warnings. Commands tell apart programs with one label."""
    by_label: dict[str, dict[TwogtpProgram, None]] = defaultdict(dict)
    for path, text in files.items():
        for program in _programs(path, text):
            by_label[program.label][program] = None
    names, notes = dict[TwogtpProgram, str](), []
    for label, programs in by_label.items():
        if len(programs) == 1:
            names |= dict.fromkeys(programs, label)
            continue
        shared = set.intersection(*(set(program.words) for program in programs))
        own = {p: " ".join(word for word in p.words if word not in shared) for p in programs}
        if len(set(own.values())) < len(own):
            own = {program: " ".join(program.words) for program in programs}
        names |= {p: f"{label} ({words})" if words else label for p, words in own.items()}
        notes.append(
            f"The label {label!r} stands for {len(programs):,} different commands or versions, "
            "which are rated apart. If they are one player, make those header lines the same."
        )
    return names, notes


def read_twogtp(path: Path, text: str, names: Mapping[TwogtpProgram, str]) -> pl.DataFrame:
    """Return the columns of `read_pgn`, by the colours really played, with `size` and `komi`."""
    first, second = (names[program] for program in _programs(path, text))
    if first == second:
        first, second = f"{first} [1]", f"{second} [2]"
    board = {key: pl.lit(_field(path, text, key)) for key in ("size", "komi")}
    # Comments hold whole command lines, with any quotes and separators.
    text = re.sub(r"(?im)^(?!\W*GAME\W+RES_B\b)\s*?#.*$", "", text).replace('"', "")
    rows = []
    for row in parse_table(path, text, _COLUMNS, ["res_b", "res_w", "alt"]).iter_rows(named=True):
        if row["alt"] not in ("0", "1"):
            raise LeagueError(
                f"{path}, line {row['line']}: ALT must be 0 or 1. Correct the row, or delete it."
            )
        score, is_repeat = _agreed_score(row), row.get("dup", "") not in ("", "-")
        players = first, second
        if row["alt"] == "1":
            players, score = (second, first), None if score is None else 1 - score
        reported = "an error" if row.get("err") == "1" else f"{row['res_b']} and {row['res_w']}"
        rows.append((row["line"], *players, reported, score, is_repeat))
    schema = {"line": int, "black": str, "white": str, "result": str, "score": float}
    return pl.DataFrame(rows, schema | {"is_repeat": bool}, orient="row").with_columns(**board)


def _programs(path: Path, text: str) -> Iterator[TwogtpProgram]:
    for title in ("Black", "White"):
        if not (label := _field(path, text, f"{title}Label") or _field(path, text, title)):
            raise LeagueError(
                f"{path} does not name its programs. Add a line `# {title}: NAME` on top."
            )
        command, version = (_field(path, text, title + key) for key in ("Command", "Version"))
        yield TwogtpProgram(label, (*command.split(), *[f"version {version}"] * bool(version)))


def _field(path: Path, text: str, key: str) -> str:
    found = re.findall(rf"(?im)^\W*{key}:[ \t]*(\S.*)$", text)
    values = {" ".join(_SEED.sub("", value).replace('"', "").split()) for value in found}
    if len(values) > 1:
        raise LeagueError(f"{path} joins matches of several programs. Give them as separate files.")
    return values.pop() if values else ""


def _agreed_score(row: dict[str, str]) -> float | None:
    """Return the referee's score, or else the one on which the programs agree."""
    referee, *programs = (
        0.5 if (text := row.get(key, "").lower()) == "0" else by_colour(text)
        for key in ("res_r", "res_b", "res_w")
    )
    scores = {referee} - {None} or {*programs} - {None}
    return scores.pop() if len(scores) == 1 and row.get("err") != "1" else None
