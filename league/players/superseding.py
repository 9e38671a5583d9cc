"""Mark the stored players that today's players replace.

A name without a tag always belongs to the current player. A superseded player keeps its games, and
a tag is added to its name.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from goleague.league.players.identity import is_imported, tagged
from goleague.league.players.participant import Participant
from goleague.league.players.participant_list import without_duplicates
from goleague.league.players.superseding_rules import (
    PlayerEntry,
    as_superseded,
    successions,
    superseding_notes,
)
from goleague.league.progress import ProgressListener
from goleague.league.store.schema import SELF_PLAY, SUPERSEDED, restored_path, stored_path
from goleague.league.store.writer import Writer


def distinct_players(
    participants: Sequence[Participant],
    store: Writer,
    listener: ProgressListener,
    before: Sequence[Participant] = (),
) -> list[Participant]:
    """Mark the stored players that these replace, and return one participant for each identity.

    Duplicates are reported, unless they were already duplicates among the players `before`.
    """
    distinct, duplicates = without_duplicates(supersede(participants, store, listener))
    for name, original in sorted(duplicates.items() - without_duplicates(before)[1].items()):
        listener.note(f"{name} is the same player as {original}, and plays under that name.")
    return distinct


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
        rows[old.identity]["id"]: {"name": tagged(old.name, old.identity)}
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


def _entry_of_row(row: dict[str, Any], league: Path) -> PlayerEntry:
    path = row["path"] and restored_path(row["path"], league)
    return PlayerEntry(
        row["name"], row["identity"], json.loads(row["identity"]), path, row["loader"]
    )


def _entry_of_participant(participant: Participant, league: Path) -> PlayerEntry:
    weights = participant.weights
    path = restored_path(stored_path(weights.path, league), league) if weights else None
    return PlayerEntry(
        participant.name, participant.identity, json.loads(participant.identity), path
    )
