"""`league fit`: learn one of the two linear models from a league's games."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from goleague.league.io.outputs import require_writable
from goleague.league.tables import written_for_user
from goleague.league.training.dataset import read_dataset
from goleague.selfplay.core.checks import require_choice
from goleague.selfplay.games.go.classical.fitting import fit_evaluation, fit_patterns
from goleague.selfplay.games.go.classical.models import KINDS, as_file


@dataclass(frozen=True, kw_only=True)
class Fitted:
    out: Path
    games: int
    held_out: int
    weights: int
    accuracy: float
    """The share of held-out moves (patterns) or winners (evaluation) that are its first choice."""


def fit_model(
    kind: str,
    source: str | os.PathLike[str],
    out: Path,
    teachers: Sequence[str] = (),
    size: int | None = None,
    progress: Callable[[int, int], None] = lambda *_: None,
) -> Fitted:
    require_choice("MODEL", kind, KINDS)
    require_writable(out, [".json"], inputs=[Path(source)])
    _, lessons, held_out, _ = read_dataset(source, teachers, size)
    fit = fit_patterns if kind == "patterns" else fit_evaluation
    model, accuracy = fit(lessons, held_out, progress)
    with written_for_user(out) as file:
        file.write(as_file(model, kind))
    counts = {"games": len(lessons), "held_out": len(held_out), "weights": len(model.weights)}
    return Fitted(out=out, accuracy=accuracy, **counts)
