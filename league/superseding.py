"""A plain name means what is there now. Whoever was there before is set apart, with its games."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from goleague.analysis.words import some_of
from goleague.league.identity import as_identity, is_imported, tagged
from goleague.league.observer import Observer
from goleague.league.roster import Entrant
from goleague.league.store.schema import SELF_PLAY, SUPERSEDED, restored_path, stored_path
from goleague.league.store.writer import Writer
from goleague.selfplay.networks.checkpoint_files import exists

_NEW_WEIGHTS = "A checkpoint's file has been overwritten"
_NEW_OUTPUTS = "The loader gives other outputs than it did"
_NEW_ENGINE = "An engine's version, or a file that its command names, has changed"
_NEW_MEANING = "A name now stands for another command, file or kind of player"


@dataclass(frozen=True)
class _Player:
    """One that is stored, or one that enters."""

    name: str
    identity: str
    path: str | None
    loader: str | None = None

    @cached_property
    def facts(self) -> dict[str, Any]:
        return dict(json.loads(self.identity))

    @cached_property
    def essence(self) -> str:
        """The same at any budget, and with any options of search."""
        return as_identity(self.facts, without=("search", "copy"))

    @property
    def opener(self) -> str | None:
        """The loader or the engine that plays its weights."""
        if self.facts["kind"] == "engine":
            return as_identity(self.facts, without=("weights", "copy"))
        return self.loader or self.facts.get("loader")

    @property
    def keys(self) -> Iterator[tuple[str, str]]:
        """What it would share with a player who takes its place."""
        weights = self.facts.get("weights")
        shared = {"path": self.path, "weights": weights, "name": self.name}
        shared["command"] = None if weights else json.dumps(self.facts.get("command"))
        return ((key, value) for key, value in shared.items() if value not in (None, "null"))

    def differs_in(self, other: "_Player", *keys: str) -> bool:
        return any(self.facts.get(key) != other.facts.get(key) for key in keys)


def supersede(entrants: Sequence[Entrant], store: Writer, observer: Observer) -> list[Entrant]:
    """Set apart those whom these players replace, and return these with their seniority."""
    present = [_Player(e.name, e.identity, _path_of(e, store.folder)) for e in entrants]
    rows = {row["identity"]: row for row in store.rows_of_players() if row["role"] != SUPERSEDED}
    identities, essences = {p.identity for p in present}, {p.essence for p in present}
    absent = [_stored(row, store.folder) for row in rows.values() if row["role"] != SELF_PLAY]
    absent = [p for p in absent if p.identity not in identities and not is_imported(p.facts)]
    successors = _successors([p for p in absent if p.essence not in essences], present)

    # One that is here at another budget is not superseded, but may have to give up its name.
    meanings = {player.name: player.essence for player in present}
    changes: dict[int, dict[str, Any]] = {
        rows[old.identity]["id"]: {"name": tagged(old.name, old.identity)}
        for old in absent
        if old.essence in essences and meanings.get(old.name, old.essence) != old.essence
    }
    seniorities: dict[str, int] = {}
    by_cause: dict[str, list[_Player]] = defaultdict(list)
    for old, (new, cause) in successors.items():
        row = rows[old.identity]
        changes[row["id"]] = {"name": tagged(old.name, old.identity), "role": SUPERSEDED}
        by_cause[cause].append(old)
        if new and new.identity not in rows:
            seniorities.setdefault(new.identity, row["seniority"] or row["id"])
    store.change_players(changes)
    for cause, players in by_cause.items():
        observer.warn(
            f"{cause}. Superseded: {some_of([player.name for player in players])}. Their games are "
            f"kept apart, under names such as {tagged(players[0].name, players[0].identity)}."
        )
    return [replace(e, seniority=seniorities.get(e.identity)) for e in entrants]


def _successors(
    absent: Sequence[_Player], present: Sequence[_Player]
) -> dict[_Player, tuple[_Player | None, str]]:
    """Who takes each one's place and why, the most senior first.

    A changed loader or engine also supersedes its checkpoints that are not in this run.
    """
    by_key: dict[tuple[str, str], list[_Player]] = defaultdict(list)
    for new in present:
        for key in new.keys:
            by_key[key].append(new)
    found: dict[_Player, tuple[_Player | None, str]] = {}
    outdated: dict[str | None, str] = {}
    for old in absent:
        for new in (new for key in old.keys for new in by_key[key]):
            if cause := _change(old, new):
                found[old], outdated[old.essence] = (new, cause), cause
                if old.opener and not old.differs_in(new, "weights"):
                    outdated[old.opener] = cause
                break
    for old in absent:
        if cause := outdated.get(old.essence) or outdated.get(old.opener):
            found.setdefault(old, (None, cause))
    return found


def _change(old: _Player, new: _Player) -> str | None:
    if old.path and old.path == new.path and old.differs_in(new, "weights"):
        return _NEW_WEIGHTS
    if not old.differs_in(new, "kind", "weights", "command"):
        if old.differs_in(new, "outputs", "loader"):
            return _NEW_OUTPUTS
        if old.differs_in(new, "version", "files"):
            return _NEW_ENGINE
    is_elsewhere = old.path and old.path != new.path and exists(Path(old.path))  # In another pool.
    return _NEW_MEANING if old.name == new.name and not is_elsewhere else None


def _stored(row: dict[str, Any], league: Path) -> _Player:
    path = row["path"] and restored_path(row["path"], league)
    return _Player(row["name"], row["identity"], path, row["loader"])


def _path_of(entrant: Entrant, league: Path) -> str | None:
    weights = entrant.weights
    return restored_path(stored_path(weights.path, league), league) if weights else None
