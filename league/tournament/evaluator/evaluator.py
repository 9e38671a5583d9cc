"""`league.Evaluator`, which rates a model while a training loop goes on."""

import atexit
import logging
import operator
import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self, SupportsIndex

from torch import nn

from goleague.league.config import RUN_ONLY, Settings
from goleague.league.display.tensorboard_log import require_tensorboard
from goleague.league.store.schema import FILE
from goleague.league.tournament.evaluator.background import BackgroundRating
from goleague.league.tournament.evaluator.messages import RatingJob, StepRating
from goleague.league.tournament.evaluator.snapshot_folder import (
    SNAPSHOTS,
    checkpoints_by_step,
    save_snapshot,
)
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.locks import locked
from goleague.selfplay.core.validation import FilePath, check
from goleague.selfplay.networks.live_modules import NEEDS_ENCODING, SnapshotFiles
from goleague.selfplay.networks.snapshots import take_snapshot

_UNUSED = [name for name in (*RUN_ONLY, "schedule", "out") if name != "tensorboard"]
_MANY_PENDING = 32
_log = logging.getLogger("goleague")


class Evaluator:
    """Rates snapshots of a model in other processes, and reports each step's Elo to a callback.

    `out` keeps the snapshots and the games, and the same `out` goes on after a restart. The first
    step is at 0 Elo, unless there is an `anchor` such as `{"random": 0}`. The callback is called
    from a background thread, once for each step and in order. An error in the background is logged
    at once, and raised by the next call.
    """

    def __init__(
        self,
        out: str | os.PathLike[str],
        settings: Settings | None = None,
        *,
        callback: Callable[[StepRating], object] | None = None,
        anchor: Mapping[str, float] | None = None,
    ) -> None:
        settings = check("settings", settings, Settings | None) or Settings()
        settings.require_unset(_UNUSED, "An evaluator")
        check("callback", callback, Callable[..., object] | None)
        check("anchor", anchor, Mapping[str, float] | None)
        if settings.tensorboard:
            require_tensorboard(settings.tensorboard)
        self.league = Path(check("out", out, FilePath)).expanduser().resolve()
        """The folder of the league, as `rate` and the dashboard take it."""
        self._has_encoding, self._has_warned = bool(settings.encoding), False
        self._process_id, self._is_closed = os.getpid(), False
        with ExitStack() as stack:
            files = SnapshotFiles(stack)
            settings = _for_another_process(files.replaced(settings), self.league)
            _claim(self.league, stack)
            job = RatingJob(settings, self.league.name, anchor and dict(anchor), files.skeletons)
            self._background = BackgroundRating(job, callback, _log.warning)
            stack.callback(self._background.close)
            self._resources = stack.pop_all()
        atexit.register(self._close_at_exit)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        self.close(wait=error_type is None)

    @property
    def ratings(self) -> list[StepRating]:
        """The latest rating of each step. Later games refine those that the callback was given."""
        return list(self._background.ratings)

    @property
    def pending(self) -> int:
        """How many steps are still to be reported."""
        return len(self._background.pending)

    def submit(self, model: nn.Module, step: SupportsIndex) -> None:
        """Save the model's weights, and return without waiting for their games.

        Steps must rise. After a restart they may begin lower, and then replace the later ones.
        """
        if self._is_closed or os.getpid() != self._process_id:
            raise LeagueError("This evaluator is closed, or is another process's. Open a new one.")
        if not isinstance(model, nn.Module):
            raise LeagueError(
                f"submit takes a torch module and then the step, not a {type(model).__name__}. "
                "To rate files, use `league run --watch`."
            )
        number = self._checked_step(step)
        contents, skeleton = take_snapshot(model, steps=number)
        if skeleton and not self._has_encoding:
            raise LeagueError(f"{type(model).__name__} cannot play: {NEEDS_ENCODING}")
        folder = self.league / SNAPSHOTS
        if number == self._background.last_step:
            if checkpoints_by_step(folder)[number].read_bytes() != contents:
                raise LeagueError(
                    f"Step {number} was submitted with other weights. Give each model, such as a "
                    "moving average, an evaluator of its own."
                )
        else:
            save_snapshot(self.league, number, contents)
            saved = checkpoints_by_step(folder).items()
            self._background.submit({at: path for at, path in saved if at <= number}, skeleton)
        self._raise_any_error()
        if self.pending > _MANY_PENDING and not self._has_warned:
            self._has_warned = True
            _log.warning(
                f"{self.pending} steps wait for their ratings. Submit less often, or give the "
                "evaluator more workers or fewer visits."
            )

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until every step has been reported. Return False if `timeout` seconds pass first."""
        is_done = self._background.wait(0 if self._is_closed else timeout)
        self._raise_any_error()
        return is_done

    def close(self, *, wait: bool = True) -> None:
        """End the background processes. Without `wait`, pending steps are left for a restart."""
        if self._is_closed or os.getpid() != self._process_id:
            return
        try:
            if wait:
                self.wait()
        finally:
            self._is_closed = True
            atexit.unregister(self._close_at_exit)
            self._resources.close()

    def _close_at_exit(self) -> None:
        self.close(wait=False)
        if self.pending and os.getpid() == self._process_id:
            _log.warning(
                f"The evaluator was not closed, so it has not rated {self.pending} of its steps. "
                f"It will when training goes on with {self.league}."
            )

    def _checked_step(self, step: SupportsIndex) -> int:
        try:
            number = operator.index(step)
        except TypeError:
            raise LeagueError(f"step must be a whole number, not {step!r}.") from None
        if not 0 <= number < 2**62:
            raise LeagueError(f"step must be from 0 to 2**62, not {number}.")
        if number < (last := self._background.last_step):
            raise LeagueError(
                f"Step {number} comes after step {last}. To go back in training, close the "
                "evaluator and open it again."
            )
        return number

    def _raise_any_error(self) -> None:
        if error := self._background.error:
            raise LeagueError(
                f"Rating has stopped: {error} The snapshots and games in {self.league} are kept, "
                "and a new evaluator goes on from them."
            ) from error.__cause__


def _for_another_process(settings: Settings, league: Path) -> Settings:
    """Add the folders, and pickle any functions with their code."""
    settings = replace(settings, out=league, pool=league / SNAPSHOTS)
    loader = settings.checkpoint_loader
    return (
        replace(settings, loader=loader.function, encoding=loader.encoding) if loader else settings
    )


def _claim(league: Path, stack: ExitStack) -> None:
    """Lock the folder. It must not be another's, since a restart sets snapshots aside."""
    snapshots, lock = league / SNAPSHOTS, league / ".evaluator.lock"
    if (league / FILE).exists() and not snapshots.exists():
        raise LeagueError(f"{league} is a league of other players. Give the evaluator a new `out`.")
    if checkpoints_by_step(snapshots) and not (lock.exists() or (league / FILE).exists()):
        raise LeagueError(f"{snapshots} has checkpoints of yours. Give the evaluator a new `out`.")
    try:
        snapshots.mkdir(parents=True, exist_ok=True)
        stack.enter_context(locked(lock, wait=False))
    except BlockingIOError as error:
        raise LeagueError(
            f"Another evaluator has {league} open. Close that one, or give another `out`. In "
            "distributed training, open an evaluator on rank 0 only."
        ) from error
    except OSError as error:
        raise LeagueError(
            f"The folder {league} cannot be used ({error.strerror}). Give another `out`."
        ) from error
