"""How a game begins: from a position, and then with some moves."""

import hashlib
from typing import NamedTuple


class BookLine(NamedTuple):
    """One opening of a book. Either part may be missing."""

    moves: tuple[int, ...] = ()
    start: str | None = None
    """The first position in the game's `start_notation`, if it is not the usual one."""

    @property
    def is_empty(self) -> bool:
        return not self.moves and self.start is None


def fingerprint_from(start: str | None, of_moves: int) -> int:
    """Return the fingerprint of a game from `start`, given `Game.fingerprint` of its moves."""
    if start is None:
        return of_moves
    digest = hashlib.blake2b(start.encode(), digest_size=8).digest()
    return of_moves ^ int.from_bytes(digest, signed=True)
