"""The errors that this package raises."""


class RatingError(ValueError):
    """The results or the options do not allow a rating. The message says why."""


class NoMaximumError(RatingError):
    """Plain maximum likelihood would put a parameter at infinity."""
