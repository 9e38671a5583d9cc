"""`league fit`: learns one of Go's two linear models from a league's games."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from goleague.league.io.overwrite_guard import require_writable
from goleague.league.training.dataset import read_dataset
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.files import written_for_user
from goleague.selfplay.core.validation import OneOf, check
from goleague.selfplay.games.go.classical.fitting import fit_evaluation, fit_patterns
from goleague.selfplay.games.go.classical.models import KINDS, as_file
from goleague.selfplay.games.go.game import Go


@dataclass(frozen=True, kw_only=True)
class FitResult:
    """A model that was written to `out`, with the numbers of its games and its weights."""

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
) -> FitResult:
    check("MODEL", kind, Annotated[str, OneOf(KINDS)])
    require_writable(out, [".json"], inputs=[Path(source)])
    game, games, held_out, *_ = read_dataset(source, teachers, size)
    if not isinstance(game, Go):
        raise LeagueError(f"{source} is a league of {game.name}, and these models are for Go.")
    fit = fit_patterns if kind == "patterns" else fit_evaluation
    model, accuracy = fit(games, held_out, progress)
    with written_for_user(out) as file:
        file.write(as_file(model, kind))
    counts = {"games": len(games), "held_out": len(held_out), "weights": len(model.weights)}
    return FitResult(out=out, accuracy=accuracy, **counts)
