"""Match one league's players with another's, by identity and never by name."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from goleague.league.io.merging.merge_input import MergeInput, Row
from goleague.league.io.merging.shared_checkpoints import merge_run_entries
from goleague.league.io.merging.user_choices import adopt_choices, lost_names
from goleague.league.players.identity import (
    are_alike,
    as_identity,
    assign_names,
    shareable,
    short_id,
)
from goleague.league.players.superseding_rules import (
    PlayerEntry,
    as_superseded,
    successions,
    superseding_notes,
)
from goleague.league.store.schema import (
    RUN_COLUMNS,
    SELF_PLAY,
    SUPERSEDED,
    USER_COLUMNS,
    stored_path,
)
from goleague.league.store.writer import Writer


class PlayerMapping(NamedTuple):
    """What one input's player ids and run names become in the merged league."""

    ids: dict[int, int]
    runs: dict[str, str]
    notes: list[str]


def merge_players(source: MergeInput, store: Writer) -> PlayerMapping:
    known = store.rows_of_players()
    matches, runs = _matches(source.players, known), _runs(source, known)
    placed = [_placed(player, runs, store.folder) for player in source.players]
    adopt_choices(placed, matches, known)
    for player in placed:
        if (match := matches.get(player["id"])) and player["role"] == SUPERSEDED:
            match |= as_superseded(match)
        elif match and (match["role"], player["role"]) == ("baseline", "checkpoint"):
            match |= {column: player[column] for column in RUN_COLUMNS}
    newcomers = [player for player in placed if player["id"] not in matches]
    matched = {match["id"] for match in matches.values()}
    others = [row for row in known if row["id"] not in matched]
    if source.last_played >= store.last_played():
        notes = _supersede(others, placed, inherit=True)
    else:
        notes = _supersede(newcomers, known, inherit=False)
    changing = "name", *USER_COLUMNS, *RUN_COLUMNS
    store.change_players({row["id"]: {c: row[c] for c in changing} for row in known})
    names = assign_names(
        {player["identity"]: player["name"] for player in newcomers}, store.names()
    )
    rows = [player | {"name": names[player["identity"]]} for player in newcomers]
    new_ids = store.save_players(
        [{c: value for c, value in row.items() if c != "id"} for row in rows]
    )
    ids = dict(zip((player["id"] for player in newcomers), new_ids, strict=True))
    ids |= {player: match["id"] for player, match in matches.items()}
    stored = {row["id"]: row for row in store.rows_of_players()}
    merge_run_entries(source, {player: stored[ids[player]] for player in ids}, runs, store)
    notes += lost_names(placed, {player: stored[ids[player]]["name"] for player in ids})
    return PlayerMapping(ids, runs, notes)


def _supersede(earlier: Sequence[Row], later: Sequence[Row], inherit: bool) -> list[str]:
    """Mark earlier players as superseded, as one league would that played all games in order."""
    old_rows, new_rows = (
        {_entry(row): row for row in rows if row["role"] not in (SUPERSEDED, SELF_PLAY)}
        for rows in (earlier, later)
    )
    found = successions(list(old_rows), list(new_rows))
    for old, new, _ in reversed(found):
        if new and inherit:
            new_rows[new]["seniority"] = old_rows[old]["seniority"] or old_rows[old]["id"]
        old_rows[old] |= as_superseded(old_rows[old])
    return superseding_notes(found)


def _entry(row: Row) -> PlayerEntry:
    """Paths differ from one machine to the next, so a checkpoint's file is known by its run."""
    facts, place = shareable(json.loads(row["identity"])), f"{row['run']}\n{_file_of(row)}"
    path = place if row["role"] == "checkpoint" and "weights" in facts else None
    name, given = row["default_name"] or row["name"], row["default_name"] and row["name"]
    return PlayerEntry(
        name, row["identity"], facts, path, row["loader"], claims_name=False, given_name=given
    )


def _file_of(row: Row) -> str:
    return str(row["default_name"] or row["name"]).rpartition("/")[2].partition("@")[0]


def _matches(players: Sequence[Row], known: Sequence[Row]) -> dict[int, Row]:
    """Return by id the `known` row of each of the players that has one."""
    by_id = {short_id(row["identity"]): row for row in known}
    loaded: dict[str, list[tuple[Row, Row]]] = defaultdict(list)
    for row in known:
        if "outputs" in (facts := json.loads(row["identity"])):
            loaded[as_identity(facts, without=("outputs", "id"))].append((row, facts))
    matches = {}
    for player in players:
        facts = json.loads(player["identity"])
        candidates = loaded[as_identity(facts, without=("outputs", "id"))]
        alike = (
            row for row, its in candidates if are_alike(its["outputs"], facts.get("outputs", ()))
        )
        if match := by_id.get(short_id(player["identity"])) or next(alike, None):
            matches[player["id"]] = match
    return matches


def _runs(source: MergeInput, known: Sequence[Row]) -> dict[str, str]:
    """Return the name that each of the input's runs gets in the merged league.

    Two runs are one if they share a checkpoint, unless they have different weights at some step.
    """
    there, runs = _weights_by_run(known), {}
    for run, ours in _weights_by_run(source.players).items():
        shared = Counter({r: len({*ours.values()} & {*its.values()}) for r, its in there.items()})
        related = [other for other, _ in (+shared).most_common()]
        timed = {key: weights for key, weights in ours.items() if key[1] is not None}
        same = (r for r in related if all(there[r].get(k, w) == w for k, w in timed.items()))
        unused = (name for name in _names_for(run, source.label) if name not in there)
        runs[run] = next(chain(same, unused))
    return runs


def _weights_by_run(players: Sequence[Row]) -> dict[str, dict[tuple[str, int | None], str]]:
    """Return the hashes of the checkpoints by run, and then by file name and steps."""
    runs: dict[str, dict[tuple[str, int | None], str]] = defaultdict(dict)
    for player in players:
        weights = json.loads(player["identity"]).get("weights")
        if weights and player["run"] is not None:
            runs[player["run"]][_file_of(player), player["steps"]] = weights
    return runs


def _names_for(run: str, label: str) -> Iterator[str]:
    yield run
    for number in count(1):
        yield f"{label}{f' {number}' * (number > 1)}/{run}".rstrip("/")


def _placed(player: Row, runs: dict[str, str], league: Path) -> Row:
    """Return the player's row with its run, name and path as the merged league has them."""
    row = player | {"path": player["path"] and stored_path(Path(player["path"]), league)}
    row["seniority"] = None  # It is a player's id in the source league, and is not valid here.
    if (run := runs.get(player["run"], player["run"])) != player["run"]:
        column = "default_name" if player["default_name"] else "name"
        name = player[column].removeprefix(f"{player['run']}/")
        row |= {"run": run, column: f"{run}/{name}".lstrip("/")}
    return row
