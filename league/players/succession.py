"""Which players have taken the place of which others, and why."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from goleague.analysis.words import some_of
from goleague.league.players.identity import are_alike, as_identity, tagged
from goleague.league.store.schema import SUPERSEDED
from goleague.selfplay.networks.checkpoint_files import exists

_NEW_WEIGHTS = "A checkpoint's file has been overwritten"
_NEW_OUTPUTS = "The loader gives other outputs than it did"
_UNKNOWN_OUTPUTS = "A loader that is stored only by its name cannot be shown to be today's"
_NEW_ENGINE = "An engine's version, or a file that its command names, has changed"
_NEW_MEANING = "A name now stands for another command, file or kind of player"


@dataclass(frozen=True, eq=False)
class Entry:
    """A player, as a league has it or would have it."""

    name: str
    identity: str
    facts: Mapping[str, Any]
    path: str | None
    loader: str | None = None
    claims_name: bool = True
    """Or else another may have the same name, and be no successor."""

    @cached_property
    def essence(self) -> str:
        """The same at any budget, and with any options of search."""
        return as_identity(self.facts, without=("search", "copy", "id"))

    @property
    def opener(self) -> str | None:
        """The loader or the engine that plays its weights."""
        if self.facts.get("kind") == "engine":
            return as_identity(self.facts, without=("weights", "copy", "id"))
        return self.loader or self.facts.get("loader")

    @property
    def keys(self) -> Iterator[tuple[str, str]]:
        """What it would share with a player who takes its place."""
        weights = self.facts.get("weights")
        shared = {"path": self.path, "weights": weights, "name": self.claims_name and self.name}
        shared["command"] = not weights and self.facts.get("command")
        return ((key, str(value)) for key, value in shared.items() if value)

    def differs_in(self, other: "Entry", *keys: str) -> bool:
        return any(self.facts.get(key) != other.facts.get(key) for key in keys)


class Succession(NamedTuple):
    old: Entry
    new: Entry | None
    cause: str


def successions(earlier: Sequence[Entry], present: Sequence[Entry]) -> list[Succession]:
    """Of those `earlier` ones that are not among the present at any budget, in their order.

    A changed loader or engine also supersedes its checkpoints that are not present.
    """
    essences, by_key = {new.essence for new in present}, defaultdict(list)
    for new in present:
        for key in new.keys:
            by_key[key].append(new)
    absent = [old for old in earlier if old.essence not in essences]
    direct: dict[Entry, Succession] = {}
    outdated: dict[str | None, str] = {}
    for old in absent:
        for new in (new for key in old.keys for new in by_key[key]):
            if cause := _change(old, new):
                direct[old], outdated[old.essence] = Succession(old, new, cause), cause
                if old.opener and not old.differs_in(new, "weights"):
                    outdated[old.opener] = cause
                break
    causes = {old: outdated.get(old.essence) or outdated.get(old.opener) for old in absent}
    return [direct.get(old, Succession(old, None, cause)) for old, cause in causes.items() if cause]


def _change(old: Entry, new: Entry) -> str | None:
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
    """The columns of a stored player that change."""
    return {"name": tagged(row["name"], row["identity"]), "role": SUPERSEDED}


def in_words(found: Sequence[Succession]) -> list[str]:
    """A note for each cause."""
    by_cause: dict[str, list[Entry]] = defaultdict(list)
    for old, _, cause in found:
        by_cause[cause].append(old)
    return [
        f"{cause}. Superseded: {some_of([old.name for old in olds])}. The earlier games are kept "
        f"apart, as those of {tagged(olds[0].name, olds[0].identity)}"
        f"{' and so on' * (len(olds) > 1)}."
        for cause, olds in by_cause.items()
    ]
