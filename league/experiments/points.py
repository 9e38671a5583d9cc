"""The players that an experiment rates. Each is one point of its figure."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from goleague.league.experiments.config import REFERENCE, ExperimentConfig
from goleague.league.training.trainer import Training

_CHECKPOINTS = 6  # This many checkpoints of each run are rated, evenly spread after its start.


@dataclass(frozen=True)
class ExperimentPoint:
    """One player to rate."""

    series: str
    name: str
    player: str
    cpu_hours: float | None = None
    """It is known for a checkpoint along a run."""
    seed: int | None = None
    """Which repetition of the training made its networks, from 1. None if it needs no training."""
    entry: Mapping[str, Any] = field(default_factory=dict)
    """Its method, run and training time, for a comparison over seeds."""


def filled(value: Any, paths: Mapping[str, Path]) -> Any:
    """Put the path of each step in place of its name in braces."""
    is_text = isinstance(value, str)
    return REFERENCE.sub(lambda found: str(paths[found[1]]), value) if is_text else value


def points_of(
    config: ExperimentConfig, paths: Mapping[str, Path], runs: Mapping[str, Training], seed: int
) -> Iterator[ExperimentPoint]:
    """Yield the players of one seed's `runs`. Those that need no training come with the first."""
    suffix = f", seed {seed}" if seed > 1 else ""
    for label, texts in config.players.items():
        for number, text in enumerate(texts, start=1):
            name = f"{label} {number}" if len(texts) > 1 else label
            trained = [found for found in REFERENCE.finditer(text) if found[1] in runs]
            entry = {"method": name, "run": f"{name}, seed {seed}"}
            if starred := next((found for found in trained if found[2]), None):
                for row, path in _spread_checkpoints(runs[starred[1]]):
                    player = filled(text.replace(starred[0], str(path)), paths)
                    full_name, placed = f"{label}, {row['checkpoint']}{suffix}", entry | _times(row)
                    yield ExperimentPoint(label, full_name, player, row["cpu_hours"], seed, placed)
            elif trained:
                yield ExperimentPoint(label, name + suffix, filled(text, paths), None, seed, entry)
            elif seed == 1:
                yield ExperimentPoint(label, name, filled(text, paths))


def _spread_checkpoints(run: Training) -> Iterator[tuple[dict[str, Any], Path]]:
    places = np.linspace(0, len(run.history), _CHECKPOINTS + 1)[1:]
    for place in np.unique(np.ceil(places).astype(int) - 1).tolist():
        row = run.history.row(place, named=True)
        yield row, run.out / f"{row['checkpoint']}.safetensors"


def _times(row: Mapping[str, Any]) -> dict[str, Any]:
    times = {key: row[key] for key in ("steps", "hours", "cpu_hours")}
    return times | {"training_games": row["games"]}
