"""Go's tokens, for whole-board openings and for corner sequences.

A token holds a colour, a column and a row, so tokens sort as the keys of their moves do.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from goleague.analysis.tokenizer import END, MAX_LINE_MOVES, MAX_MOVES_READ, Tokenizer, TokenRows
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import Array
from goleague.selfplay.core.packed_games import PackedGames
from goleague.selfplay.games.go.rules.coords import symmetries

SMALLEST_WITH_CORNERS = 13
"""On a smaller board, the corners are too close together to be played separately."""
COLOUR_SHIFT = 10
_COLUMN_SHIFT, _POINT_MASK = 5, (1 << COLOUR_SHIFT) - 1
_SWAP_COLOURS = (BLACK ^ WHITE) << COLOUR_SHIFT
_TRANSPOSE = 4  # The number of that symmetry.


class GoTokenizer(Tokenizer):
    """A corner sequence is turned to the top left, and whoever begins it is called Black."""

    def __init__(self, game: Game, is_corner: bool) -> None:
        super().__init__(game, symmetries(game.size))
        self.is_corner, self._size = is_corner, game.size

    def encode(self, moves: Sequence[int], colours: Sequence[int]) -> Array:
        points = _point_codes(self._size)[np.array(moves, np.int64)]
        tokens: Array = np.array(colours, np.uint16) << COLOUR_SHIFT | points
        return tokens

    def decode(self, tokens: Array) -> tuple[list[int], list[int]]:
        tokens, size = tokens[tokens != END].astype(np.int64), self._size
        column, row = np.divmod(tokens & _POINT_MASK, 1 << _COLUMN_SHIFT)
        moves = np.where(column > 0, (row - 1) * size + column - 1, size * size)
        return moves.tolist(), (tokens >> COLOUR_SHIFT).tolist()

    def images(self, tokens: Array) -> list[Array]:
        return [table[tokens] for table in _image_tables(self._size, self.is_corner)]

    def positions(self, games: PackedGames, rows: TokenRows, length: int) -> Array:
        """Return the stones of each row that still stand after its last move, sorted and folded."""
        from goleague.selfplay.games.go.rules.replay import replay  # Only this needs Numba.

        taken_at = np.concatenate([replay(part)[0]["taken_at"] for _, part in games.parts()])
        tokens, turns = rows.tokens[:, :length], rows.turns[:, :length]
        stands = taken_at[games.starts[rows.game, None] + turns] > turns[:, -1:]
        return self.fold_sets(np.where(stands & (tokens & _POINT_MASK > 0), tokens, END))

    def fold_sets(self, rows: Array) -> Array:
        """Fold rows in which the order of the stones does not matter."""
        one = np.uint16(1)  # Subtracting it wraps END round, so that END sorts last.
        return self.fold(rows, lambda image: np.sort(image - one, axis=1) + one)

    def _rows(self, games: PackedGames, first: int) -> TokenRows:
        count, lengths = len(games.setup_of), games.lengths
        game, turn = np.nonzero(
            np.arange(MAX_MOVES_READ if self.is_corner else MAX_LINE_MOVES) < lengths[:, None]
        )
        at = games.starts[game] + turn
        moves, colours = games.moves[at], games.colours[at].astype(np.uint16)
        corner_of, local_code = self._corners()
        tokens = np.zeros((count, self.rows_per_game, MAX_LINE_MOVES), np.uint16)
        turns = np.zeros(tokens.shape, np.uint8)
        corners, coded = corner_of[moves], colours << COLOUR_SHIFT | local_code[moves]
        for corner in range(self.rows_per_game):
            here = np.flatnonzero(corners == corner)
            place = np.arange(len(here)) - np.searchsorted(game[here], np.arange(count))[game[here]]
            here, place = here[place < MAX_LINE_MOVES], place[place < MAX_LINE_MOVES]
            tokens[game[here], corner, place] = coded[here]
            turns[game[here], corner, place] = turn[here]
        flat = tokens.reshape(-1, MAX_LINE_MOVES)
        indices = np.arange(first, first + count, dtype=np.int32).repeat(self.rows_per_game)
        is_white = flat >> COLOUR_SHIFT == WHITE
        return TokenRows(self.fold(flat), turns.reshape(-1, MAX_LINE_MOVES), is_white, indices)

    def _corners(self) -> tuple[Array, Array]:
        """Return for each move its corner or -1, and the code of its point as seen from there."""
        size, codes = self._size, _point_codes(self._size)
        if not self.is_corner:
            return np.zeros(len(codes), np.int8), codes
        lines = np.array(np.divmod(np.arange(size * size), size))
        near, is_far = np.minimum(lines, size - 1 - lines), lines >= size / 2
        corner = np.where(near.max(axis=0) < size // 2, 2 * is_far[0] + is_far[1], -1)
        local_code = np.append(codes[near[0] * size + near[1]], codes[-1])
        return np.append(corner, -1).astype(np.int8), local_code


@cache
def _point_codes(size: int) -> Array:
    """Return each move's token without its colour. A pass is 0."""
    row, column = np.divmod(np.arange(size * size), size)
    return np.append((column + 1) << _COLUMN_SHIFT | row + 1, 0).astype(np.uint16)


@cache
def _image_tables(size: int, is_corner: bool) -> list[Array]:
    """Return a table from token to token for each symmetry of the board, or of a corner."""
    codes, tables = _point_codes(size), []
    for moves in symmetries(size)[:: _TRANSPOSE if is_corner else 1]:
        for swap in (0, _SWAP_COLOURS) if is_corner else (0,):
            table = np.zeros((WHITE + 1) << COLOUR_SHIFT, np.uint16)
            for colour in (BLACK << COLOUR_SHIFT, WHITE << COLOUR_SHIFT):
                table[colour | codes] = colour ^ swap | codes[moves]
            tables.append(table)
    return tables
