"""The words in which USI differs from UCI, from which it was derived."""

from typing import NamedTuple


class Dialect(NamedTuple):
    """One of the two protocols."""

    name: str
    """The first command. Other words, such as `uciok` and `ucinewgame`, are made from it."""
    stops: tuple[str, ...]
    """The commands that end a search."""
    counts_plies: bool
    """Whether `score mate` counts plies, and not the winner's moves."""


UCI = Dialect("uci", ("stop",), counts_plies=False)
USI = Dialect("usi", ("stop", "gameover"), counts_plies=True)
