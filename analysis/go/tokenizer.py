"""Cut games into rows of tokens, by corner or for the whole board, and fold their symmetries."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goleague.analysis.go.keys import COLOUR_SHIFT, END, SWAP, TOKENS, parse_line, point_codes
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import Array
from goleague.selfplay.core.packed_games import PackedGames, pack
from goleague.selfplay.games.go.rules.coords import symmetries

DEPTH = 20
WINDOW = 100
"""The moves of a game in which corners are watched."""
SMALLEST_WITH_CORNERS = 13
_TRANSPOSE = 4


class Rows(NamedTuple):
    """One for each game, or for each of its corners."""

    tokens: Array  # [rows, DEPTH], folded.
    turns: Array  # [rows, DEPTH]: the index of each move in its game.
    game: Array
    is_swapped: Array  # White began, and is called B.

    def take(self, index: Array) -> "Rows":
        return Rows(*(column[index] for column in self))


@dataclass(frozen=True)
class Region:
    size: int
    is_corner: bool

    @property
    def rows_a_game(self) -> int:
        return 4 if self.is_corner else 1

    def rows(self, games: PackedGames) -> Rows:
        parts = [self._rows(part, first) for first, part in games.parts()]
        return Rows(*map(np.concatenate, zip(*parts, strict=True)))

    def fold(self, tokens: Array, is_set: bool = False) -> Array:
        """The least of each row's images. The order within a row that `is_set` does not matter."""
        least = None
        for table in self._images():
            image = table[tokens]
            if is_set:  # Subtracting wraps END round, to sort last.
                image = np.sort(image - np.uint16(1), axis=1) + np.uint16(1)
            if least is None:
                least = image
                continue
            first = (image != least).argmax(axis=1)[:, None]
            is_less = np.take_along_axis(image, first, 1) < np.take_along_axis(least, first, 1)
            least = np.where(is_less, image, least)
        assert least is not None
        return least

    def parse(self, text: str) -> Array:
        """The folded tokens of a line that someone wrote."""
        moves, colours = parse_line(text, self.size)
        game = np.array(moves, "<u2").data, bytes(colours), None
        rows = self.rows(pack(self.size, [game])).tokens
        tokens = max((row[row != END] for row in rows), key=len)
        if not 1 <= len(moves) <= DEPTH:
            raise LeagueError(f"A line has 1 to {DEPTH} moves, and {text[:60]!r} has {len(moves)}.")
        if len(tokens) < len(moves):
            reach = self.size // 2
            raise LeagueError(
                f"{text[:60]!r} does not stay in one {reach}×{reach} corner. Try `league openings`."
            )
        return np.array(tokens)

    def _rows(self, games: PackedGames, first: int) -> Rows:
        count, lengths = len(games.setup_of), games.lengths
        game, turn = np.nonzero(np.arange(WINDOW if self.is_corner else DEPTH) < lengths[:, None])
        at = games.starts[game] + turn
        moves, colours = games.moves[at], games.colours[at].astype(np.uint16)
        corner_of, local = self._places()
        tokens = np.zeros((count, self.rows_a_game, DEPTH), np.uint16)
        turns = np.zeros(tokens.shape, np.uint8)
        corners, coded = corner_of[moves], colours << COLOUR_SHIFT | local[moves]
        for corner in range(self.rows_a_game):
            here = np.flatnonzero(corners == corner)
            place = np.arange(len(here)) - np.searchsorted(game[here], np.arange(count))[game[here]]
            here, place = here[place < DEPTH], place[place < DEPTH]
            tokens[game[here], corner, place] = coded[here]
            turns[game[here], corner, place] = turn[here]
        flat = tokens.reshape(-1, DEPTH)
        return Rows(
            self.fold(flat),
            turns.reshape(-1, DEPTH),
            np.repeat(np.arange(first, first + count, dtype=np.int32), self.rows_a_game),
            (flat[:, 0] >> COLOUR_SHIFT == WHITE) & self.is_corner,
        )

    def _places(self) -> tuple[Array, Array]:
        """By move: its corner or -1, and its point as seen from there."""
        size, codes = self.size, point_codes(self.size)
        if not self.is_corner:
            return np.zeros(len(codes), np.int8), codes
        lines = np.array(np.divmod(np.arange(size * size), size))
        near, is_far = np.minimum(lines, size - 1 - lines), lines >= size / 2
        corner = np.where(near.max(axis=0) < size // 2, 2 * is_far[0] + is_far[1], -1)
        return np.append(corner, -1).astype(np.int8), np.append(
            codes[near[0] * size + near[1]], codes[-1]
        )

    def _images(self) -> list[Array]:
        """Tables from token to token."""
        codes, tables = point_codes(self.size), []
        for moves in symmetries(self.size)[:: _TRANSPOSE if self.is_corner else 1]:
            for swap in (0, SWAP) if self.is_corner else (0,):
                table = np.zeros(TOKENS, np.uint16)
                for colour in (BLACK << COLOUR_SHIFT, WHITE << COLOUR_SHIFT):
                    table[colour | codes] = colour ^ swap | codes[moves]
                tables.append(table)
        return tables
