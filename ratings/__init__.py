"""Statistics of paired results. This package knows nothing of any game's rules.

The names below are public. All else is private.
"""

from goleague.ratings.elo import Ratings, fit
from goleague.ratings.errors import RatingError

__all__ = ["RatingError", "Ratings", "fit"]
