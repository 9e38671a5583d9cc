"""Match one league's players with another's, by identity and never by name."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count
from pathlib import Path

from goleague.league.identity import are_alike, as_identity, assign_names, short_id, tagged
from goleague.league.merging.parts import Part, Row
from goleague.league.store.schema import SUPERSEDED, stored_path
from goleague.league.store.writer import Writer

_IN_A_RUN = ("role", "run", "steps", "training_games", "hours", "modified", "time_source")


def enter_players(part: Part, store: Writer) -> tuple[dict[int, int], dict[str, str]]:
    """Returns what its players' ids and its runs' names have become."""
    matches = _matches(part.players, store.rows_of_players())
    store.change_players(
        {
            known["id"]: {"name": tagged(known["name"], known["identity"]), "role": SUPERSEDED}
            for player in part.players
            if (known := matches.get(player["id"])) and player["role"] == SUPERSEDED
        }
    )
    runs = _runs(part, store.rows_of_players())
    placed = [_placed(player, runs, store.folder) for player in part.players]
    store.change_players(
        {
            known["id"]: {column: player[column] for column in _IN_A_RUN}
            for player in placed
            if (known := matches.get(player["id"]))
            and (known["role"], player["role"]) == ("baseline", "checkpoint")
        }
    )
    newcomers = {player.pop("id"): player for player in placed if player["id"] not in matches}
    names = assign_names({p["identity"]: p["name"] for p in newcomers.values()}, store.names())
    rows = [p | {"name": names[p["identity"]], "seniority": None} for p in newcomers.values()]
    ids = dict(zip(newcomers, store.enter(rows), strict=True))
    return ids | {player: known["id"] for player, known in matches.items()}, runs


def _matches(players: Sequence[Row], known: Sequence[Row]) -> dict[int, Row]:
    """The `known` row of each of the players that has one, by id."""
    by_id = {short_id(row["identity"]): row for row in known}
    loaded: dict[str, list[Row]] = defaultdict(list)
    for row in known:
        if "outputs" in (facts := json.loads(row["identity"])):
            loaded[as_identity(facts, without=("outputs", "id"))].append(
                row | {"outputs": facts["outputs"]}
            )
    matches = {}
    for player in players:
        facts = json.loads(player["identity"])
        kin = loaded[as_identity(facts, without=("outputs", "id"))]
        alike = (row for row in kin if are_alike(row["outputs"], facts.get("outputs", ())))
        if match := by_id.get(short_id(player["identity"])) or next(alike, None):
            matches[player["id"]] = match
    return matches


def _runs(part: Part, known: Sequence[Row]) -> dict[str, str]:
    """Two runs are one if they share a checkpoint, and no name has other weights in each."""
    there, runs = _weights_by_run(known), {}
    for run, ours in _weights_by_run(part.players).items():
        shared = Counter({r: len({*ours.values()} & {*its.values()}) for r, its in there.items()})
        related = [other for other, _ in (+shared).most_common()]
        same = (r for r in related if all(there[r].get(n, w) == w for n, w in ours.items()))
        unused = (name for name in _names_for(run, part.label) if name not in there)
        runs[run] = next(chain(same, unused))
    return runs


def _weights_by_run(players: Sequence[Row]) -> dict[str, dict[str, str]]:
    """And then by the last part of each checkpoint's name."""
    runs: dict[str, dict[str, str]] = defaultdict(dict)
    for player in players:
        weights = json.loads(player["identity"]).get("weights")
        if weights and player["run"] is not None:
            runs[player["run"]][player["name"].rpartition("/")[2]] = weights
    return runs


def _names_for(run: str, label: str) -> Iterator[str]:
    yield run
    for number in count(1):
        yield f"{label}{f' {number}' * (number > 1)}/{run}".rstrip("/")


def _placed(player: Row, runs: dict[str, str], league: Path) -> Row:
    """Under the name of its run, and with its path, as the merged league has them."""
    row = player | {"path": player["path"] and stored_path(Path(player["path"]), league)}
    if (run := runs.get(player["run"], player["run"])) != player["run"]:
        name = player["name"].removeprefix(f"{player['run']}/")
        row |= {"run": run, "name": f"{run}/{name}".lstrip("/")}
    return row
