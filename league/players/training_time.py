"""How far into training a checkpoint was saved."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from goleague.league.tables import read_table
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.networks.formats import FileKind, read_header, sniff

SIDECARS = ("checkpoints.csv", "checkpoints.tsv")
TRAINING_LOG = "training.csv"
"""`league train` writes this file beside its checkpoints."""
BY_MODIFICATION = "modification time"

_COLUMNS = {
    "name": ("name", "checkpoint", "file"),
    "steps": ("steps", "step"),
    "games": ("games",),
    "hours": ("hours",),
}
_BLANKS = ("", "-", "na", "n/a", "nan", "null", "none")
_LARGEST = 2**62
_GROUPED = re.compile(r"\d{1,3}([,.'’\s])\d{3}(\1\d{3})*")  # noqa: RUF001


@dataclass(frozen=True)
class TrainingTime:
    """A checkpoint's steps, games and hours of training, as far as they are known."""

    source: str
    """Where they were read: `metadata`, `sidecar`, `name` or `modification time`."""
    modified: float
    steps: int | None = None
    games: int | None = None
    hours: float | None = None

    @property
    def order(self) -> tuple[float, ...]:
        """A key for sorting. A file without a training time, such as `latest.pt`, comes last."""
        known = (self.steps, self.games, self.hours)
        return (*(math.inf if value is None else value for value in known), self.modified)

    def is_same_as(self, other: "TrainingTime") -> bool:
        """Whether both are of one moment, as a checkpoint and its moving average are."""
        return self.source != BY_MODIFICATION and self.order[:-1] == other.order[:-1]


def find_training_time(
    path: Path, modified: float, sidecar: dict[str, Any] | None, steps_in_name: int | None
) -> TrainingTime:
    sources = {
        "metadata": _metadata(path),
        "sidecar": sidecar,
        "name": None if steps_in_name is None else {"steps": steps_in_name},
    }
    for source, facts in sources.items():
        if facts:
            return TrainingTime(source, modified, **facts)
    return TrainingTime(BY_MODIFICATION, modified)


def read_sidecar(path: Path) -> dict[str, dict[str, Any]]:
    """Return the steps, games and hours of each checkpoint, under the name in the table."""
    table = {}
    for row in read_table(path, _COLUMNS, required=["name"]).iter_rows(named=True):
        line, name = row.pop("line"), row.pop("name")
        name = name.replace("\\", "/").removeprefix("./")
        try:
            known = {key: text for key, text in row.items() if text.lower() not in _BLANKS}
            table[name] = {key: _number(key, text) for key, text in known.items()}
        except ValueError as error:
            raise LeagueError(
                f"{path}, line {line}: {error}. Write plain numbers, such as 12000 or 1.5."
            ) from error
    return table


def _number(column: str, text: str) -> float:
    whole = column != "hours"
    if whole and _GROUPED.fullmatch(text):
        return int(re.sub(r"\D", "", text))
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"the comma in {text!r} could be a decimal point or mark thousands")
    with suppress(ValueError):
        value = float(text.replace(",", "."))
        if 0 <= value < _LARGEST and (value.is_integer() or not whole):
            return int(value) if whole else value
    raise ValueError(f"{text!r} is not a number of {column}")


def _metadata(path: Path) -> dict[str, Any]:
    with suppress(PlayerError, AttributeError):  # The check of the player will report this.
        if path.is_file() and sniff(path) is FileKind.LEAGUE:
            training = read_header(path).get("training", {})
            facts = {key: training.get(key) for key in ("steps", "games", "hours")}
            return {k: v for k, v in facts.items() if isinstance(v, int | float) and v < _LARGEST}
    return {}
