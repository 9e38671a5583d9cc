"""`league train --tensorboard`: rate the checkpoints as they come, and log Elo and the losses."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import polars as pl
from polars import selectors

from goleague.league.display.tensorboard_log import TensorBoardLog
from goleague.league.progress import ProgressListener
from goleague.league.tournament.evaluator.background import BackgroundRating
from goleague.league.tournament.evaluator.messages import RatingJob
from goleague.league.tournament.evaluator.snapshot_folder import checkpoints_by_step, reported_steps
from goleague.league.training.training_log import as_table
from goleague.selfplay.training.game_runner import Figures

RATINGS = "ratings"
_MOST_PENDING = 8


@contextmanager
def logging_curves(
    directory: Path | None, folder: Path, listener: ProgressListener
) -> Iterator[Callable[[Sequence[Figures]], None]]:
    """Give a function to call with the history after each checkpoint of the run in `folder`.

    While the rating is behind, it skips checkpoints, though never the first or the last. If it
    fails, it warns, and the training goes on.
    """
    if directory is None:
        yield lambda history: None
        return
    folder = folder.resolve()
    league, log = folder / RATINGS, TensorBoardLog(directory, "training", folder.name, folder)
    job = RatingJob.of_run(folder, league, directory)

    def after_checkpoint(history: Sequence[Figures]) -> None:
        if history:
            figures = as_table(history).select(selectors.numeric()).rename({"steps": "step"})
            log.write({"": figures.select("step", pl.exclude("step").name.prefix("training/"))})
        if len(rating.pending) < _MOST_PENDING:
            rating.submit(_to_rate(folder, league, rating.last_step))

    with closing(BackgroundRating(job, None, listener.warn)) as rating:
        yield after_checkpoint
        rating.submit(_to_rate(folder, league, rating.last_step))
        listener.waiting("for the ratings of the last checkpoints")
        rating.wait()


def _to_rate(folder: Path, league: Path, last_sent: int) -> dict[int, Path]:
    """Return the checkpoints that are rated, and the newest. At the start, add a few between."""
    checkpoints, rated = checkpoints_by_step(folder), reported_steps(league)
    steps = [step for step in checkpoints if step > max(rated, default=-1)]
    spread = steps[:: 1 + len(steps) // _MOST_PENDING] if last_sent < 0 else []
    chosen = {*rated, *spread, *steps[-1:]}
    return {step: path for step, path in checkpoints.items() if step in chosen}
