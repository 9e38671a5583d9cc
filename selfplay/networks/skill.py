"""How well a network predicts, and whether a correction of its loader is a clear gain.

A correction must itself predict well, and not merely better. An untrained network's outputs follow
the board a little, in either direction, and no correction can mend that.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from goleague.selfplay.core.jit import Array

_POLICY_GAIN = 0.08
_GOOD_VALUE, _SURE_VALUE, _VALUE_GAIN = 0.8, 0.95, 0.15
_VALUE_SPREAD, _LEAST_SPREAD = 0.4, 0.1  # This is its mean in won positions less that in lost ones.
_FIRM_SPREAD, _SPREAD_FACTOR = 1.0, 1.4
_SIGNIFICANT = 4  # A gain must be this many standard errors.


@dataclass(frozen=True)
class Skill:
    """How well a network's policy and value predict the known moves and results."""

    good_policy: ClassVar[float] = 0.62
    sure_policy: ClassVar[float] = 0.7
    sure_spread: ClassVar[float] = _LEAST_SPREAD
    """A game raises these if random weights can reach them."""

    ranks: Array
    """In each even position, it ranks this share of the legal moves below a sensible one."""
    hits: Array
    """Each decided position has 1 if it names the winner."""
    spread: float
    """This is its mean value in won positions, less that in lost ones."""
    has_loader: bool = True
    """Without one, a mistake is so unlikely that both heads must prove it."""

    @property
    def total(self) -> float:
        return float(self.ranks.mean() + self.hits.mean() / 2)

    @property
    def has_policy(self) -> bool:
        """Random weights may be good in one head by chance, but hardly in both, or sure in one."""
        least = self.good_policy if self._names_winners else self.sure_policy
        return bool(self.ranks.mean() >= least)

    @property
    def has_value(self) -> bool:
        is_sure = self.hits.mean() >= _SURE_VALUE and self.spread >= self.sure_spread
        return bool(is_sure) or (self._names_winners and self.has_policy)

    @property
    def has_firm_value(self) -> bool:
        return bool(self.hits.mean() >= _SURE_VALUE and self.spread >= _FIRM_SPREAD)

    @property
    def proves_training(self) -> bool:
        """Whether a correction that gives this skill may be believed.

        A value that has hardly learnt often follows the count of stones or pieces a little, in
        either direction. That names nearly every winner or every loser, but never firmly.
        """
        if self.has_loader:
            return self.has_policy or self.has_firm_value
        return self.has_firm_value and bool(self.ranks.mean() >= self.sure_policy)

    @property
    def proves_value(self) -> bool:
        return self.has_value and self.proves_training

    @property
    def _names_winners(self) -> bool:
        return bool(self.hits.mean() >= _GOOD_VALUE and self.spread >= _VALUE_SPREAD)

    @property
    def confidence(self) -> float:
        """The mean chance that it gives the winner."""
        return 0.5 + self.spread / 4

    def is_firmer_than(self, before: "Skill") -> bool:
        least = _SPREAD_FACTOR * max(before.spread, _LEAST_SPREAD)
        return self.proves_value and self.spread >= least

    def improves_policy(self, before: "Skill") -> bool:
        is_no_worse = self.hits.mean() >= before.hits.mean() - 0.05
        is_sound = self.has_policy and self.proves_training and bool(is_no_worse)
        return is_sound and is_gain(self.ranks - before.ranks, _POLICY_GAIN)

    def improves_value(self, before: "Skill") -> bool:
        return self.proves_value and is_gain(self.hits - before.hits, _VALUE_GAIN)


def is_gain(gains: Array, least: float) -> bool:
    """Return whether the mean gain is at least `least`, and is statistically significant."""
    return bool(gains.mean() >= max(least, _SIGNIFICANT * gains.std() / np.sqrt(len(gains))))
