"""Turns the first moves of games into rows of tokens, from which the opening tree is built.

A *token* is a 16-bit number that stands for one move. A row is *folded* when it is the least of
its images under the game's symmetries, so that mirrored games give the same row.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from goleague.selfplay.core.colours import WHITE
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import Array
from goleague.selfplay.core.packed_games import PackedGames

MAX_LINE_MOVES = 20
"""The most moves in a line."""
MAX_MOVES_READ = 100
"""No tokenizer looks further into a game than this many moves."""
END = 0
"""The token that pads a row."""


class TokenRows(NamedTuple):
    """One row for each game, or for each corner of each game."""

    tokens: Array  # [rows, MAX_LINE_MOVES], folded.
    turns: Array  # [rows, MAX_LINE_MOVES]: the index of each move in its game.
    is_white: Array  # [rows, MAX_LINE_MOVES]: whether White played each move.
    game: Array  # [rows]: the index of the game.

    def take(self, index: Array) -> "TokenRows":
        return TokenRows(*(column.take(index, axis=0) for column in self))


class Tokenizer:
    """Reads one line from each game, and makes each token its move plus one.

    `symmetries` is [symmetries, moves], or None if the game has none.
    """

    is_corner = False
    """Whether the lines are corner sequences, which either side may begin."""

    def __init__(self, game: Game, symmetries: Array | None) -> None:
        self.game, self._symmetries = game, symmetries

    @property
    def rows_per_game(self) -> int:
        return 4 if self.is_corner else 1

    def encode(self, moves: Sequence[int], colours: Sequence[int]) -> Array:
        """Return the tokens of a line, not folded."""
        return np.array(moves, np.uint16) + np.uint16(1)

    def decode(self, tokens: Array) -> tuple[list[int], list[int]]:
        """Return the moves and colours of a line."""
        moves = (tokens[tokens != END] - 1).tolist()
        return moves, self.game.colours(len(moves)).tolist()

    def rows(self, games: PackedGames) -> TokenRows:
        parts = [self._rows(part, first) for first, part in games.parts()]
        return TokenRows(*map(np.concatenate, zip(*parts, strict=True)))

    def images(self, tokens: Array) -> list[Array]:
        """Return the tokens as each symmetry maps them."""
        if self._symmetries is None:
            return [tokens]
        return [np.append(END, moves + 1).astype(np.uint16)[tokens] for moves in self._symmetries]

    def fold(self, rows: Array, arrange: Callable[[Array], Array] = np.asarray) -> Array:
        """Return the least image of each row. Each image is first passed through `arrange`."""
        least, *others = map(arrange, self.images(rows))
        for image in others:
            first = (image != least).argmax(axis=1)[:, None]
            is_less = np.take_along_axis(image, first, 1) < np.take_along_axis(least, first, 1)
            least = np.where(is_less, image, least)
        return least

    def positions(self, games: PackedGames, rows: TokenRows, length: int) -> Array:
        """Return tokens that are equal for the rows that reach one position after `length` moves.

        Here two lines reach the same position if each side plays the same moves in both.
        """

        def sort_each_side(image: Array) -> Array:
            arranged = image.copy()
            arranged[:, ::2], arranged[:, 1::2] = np.sort(image[:, ::2]), np.sort(image[:, 1::2])
            return arranged

        return self.fold(rows.tokens[:, :length], sort_each_side)

    def _rows(self, games: PackedGames, first: int) -> TokenRows:
        """Return the rows of a few thousand games, the first of which has the index `first`."""
        count = len(games.lengths)
        game, turn = np.nonzero(np.arange(MAX_LINE_MOVES) < games.lengths[:, None])
        tokens = np.zeros((count, MAX_LINE_MOVES), np.uint16)
        is_white = np.zeros(tokens.shape, bool)
        tokens[game, turn] = games.moves[games.starts[game] + turn] + 1
        is_white[game, turn] = games.colours[games.starts[game] + turn] == WHITE
        turns = np.tile(np.arange(MAX_LINE_MOVES, dtype=np.uint8), (count, 1))
        indices = np.arange(first, first + count, dtype=np.int32)
        return TokenRows(self.fold(tokens), turns, is_white, indices)


def sortable(tokens: Array) -> Array:
    """Return each row as one string of bytes, which sorts as the row does."""
    return np.ascontiguousarray(tokens, ">u2").view(f"S{2 * tokens.shape[1]}").ravel()
