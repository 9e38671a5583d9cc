"""Statistics of paired results. Knows nothing of Go.

The names below are public. All else is private.
"""

from goleague.ratings.elo import Ratings, fit
from goleague.ratings.errors import RatingError

__all__ = ["RatingError", "Ratings", "fit"]
