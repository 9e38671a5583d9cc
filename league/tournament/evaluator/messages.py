"""What passes between a trainer and the process that rates its checkpoints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from goleague.league.config import Settings
from goleague.league.display.tensorboard_log import ELO_TAGS
from goleague.selfplay.networks.live_modules import Skeletons
from goleague.selfplay.networks.pickled import Pickled


@dataclass(frozen=True)
class StepRating:
    """The rating of the model at one step of training."""

    step: int
    elo: float
    low: float | None
    high: float | None
    """The 95% interval. An end is None where the games set no limit."""
    games: int

    @property
    def metrics(self) -> dict[str, float]:
        """`elo`, `elo_low` and `elo_high` as a logger takes them, without an end that is None."""
        values = {tag: getattr(self, name) for name, tag in ELO_TAGS.items()}
        return {tag: value for tag, value in values.items() if value is not None}


@dataclass(frozen=True)
class RatingJob:
    """The first message to the rater."""

    settings: Settings
    """`pool` and `out` are given. `games` is for each step."""
    name: str
    """What TensorBoard calls the run."""
    anchor: Mapping[str, float] | None = None
    skeletons: Skeletons = ()
    """Those of any modules among the baselines."""

    @classmethod
    def of_run(cls, pool: Path, league: Path, tensorboard: Path) -> Self:
        """Return the job for a run of `league train`, whose checkpoints need no settings."""
        return cls(Settings(pool=pool, out=league, tensorboard=tensorboard), pool.name)


@dataclass(frozen=True)
class Submission:
    """A checkpoint for the rater. They arrive in the order of their steps."""

    step: int
    path: Path
    skeleton: Pickled | None = None
    is_reported: bool = False
    """If an earlier process has reported it, it serves only as an opponent."""


@dataclass(frozen=True)
class RatingUpdate:
    """The rater's answer to some submissions."""

    steps: Sequence[int]
    """The steps that it is done with. One that could not play has no rating."""
    ratings: Sequence[StepRating]
    """Those of all steps so far."""
