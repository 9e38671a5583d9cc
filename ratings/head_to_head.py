"""Two players: their gap, and tests that stop as soon as they are decided.

`counts` are of one player's outcomes, worst first: of games (losses, draws, wins), or of
colour-swapped pairs (0, 0.5, 1, 1.5 and 2 points). No shape is assumed of their distribution. That
allows for draws, and for whatever the two games of a pair share, such as a lopsided opening. Elo is
the logit of the expected score.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy import optimize, special

from goleague.ratings.errors import RatingError
from goleague.ratings.normalised_elo import WIDEST_BOUND, normalised_ratio
from goleague.ratings.units import ELO, Z95, Floats

_UNSEEN = 0.001  # This replaces a count of 0, as in fishtest.
_WIDEST_BOUND = 1000
_EDGE = 1e-9


def log_likelihood_ratio(counts: Sequence[float], elo0: float, elo1: float) -> float:
    """Return the generalised ratio, in which each hypothesis gets its likeliest distribution."""
    lower, upper = (_best_fit(counts, special.expit(elo / ELO)) for elo in (elo0, elo1))
    return upper - lower


def _best_fit(counts: Sequence[float], score: float) -> float:
    """Return the greatest log-likelihood with this mean score, less that of the counts' own shares.

    The best distribution is share / (1 + λ (outcome - score)), for the λ that gives that mean.
    """
    seen = np.maximum(np.array(counts, np.float64), _UNSEEN)
    offsets: Floats = np.linspace(0, 1, len(seen)) - score
    least, most = np.array([-1 / offsets[-1], -1 / offsets[0]]) * (1 - 1e-14)
    tilt = optimize.brentq(lambda t: seen @ (offsets / (1 + t * offsets)), least, most, xtol=1e-14)
    return float(-seen @ np.log1p(tilt * offsets))


def elo_of(points: float, games: int) -> float:
    """Return the gap in Elo. A clean sweep gets half a win each way, as under Firth's penalty."""
    extra = 0.0 if 0 < points < games else 0.5
    return ELO * math.log((points + extra) / (games - points + extra))


@dataclass(frozen=True)
class GapUncertainty:
    """How uncertain the gap between two players is."""

    se: float | None = None
    """The standard error in Elo, from the counts' variance. It is None if that is 0."""
    low: float | None = None
    high: float | None = None
    """The 95% likelihood interval, in Elo. After a clean sweep it has only one end."""
    superiority: float = 0.5
    """The likelihood of superiority: the confidence that the gap is above 0."""


def spread_of(counts: Sequence[float]) -> GapUncertainty:
    if not (total := sum(counts)):
        return GapUncertainty()
    outcomes = np.linspace(0, 1, len(counts))
    score = float(outcomes @ counts / total)
    error = math.sqrt((outcomes - score) ** 2 @ counts) / total
    peak = min(max(score, _UNSEEN / total), 1 - _UNSEEN / total)

    def z_score(mean: float) -> float:
        return math.sqrt(max(0, 2 * (_best_fit(counts, peak) - _best_fit(counts, mean))))

    def end(edge: float) -> float:
        return float(ELO * special.logit(optimize.brentq(lambda s: z_score(s) - Z95, peak, edge)))

    return GapUncertainty(
        se=ELO * error / (score * (1 - score)) if error else None,
        low=end(_EDGE) if score > 0 else None,
        high=end(1 - _EDGE) if score < 1 else None,
        superiority=float(special.ndtr(np.sign(score - 0.5) * z_score(0.5))),
    )


@dataclass(frozen=True)
class Sprt:
    """H0, that the gap is `elo0`, against H1, that it is `elo1`.

    `alpha` is the risk of accepting H1 when H0 holds, and `beta` of the reverse.
    """

    elo0: float
    elo1: float
    alpha: float = 0.05
    beta: float = 0.05
    is_normalised: bool = False
    """Whether the gaps are in normalised Elo, and not in logistic Elo."""

    def __post_init__(self) -> None:
        widest = WIDEST_BOUND if self.is_normalised else _WIDEST_BOUND
        if not -widest <= self.elo0 < self.elo1 <= widest:
            raise RatingError(
                f"The SPRT needs ELO0 below ELO1, both within ±{widest:,}, as in --sprt 0 "
                f"35; not {self.elo0:g} and {self.elo1:g}."
            )
        for name in ("alpha", "beta"):
            if not 0 < (risk := getattr(self, name)) < 0.5:
                raise RatingError(f"{name} must be above 0 and below 0.5, not {risk:g}.")

    @property
    def bounds(self) -> tuple[float, float]:
        """Wald's lower and upper bounds on the log-likelihood ratio."""
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    def ratio(self, counts: Sequence[float]) -> float:
        ratio = normalised_ratio if self.is_normalised else log_likelihood_ratio
        return ratio(counts, self.elo0, self.elo1) if any(counts) else 0.0

    def verdict(self, counts: Sequence[float]) -> str | None:
        ratio, (lower, upper) = self.ratio(counts), self.bounds
        return "H1" if ratio >= upper else "H0" if ratio <= lower else None


@dataclass(frozen=True)
class Gate:
    """AlphaGo Zero's promotion rule: more than a share of the points of a set number of games."""

    share: float

    def __post_init__(self) -> None:
        if not 0 < self.share < 1:
            raise RatingError(
                f"The gate is a share between 0 and 1, as in --gate 0.55; not {self.share:g}."
            )

    def verdict(self, points: float, played: int, games: int) -> str | None:
        """Return the verdict as soon as the remaining games could not change it."""
        bar = Fraction(str(self.share)) * games
        return "promote" if points > bar else "reject" if points + games - played <= bar else None
