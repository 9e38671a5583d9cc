"""What a run tells whoever is watching."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from goleague.league.standings.standings import Standings
from goleague.selfplay.search.inference_stats import InferenceStats
from goleague.selfplay.training.game_runner import Figures

LiveSummary: TypeAlias = Callable[[], Standings | str]
"""How things stand: a league's table, or a match in one line."""


@dataclass(frozen=True)
class Progress:
    counted: int
    total: int | None
    """None for a test that stops when it is decided."""
    is_estimate: bool
    """The total is a guess at what a precision will take."""
    played: int
    """Since play last started, as are the moves and the seconds."""
    in_play: int
    moves: int
    seconds: float
    seconds_left: float | None
    inference_stats: list[InferenceStats]
    scoreboard: LiveSummary


@dataclass(frozen=True)
class TrainingProgress:
    """A training run. The moves, evaluations and seconds are since it last started."""

    history: Sequence[Figures]
    share_done: float
    losses: Mapping[str, float]
    """Of the latest step."""
    moves: int
    evaluations: int
    seconds: float
    seconds_left: float | None


class ProgressListener:
    """Hears everything and does nothing. Subclasses show or measure."""

    def choice(self, topic: str, text: str) -> None:
        pass

    def note(self, text: str) -> None:
        pass

    def warn(self, text: str) -> None:
        pass

    def compiling(self, function: str) -> None:
        pass

    def checking(self, done: int, total: int) -> None:
        pass

    def playing(self, progress: Progress) -> None:
        """Called when play starts, and then several times a second."""

    def finished(self, progress: Progress) -> None:
        """The last game is counted. Under `--watch`, play may start again."""

    def waiting(self, text: str, newest: Sequence[str] = ()) -> None:
        """Called now and then while a watch idles, with the last checkpoint of each run."""

    def training(self, learning: TrainingProgress) -> None:
        """Called several times a second while a network is trained."""

    def checkpointed(self, figures: Figures) -> None:
        pass
