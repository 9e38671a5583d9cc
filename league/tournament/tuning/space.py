"""The options that are varied, with their ranges mapped to a unit cube."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, TypeAlias

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import OneOf, check

Choice: TypeAlias = dict[str, float]
"""A value for each option."""

DEFAULT_RANGES = {"cpuct": (0.2, 5.0), "fpu": (0.0, 0.8)}
_TUNABLE = (
    *("cpuct", "fpu", "focus", "score", "noise", "trust", "temperature", "final_temperature"),
    *("lambda", "contempt"),
)


@dataclass(frozen=True)
class TunedOption:
    """One option and its range. A range that spans a factor of ten is searched on a log scale."""

    name: str
    low: float
    high: float

    @property
    def _is_logarithmic(self) -> bool:
        return 0 < 10 * self.low <= self.high

    def value_at(self, share: float) -> float:
        """Return the value at a share of the range, to three figures so that a name can hold it."""
        value = self.low + share * (self.high - self.low)
        if self._is_logarithmic:
            value = self.low * (self.high / self.low) ** share
        return min(max(float(f"{value:.3g}"), self.low), self.high)

    def share_of(self, value: float) -> float:
        if self._is_logarithmic:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


def tuned_options(ranges: Mapping[str, Sequence[float]]) -> list[TunedOption]:
    options = []
    for name, ends in ranges.items():
        check("The option to vary", name, Annotated[str, OneOf(_TUNABLE)])
        are_numbers = isinstance(ends, list | tuple) and all(
            isinstance(end, int | float) for end in ends
        )
        if not (are_numbers and len(ends) == 2 and ends[0] < ends[1]):
            raise LeagueError(f"{name} needs a low end and a higher one, as in --vary {name}=0:1.")
        options.append(TunedOption(name, float(ends[0]), float(ends[1])))
    return sorted(options, key=lambda option: option.name)
