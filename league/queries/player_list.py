"""`league players`: list a league's players, and rename, hide or unhide them."""

import difflib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import polars as pl

from goleague.league.store.costs import WATTS
from goleague.league.store.database import Database
from goleague.league.store.reader import read_league
from goleague.league.store.schema import HANDICAP
from goleague.league.store.writer import write_league
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import FilePath, Range, validated_call

_LONGEST_NAME = 200
_COLUMNS = {
    **dict.fromkeys(["name", "default_name"], pl.String),
    "hidden": pl.Boolean,
    **dict.fromkeys(["kind", "role", "run"], pl.String),
    **dict.fromkeys(["steps", "games"], pl.Int64),
}


def list_players(league: FilePath) -> pl.DataFrame:
    """Return a row for each player, hidden or not, in the order of joining.

    `default_name` is the name that a renamed player had, and `games` counts all its stored games.
    The last columns say what its moves cost in even games, or else in handicap games.
    """
    with read_league(Path(league).expanduser()) as reader:
        players, games = _named_players(reader), reader.game_counts()
        costs = reader.costs().vstack(reader.costs(source=HANDICAP)).unique("name", keep="first")
    rows = [
        row
        | {"hidden": bool(row["is_hidden"]), "games": games.get(row["id"], 0)}
        | {"kind": json.loads(row["identity"]).get("kind")}
        for row in players.values()
    ]
    return pl.DataFrame(rows, _COLUMNS).join(costs, "name", "left", maintain_order="left")


@validated_call
def change_players(
    league: FilePath,
    *,
    rename: Mapping[str, str] | None = None,
    hide: str | Sequence[str] = (),
    unhide: str | Sequence[str] = (),
    watts: Annotated[float | None, Range(0.1, 10**7)] = None,
) -> pl.DataFrame:
    """Make all the changes or none, and return what `list_players` then does.

    `rename` maps old names to new ones, and all names are those from before the call. A hidden
    player's games stay, and count in the others' ratings. `watts` is that of `Settings`.
    """
    hide, unhide = ([names] if isinstance(names, str) else names for names in (hide, unhide))
    with read_league(Path(league).expanduser()) as reader:
        folder = reader.folder
        _changes(reader, rename or {}, hide, unhide)  # A mistake must not upgrade the file.
    with write_league(folder, flag="LEAGUE") as store:
        store.change_players(_changes(store, rename or {}, hide, unhide))
        if watts:
            store.save_settings({WATTS: watts})
    return list_players(folder)


def _named_players(league: Database) -> dict[str, dict[str, Any]]:
    """One player without a name stands for all the unknown players of imported games."""
    return {row["name"]: row for row in league.rows_of_players() if row["name"]}


def _changes(
    league: Database, rename: Mapping[str, str], hide: Sequence[str], unhide: Sequence[str]
) -> dict[int, dict[str, Any]]:
    """Return by id the columns to set. Raises LeagueError if any change cannot be made."""
    players = _named_players(league)
    for name in (*rename, *hide, *unhide):
        _require_known(name, players, league.folder)
    if both := [name for name in hide if name in unhide]:
        raise LeagueError(f"{both[0]!r} cannot be both hidden and unhidden. Give it once.")
    _require_free(rename, list(players))
    changes: dict[str, dict[str, Any]] = {name: {"is_hidden": 1} for name in hide}
    changes |= {name: {"is_hidden": None} for name in unhide}
    for old, new in rename.items():
        default = players[old]["default_name"] or old
        columns = {"name": new, "default_name": None if new == default else default}
        changes[old] = changes.get(old, {}) | columns
    return {players[name]["id"]: columns for name, columns in changes.items()}


def _require_known(name: str, players: Mapping[str, Mapping[str, Any]], folder: Path) -> None:
    if name not in players:
        renamed = [now for now, row in players.items() if row["default_name"] == name]
        alike = renamed or difflib.get_close_matches(name, players, n=1)
        guess = f"Did you mean {alike[0]!r}? " if alike else ""
        raise LeagueError(
            f"{folder} has no player named {name!r}.", f"{guess}`league players` lists them all."
        )


def _require_free(rename: Mapping[str, str], names: Sequence[str]) -> None:
    holders = {name: name for name in names if name not in rename}
    for old, new in rename.items():
        if not (new.isprintable() and new == new.strip() and 0 < len(new) <= _LONGEST_NAME):
            raise LeagueError(
                f"{old!r} cannot be named {new[:_LONGEST_NAME]!r}.",
                f"Give 1 to {_LONGEST_NAME} printable characters, with no space at either end.",
            )
        if holders.setdefault(new, old) != old:
            raise LeagueError(
                f"{old!r} cannot be named {new!r}, as two players would then have that name.",
                "Choose another, or rename the other player too.",
            )
