"""The events that a command reports while it runs, and the listener that receives them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from goleague.selfplay.core.game import Game
from goleague.selfplay.search.inference_stats import InferenceStats
from goleague.selfplay.training.game_runner import Figures

LiveSummary: TypeAlias = Callable[[], str]
"""Returns the score so far in one line. It is called only when the line is to be shown."""


@dataclass(frozen=True)
class Progress:
    """How far the games of a tournament have come."""

    counted: int
    """The games that count toward the total, including those of earlier runs."""
    total: int | None
    """None for a test that stops when it is decided."""
    is_estimate: bool
    """Whether the total is an estimate of the games that a precision will take."""
    played: int
    """The games since play last started. `moves` and `seconds` cover the same time."""
    in_play: int
    moves: int
    seconds: float
    seconds_left: float | None
    inference_stats: list[InferenceStats]
    """One for each worker."""
    league: Path
    summary: LiveSummary | None
    """A match has one, which is shown in place of the league's standings."""


@dataclass(frozen=True)
class TrainingProgress:
    """How far a training run has come. Moves, evaluations and seconds are since it last started."""

    history: Sequence[Figures]
    share_done: float
    losses: Mapping[str, float]
    """The losses of the latest step."""
    moves: int
    evaluations: int
    seconds: float
    seconds_left: float | None


class ProgressListener:
    """Receives progress events. Every method does nothing by default."""

    def choice(self, topic: str, text: str) -> None:
        """A setting is final, whether the user gave it or the command chose it."""

    def note(self, text: str) -> None:
        """Something happened that needs no action."""

    def warn(self, text: str) -> None:
        """Something went wrong, but the command goes on."""

    def compiling(self, function: str) -> None:
        """A worker has begun to compile a function."""

    def checking(self, done: int, total: int) -> None:
        """Report how many players have been checked before play."""

    def playing(self, progress: Progress) -> None:
        """Called when play starts, and then several times a second."""

    def finished(self, progress: Progress) -> None:
        """The last game is counted. Under `--watch`, play may start again."""

    def waiting(self, text: str, newest: Sequence[str] = ()) -> None:
        """Called now and then while `--watch` idles, with the last checkpoint of each run."""

    def training(self, progress: TrainingProgress) -> None:
        """Called several times a second while a network is trained."""

    def checkpointed(self, figures: Figures) -> None:
        """Training has written a checkpoint."""


def announce_game(game: Game, listener: ProgressListener) -> None:
    """Show the board and its rules, or just the name of a game that has no choice of them."""
    listener.choice("Game" if str(game) == game.name else "Board", str(game))
