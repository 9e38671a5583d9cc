"""What a check of a network finds: plain data, which needs no torch or Numba."""

from dataclasses import dataclass
from typing import NamedTuple


class Problem(NamedTuple):
    """One mistake in how a loader presents a network."""

    kind: str
    message: str
    """The likely mistake, the evidence, and how to fix it."""


@dataclass(frozen=True)
class Diagnosis:
    """The mistakes that were found, and how well the network predicts moves and winners."""

    problems: tuple[Problem, ...]
    policy: float
    """The share of the legal moves that it ranks below a sensible one. Chance is 0.5."""
    value: float | None
    """The share of the winners that it names. Chance is 0.5. None if it has no value head."""
    untold: tuple[str, ...]
    """Those of `policy` and `value` that are too weak to be called right or wrong."""
    heads: str | None = None
    """How a user's model is read, as `--heads` would say it."""
    notes: tuple[str, ...] = ()
    """What stands in for each head that it lacks. Each completes a sentence about the network."""
