"""Results from a table with the columns black, white and result."""

import re
from pathlib import Path

import polars as pl

from goleague.league.text_files import read_table
from goleague.selfplay.errors import LeagueError

_COLUMNS = {
    "black": ("black", "pb", "black player"),
    "white": ("white", "pw", "white player"),
    "result": ("result", "re", "winner"),
}
_SPELLINGS = {
    1.0: re.compile(r"(b|black)\s*(\+.*)?"),
    0.0: re.compile(r"(w|white)\s*(\+.*)?"),
    0.5: re.compile(r"d|draw|jigo|1/2-1/2"),
}
_AMBIGUOUS = re.compile(r"1-0|0-1|1|0")


def read_results(path: Path) -> tuple[pl.DataFrame, list[str]]:
    """`black`, `white` and Black's `score`, and warnings about the rows that were left out."""
    rows = []
    left_out: dict[str, list[int]] = {"no known result": [], "one player on both sides": []}
    if path.suffix.lower() == ".sgf":
        raise LeagueError(f"{path} is SGF. Only a league or a CSV file of results can be rated.")
    table = list(read_table(path, _COLUMNS, required=list(_COLUMNS)))
    # A player may be called B. The rest of the column says whether it holds names or colours.
    readings = [(_as_colour(row), _as_name(row)) for _, row in table]
    has_names = any(colour is None and name is not None for colour, name in readings)
    has_colours = any(colour in (0, 1) and name is None for colour, name in readings)
    for (line, row), (colour, name) in zip(table, readings, strict=True):
        score = name if name is not None and (has_names or colour is None) else colour
        is_unclear = has_names and has_colours and colour not in (None, score)
        if not (row["black"] and row["white"]):
            raise LeagueError(f"{path}, line {line} lacks a player. Name both, or delete the row.")
        if is_unclear or _AMBIGUOUS.fullmatch(row["result"]):
            raise LeagueError(
                f"{path}, line {line}: the result {row['result']!r} could mean more than one "
                "thing. Write black, white or draw."
            )
        if score is None:
            left_out["no known result"].append(line)
        elif row["black"] == row["white"]:
            left_out["one player on both sides"].append(line)
        else:
            rows.append((row["black"], row["white"], score))
    if not rows:
        raise LeagueError(f"{path} has no game between two players with the result B, W or draw.")
    warnings = [
        f"Left out, with {why}: {len(lines):,} of the rows, the first on line {lines[0]}."
        for why, lines in left_out.items()
        if lines
    ]
    return pl.DataFrame(rows, ["black", "white", "score"], orient="row"), warnings


def _as_colour(row: dict[str, str]) -> float | None:
    text = row["result"].lower()
    return next((score for score, spelling in _SPELLINGS.items() if spelling.fullmatch(text)), None)


def _as_name(row: dict[str, str]) -> float | None:
    return {row["black"]: 1.0, row["white"]: 0.0}.get(row["result"])
