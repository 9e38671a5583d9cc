"""The order in which tables give the colours."""

from contextlib import suppress

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import DEFAULT_GAME, load_game

COLOUR_TITLES = ("As Black", "As White")


def sides_in_order(game: str | None) -> tuple[int, int]:
    """Return 0 for Black and 1 for White, beginning with the side that moves first."""
    first = 0
    with suppress(LeagueError):  # A league can be rated although its game is not installed.
        first = load_game(game or DEFAULT_GAME).first_side - BLACK
    return first, 1 - first
