"""Faster ways to do a round's work, each of which is given up at its first failure."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor

from goleague.selfplay.core.errors import LeagueError, describe

_TIGHTEST_TOLERANCE = 2e-3


class Speedup:
    """Whether one of them is still in use."""

    def __init__(self, name: str, warn: Callable[[str], None], is_on: bool = True) -> None:
        self._name, self._warn, self.is_on = name, warn, is_on

    def give_up(self, cause: str) -> None:
        if self.is_on:
            self.is_on = False
            self._warn(
                f"Search on the GPU goes on without {self._name}, and may be slower: {cause}"
            )

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Any error ends the block and gives the speed-up up. The caller then does without it."""
        try:
            yield
        except Exception as error:
            self.give_up(error.message if isinstance(error, LeagueError) else f"{describe(error)}.")


class Speedups(NamedTuple):
    """Running networks of one shape in one call, and replaying a round as a CUDA graph."""

    stacks: Speedup
    graphs: Speedup


def require_close(found: Tensor, expected: Tensor, dtype: torch.dtype) -> None:
    """Raise LeagueError unless they share half the digits of `dtype`, on average.

    A network that has diverged must give NaN or infinity in the same places of both.
    """
    is_finite = expected.isfinite()
    error, size = (
        torch.where(is_finite, x, 0).square().mean().sqrt() for x in (found - expected, expected)
    )
    tolerance = max(_TIGHTEST_TOLERANCE, torch.finfo(dtype).eps ** 0.5)
    if not (found.isfinite() == is_finite).all() & (error <= tolerance * size.clamp(min=1)):
        raise LeagueError("the answers differed from those of ordinary calls.")
