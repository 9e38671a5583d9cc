"""What a run remembers, but may be told otherwise: when it ends, and which leagues it uses."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from goleague.league.store.schema import restored_path, stored_path
from goleague.selfplay.core.checks import PATH, require_kind, require_range
from goleague.selfplay.training.game_runner import TrainingLimits

_LEAGUES = ("record", "source")


@dataclass(frozen=True)
class RunOptions:
    limits: TrainingLimits = field(default_factory=lambda: TrainingLimits(hours=1))
    record: Path | None = None
    """None is a league inside the run's folder."""
    record_every: int = 1
    source: Path | None = None

    def __post_init__(self) -> None:
        require_kind("record_every", self.record_every, int)
        require_range("record_every", self.record_every, 1, 1_000_000_000)

    def changed(self, limits: TrainingLimits, **given: Any) -> Self:
        """A new total of any kind replaces all the old ones."""
        given = {name: value for name, value in given.items() if value is not None}
        given |= {name: as_path(name, given[name]) for name in given.keys() & _LEAGUES}
        return replace(self, limits=self.limits if limits == TrainingLimits() else limits, **given)

    def stored(self, folder: Path) -> dict[str, Any]:
        paths = {name: getattr(self, name) for name in _LEAGUES}
        return asdict(self) | {name: p and stored_path(p, folder) for name, p in paths.items()}

    @classmethod
    def restored(cls, stored: Mapping[str, Any], folder: Path) -> Self:
        paths = {name: stored[name] and restored_path(stored[name], folder) for name in _LEAGUES}
        limits = TrainingLimits(**stored["limits"])
        return cls().changed(limits, record_every=stored["record_every"], **paths)


def as_path(name: str, path: str | os.PathLike[str]) -> Path:
    require_kind(name, path, PATH)
    return Path(path).expanduser()
