"""Keep each run's place for a checkpoint that several runs of a merged league share."""

from collections.abc import Mapping

from goleague.league.io.merging.merge_input import MergeInput, Row
from goleague.league.store.run_entries import save_run_entries
from goleague.league.store.writer import Writer

_KEY = "run_entries"
_PLACE = ("identity", "run", "steps", "training_games", "hours")


def merge_run_entries(
    source: MergeInput, merged: Mapping[int, Row], runs: Mapping[str, str], store: Writer
) -> None:
    """`merged` has the merged league's row for each of the input's players, by id."""
    rows = {player["identity"]: merged[player["id"]] for player in source.players}
    places = [entry for entry in source.settings.get(_KEY) or () if entry["identity"] in rows]
    places += [
        {key: player[key] for key in _PLACE}
        for player in source.players
        if player["role"] == "checkpoint"
        and runs.get(player["run"], player["run"]) != merged[player["id"]]["run"]
    ]
    new, known = [], store.setting(_KEY) or []
    for place in places:
        run = runs.get(place["run"], place["run"])
        entry = place | {"identity": rows[place["identity"]]["identity"], "run": run}
        if entry not in known and entry not in new:
            new.append(entry)
    save_run_entries(store, new, replacing=())
