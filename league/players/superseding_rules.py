"""Work out which players have replaced which others, and why. This changes no league."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from goleague.analysis.formatting import some_of
from goleague.league.players.identity import are_alike, as_identity, tagged
from goleague.league.store.schema import SUPERSEDED
from goleague.selfplay.networks.checkpoint_files import exists

_NEW_WEIGHTS = "A checkpoint's file has been overwritten"
_NEW_OUTPUTS = "The loader gives other outputs than it did, or the encoding or heads have changed"
_UNKNOWN_OUTPUTS = "A loader that is stored only by its name cannot be shown to be today's"
_NEW_ENGINE = "An engine's version, or a file that its command names, has changed"
_NEW_MEANING = "A name now stands for another command, file or kind of player"


@dataclass(frozen=True, eq=False)
class PlayerEntry:
    """A player as a league has stored it, or is about to."""

    name: str
    identity: str
    facts: Mapping[str, Any]
    path: str | None
    loader: str | None = None
    claims_name: bool = True
    """If False, another player may have the same name without replacing this one."""
    given_name: str | None = None
    """The user's name for it. `name` is then the one that it had before."""

    @cached_property
    def base_identity(self) -> str:
        """The identity without the search, so that it is the same at any budget."""
        return as_identity(self.facts, without=("search", "copy", "id"))

    @property
    def loader_or_engine(self) -> str | None:
        """What opens and plays its weights."""
        if self.facts.get("kind") == "engine":
            return as_identity(self.facts, without=("weights", "copy", "id"))
        return self.loader or self.facts.get("loader")

    @property
    def keys(self) -> Iterator[tuple[str, str]]:
        """The path, weights, name and command. A player that replaces it shares one of these."""
        weights = self.facts.get("weights")
        shared = {"path": self.path, "weights": weights, "name": self.claims_name and self.name}
        shared["command"] = not weights and self.facts.get("command")
        return ((key, str(value)) for key, value in shared.items() if value)

    def differs_in(self, other: "PlayerEntry", *keys: str) -> bool:
        return any(self.facts.get(key) != other.facts.get(key) for key in keys)


class Succession(NamedTuple):
    """A player that is superseded, and its successor if that is present."""

    old: PlayerEntry
    new: PlayerEntry | None
    cause: str


def successions(earlier: Sequence[PlayerEntry], present: Sequence[PlayerEntry]) -> list[Succession]:
    """Find which `earlier` players are superseded. One that is present at any budget is not.

    A changed loader or engine also supersedes its checkpoints that are not present.
    """
    base_identities, by_key = {new.base_identity for new in present}, defaultdict(list)
    for new in present:
        for key in new.keys:
            by_key[key].append(new)
    absent = [old for old in earlier if old.base_identity not in base_identities]
    direct: dict[PlayerEntry, Succession] = {}
    outdated: dict[str | None, str] = {}
    for old in absent:
        for new in (new for key in old.keys for new in by_key[key]):
            if cause := _change(old, new):
                direct[old], outdated[old.base_identity] = Succession(old, new, cause), cause
                if old.loader_or_engine and not old.differs_in(new, "weights"):
                    outdated[old.loader_or_engine] = cause
                break
    causes = {
        old: outdated.get(old.base_identity) or outdated.get(old.loader_or_engine) for old in absent
    }
    return [direct.get(old, Succession(old, None, cause)) for old, cause in causes.items() if cause]


def _change(old: PlayerEntry, new: PlayerEntry) -> str | None:
    """Return why `new` replaces `old`, or None if it does not."""
    if old.path and old.path == new.path and old.differs_in(new, "weights"):
        return _NEW_WEIGHTS
    if not old.differs_in(new, "kind", "weights", "command"):
        outputs = [entry.facts.get("outputs", ()) for entry in (old, new)]
        if not are_alike(*outputs) or old.differs_in(new, "loader"):
            return _NEW_OUTPUTS if all(outputs) else _UNKNOWN_OUTPUTS
        if old.differs_in(new, "version", "files"):
            return _NEW_ENGINE
    is_elsewhere = old.path and old.path != new.path and exists(Path(old.path))  # In another pool.
    return _NEW_MEANING if old.claims_name and old.name == new.name and not is_elsewhere else None


def as_superseded(row: Mapping[str, Any]) -> dict[str, Any]:
    """Return the columns that change when a stored player is superseded."""
    return with_tag(row) | {"role": SUPERSEDED}


def with_tag(row: Mapping[str, Any]) -> dict[str, Any]:
    """Return the columns that make a stored player give up its name. The user's name stays."""
    column = "default_name" if row.get("default_name") else "name"
    return {column: tagged(row[column], row["identity"])}


def superseding_notes(found: Sequence[Succession]) -> list[str]:
    """Return one note for each cause."""
    by_cause: dict[str, list[PlayerEntry]] = defaultdict(list)
    for old, _, cause in found:
        by_cause[cause].append(old)
    return [
        f"{cause}. Superseded: {some_of([old.given_name or old.name for old in olds])}. The "
        "earlier games are kept apart, as those of "
        f"{olds[0].given_name or tagged(olds[0].name, olds[0].identity)}"
        f"{' and so on' * (len(olds) > 1)}."
        for cause, olds in by_cause.items()
    ]
