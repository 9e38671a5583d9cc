"""How far into training a checkpoint was saved."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from goleague.league.tables import read_table
from goleague.selfplay.errors import LeagueError, PlayerError
from goleague.selfplay.networks.formats import Format, read_header, sniff

SIDECARS = ("checkpoints.csv", "checkpoints.tsv")

_COLUMNS = {
    "name": ("name", "checkpoint", "file"),
    "steps": ("steps", "step"),
    "games": ("games",),
    "hours": ("hours",),
}
_BLANKS = ("", "-", "na", "n/a", "nan", "null", "none")
_LARGEST = 2**62
_NUMBER = r"(\d{1,15}|\d{1,6}(?:\.\d{1,3})?[km](?![a-z]))(?![\da-z])"
_STEP_PATTERNS = [
    re.compile(r"-s(\d{1,15})-d\d+"),  # KataGo counts samples.
    re.compile(rf"(?<![a-z])steps?[-_= ]?{_NUMBER}"),
    re.compile(rf"(?<![a-z])(?:iter|iteration|epoch|gen|generation)[-_= ]?{_NUMBER}"),
    re.compile(rf"^{_NUMBER}\D*$"),
    re.compile(rf"(?:^[a-z]+|(?<!\d)[-_ .]|[_ ]|[a-z]\d+-){_NUMBER}$"),
]
_NOT_A_STEP = re.compile(
    r"(^|[-_ ])((seed|elo|loss|lr|acc|rank|size|komi)[-_= ]?-?[\d.]+(e-\d+)?"
    r"|20\d\d-?(0[1-9]|1[0-2])-?(0[1-9]|[12]\d|3[01])([-_t ]\d\d[-:]?\d\d([-:]?\d\d)?)?)(?!\d)"
)
_CHECKPOINT_WORD = re.compile(r"(ck|ckpt|checkpoint|model|net|network|snapshot)[-_ .]?\d", re.I)
_UNDERSCORED = re.compile(r"(?<![\da-z])[1-9]\d{0,2}(_\d{3})+(?!\d)")
_GROUPED = re.compile(r"\d{1,3}([,.'’\s])\d{3}(\1\d{3})*")  # noqa: RUF001


@dataclass(frozen=True)
class TrainingTime:
    source: str
    """`metadata`, `sidecar`, `name` or `modification time`."""
    modified: float
    steps: int | None = None
    games: int | None = None
    hours: float | None = None

    @property
    def order(self) -> tuple[float, ...]:
        """A file that says nothing, such as `latest.pt`, follows those that do."""
        known = (self.steps, self.games, self.hours)
        return (*(math.inf if value is None else value for value in known), self.modified)


def find_training_time(path: Path, name: str, sidecar: dict[str, Any] | None) -> TrainingTime:
    modified = path.stat().st_mtime
    steps = steps_in_name(name.rpartition("/")[2])
    steps = steps_in_folder(name) if steps is None else steps
    sources = {
        "metadata": _metadata(path),
        "sidecar": sidecar,
        "name": None if steps is None else {"steps": steps},
    }
    for source, facts in sources.items():
        if facts:
            return TrainingTime(source, modified, **facts)
    return TrainingTime("modification time", modified)


def steps_in_name(stem: str, patterns: int | None = None) -> int | None:
    stem = _NOT_A_STEP.sub("", stem.lower())
    stem = _UNDERSCORED.sub(lambda number: number[0].replace("_", ""), stem)
    for pattern in _STEP_PATTERNS[:patterns]:
        if match := pattern.search(stem):
            scale = {"k": 10**3, "m": 10**6}.get(match[1][-1], 1)
            return round(float(match[1].rstrip("km")) * scale)
    return None


def steps_in_folder(name: str) -> int | None:
    """For layouts with a folder to each checkpoint, such as `b6c96-s100-d20/model`."""
    *folders, stem = name.split("/")
    if not folders or steps_in_name(stem) is not None:
        return None
    numbered = re.fullmatch(r"(?:checkpoint|ckpt)[-_]?(\d{1,15})", folders[-1].lower())
    return int(numbered[1]) if numbered else steps_in_name(folders[-1], patterns=3)


def runs_among(names: Sequence[str]) -> list[list[str]]:
    """Names that plainly number checkpoints and differ only in their numbers, in order."""
    runs: dict[str, dict[str, int]] = {}
    for name in names:
        stem = name.rpartition("/")[2]
        steps = steps_in_name(stem, None if _CHECKPOINT_WORD.match(stem) else 3)
        if steps is not None:
            family = name.removesuffix(stem) + re.sub(r"[\d.]+[km]?", "#", stem)
            runs.setdefault(family, {})[name] = steps
    # Where steps repeat, the other numbers tell runs apart, and there is no one order.
    plain = (run for run in runs.values() if len(set(run.values())) == len(run) > 1)
    return [sorted(run, key=run.__getitem__) for run in plain]


def place_in_run(name: str) -> tuple[str, int] | None:
    """The run and the steps of a player whose name plainly numbers a checkpoint."""
    folder, _, stem = name.rpartition("/")
    if katago := _STEP_PATTERNS[0].search(name):  # Each size of network counts for itself.
        return name[: katago.start()], int(katago[1])
    steps = steps_in_name(stem, None if _CHECKPOINT_WORD.match(stem) else 3)
    return None if steps is None else (folder or re.sub(r"[\d.]+[km]?", "#", stem), steps)


def read_sidecar(path: Path) -> dict[str, dict[str, Any]]:
    """Steps, games and hours by checkpoint, named as the table names it."""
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
    with suppress(PlayerError, AttributeError):  # The rehearsal names what is wrong with a file.
        if sniff(path) is Format.LEAGUE:
            training = read_header(path).get("training", {})
            facts = {key: training.get(key) for key in ("steps", "games", "hours")}
            return {k: v for k, v in facts.items() if isinstance(v, int | float) and v < _LARGEST}
    return {}
