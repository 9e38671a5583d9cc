"""The places in training runs that the `players` table has no room for.

That table gives a player one run. But runs may share a checkpoint, as they do their first, and an
experiment's players come from no pool. The setting `run_entries` lists such places by identity.
"""

from collections.abc import Collection, Sequence
from typing import Any

from goleague.league.store.database import Database
from goleague.league.store.schema import SUPERSEDED
from goleague.league.store.writer import Writer

_KEY = "run_entries"


def save_run_entries(
    store: Writer, entries: Sequence[dict[str, Any]], replacing: Collection[str]
) -> None:
    """Store entries with an `identity`, a `run` and its times, in place of these identities'."""
    before = store.setting(_KEY) or []
    kept = [entry for entry in before if entry["identity"] not in replacing]
    if (after := [*kept, *entries]) != before:
        store.save_settings({_KEY: after})


def run_entries(league: Database) -> list[dict[str, Any]]:
    """Return the entries of the current players, each with the player's `name`."""
    rows = [row for row in league.rows_of_players() if row["role"] != SUPERSEDED]
    names = {row["identity"]: row["name"] for row in rows}
    entries = [entry for entry in league.setting(_KEY) or () if entry["identity"] in names]
    return [entry | {"name": names[entry["identity"]]} for entry in entries]
