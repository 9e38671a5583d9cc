"""Openings of our own, for players who would otherwise repeat their games."""

from collections.abc import Iterator
from itertools import islice

from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game, Opening


class VariedOpenings:
    """Numbers the game's varied openings, so that one index always gives the same moves."""

    def __init__(self, game: Game, seed: int) -> None:
        self._game, self._seed = game, seed
        self._drawn: dict[BookLine, tuple[list[Opening], Iterator[Opening]]] = {}

    def after(self, line: BookLine, index: int) -> Opening | None:
        """Return the moves to add to a book's `line`, or None if it has too few varied openings."""
        if line not in self._drawn:
            self._drawn[line] = [], self._game.varied_openings(line.moves, self._seed, line.start)
        known, more = self._drawn[line]
        known += islice(more, max(0, index + 1 - len(known)))
        return known[index] if index < len(known) else None

    def alone(self, index: int) -> Opening:
        if (opening := self.after(BookLine(), index)) is None:
            raise LeagueError(
                f"Two players have used every varied opening on "
                f"{self._game.size}×{self._game.size}. Put {{seed}} in an engine's command, or "
                "give a larger --size or a --book. The games so far are kept."
            )
        return opening
