"""Mark the stored players that today's players replace.

A name without a tag always belongs to the current player. A superseded player keeps its games, and
a tag is added to its name.
"""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from goleague.analysis.formatting import some_of
from goleague.league.players.identity import is_imported
from goleague.league.players.participant import Participant
from goleague.league.players.participant_list import without_duplicates
from goleague.league.players.superseding_rules import (
    PlayerEntry,
    as_superseded,
    successions,
    superseding_notes,
    with_tag,
)
from goleague.league.progress import ProgressListener
from goleague.league.store.run_entries import save_run_entries
from goleague.league.store.schema import SELF_PLAY, SUPERSEDED, restored_path, stored_path
from goleague.league.store.writer import Writer
from goleague.selfplay.core.errors import LeagueError


def distinct_players(
    participants: Sequence[Participant],
    store: Writer,
    listener: ProgressListener,
    before: Sequence[Participant] = (),
) -> list[Participant]:
    """Mark the stored players that these replace, and return one participant for each identity.

    The user's names are applied, and hidden players are left out. Duplicates and hidden players
    are reported, unless they were already among the players `before`.
    """
    distinct, duplicates = without_duplicates(supersede(participants, store, listener))
    for name, original in sorted(duplicates.items() - without_duplicates(before)[1].items()):
        listener.note(f"{name} is the same player as {original}, and plays under that name.")
    _save_shared_checkpoints(participants, store)
    hidden, given = store.hidden(), store.given_names()
    new = {it.identity for it in distinct} - {it.identity for it in before}
    if names := [name for identity, name in hidden.items() if identity in new]:
        listener.note(f"Hidden, and given no games: {some_of(names)}.")
    shown = (it for it in distinct if it.identity not in hidden)
    return [replace(it, name=given.get(it.identity, it.name)) for it in shown]


def require_two_unhidden(distinct: Sequence[Participant], store: Writer) -> None:
    if len(distinct) < 2:
        raise LeagueError(
            f"A league needs two players, and {store.folder} has hidden all but {len(distinct)}.",
            "Unhide some with `league players --unhide`, or add a --baseline.",
        )


def supersede(
    participants: Sequence[Participant], store: Writer, listener: ProgressListener
) -> list[Participant]:
    """Mark the players that these replace, and return these with the seniority they inherit."""
    present = [_entry_of_participant(participant, store.folder) for participant in participants]
    rows = {row["identity"]: row for row in store.rows_of_players() if row["role"] != SUPERSEDED}
    identities, meanings = {p.identity for p in present}, {p.name: p.base_identity for p in present}
    stored = [_entry_of_row(row, store.folder) for row in rows.values() if row["role"] != SELF_PLAY]
    absent = [
        old for old in stored if old.identity not in identities and not is_imported(old.facts)
    ]
    found = successions(absent, present)

    # One that is here at another budget is not superseded, but may have to give up its name.
    base_identities = set(meanings.values())
    changes: dict[int, dict[str, Any]] = {
        rows[old.identity]["id"]: with_tag(rows[old.identity])
        for old in absent
        if old.base_identity in base_identities
        and meanings.get(old.name, old.base_identity) != old.base_identity
    }
    seniorities: dict[str, int] = {}
    for old, new, _ in found:
        row = rows[old.identity]
        changes[row["id"]] = as_superseded(row)
        if new and new.identity not in rows:
            seniorities.setdefault(new.identity, row["seniority"] or row["id"])
    store.change_players(changes)
    for note in superseding_notes(found):
        listener.warn(note)
    return [replace(it, seniority=seniorities.get(it.identity)) for it in participants]


def _save_shared_checkpoints(participants: Sequence[Participant], store: Writer) -> None:
    """Store each run's place for a checkpoint that several runs have, and that plays only once."""
    rows = [it.as_row(store.folder) for it in participants if it.checkpoint]
    copies = Counter(row["identity"] for row in rows)
    keys = ("identity", "run", "steps", "training_games", "hours")
    shared = [{key: row[key] for key in keys} for row in rows if copies[row["identity"]] > 1]
    save_run_entries(store, shared, replacing=copies)


def _entry_of_row(row: dict[str, Any], league: Path) -> PlayerEntry:
    path = row["path"] and restored_path(row["path"], league)
    name, given = row["default_name"] or row["name"], row["default_name"] and row["name"]
    facts = json.loads(row["identity"])
    return PlayerEntry(name, row["identity"], facts, path, row["loader"], given_name=given)


def _entry_of_participant(participant: Participant, league: Path) -> PlayerEntry:
    weights = participant.weights
    path = restored_path(stored_path(weights.path, league), league) if weights else None
    return PlayerEntry(
        participant.name, participant.identity, json.loads(participant.identity), path
    )
