"""Input planes from a function of the user's, and the position that it gets."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from goleague.selfplay.core.colours import WHITE
from goleague.selfplay.core.encoder import MoveTable
from goleague.selfplay.core.jit import Array
from goleague.selfplay.core.policy_layout import table_by_square
from goleague.selfplay.core.state import LegalMoves
from goleague.selfplay.core.user_encoder import UserEncoder
from goleague.selfplay.games.chess.features.alphazero import AlphaZeroEncoder
from goleague.selfplay.games.chess.features.lc0 import Lc0Encoder
from goleague.selfplay.games.chess.features.move_tables import lc0_indices
from goleague.selfplay.games.chess.rules.fen import format_fen
from goleague.selfplay.games.chess.rules.notation import (
    KING,
    KNIGHT,
    MAX_LEGAL,
    POLICY_PLANES,
    format_uci,
    join_move,
    parse_uci,
    split_move,
)
from goleague.selfplay.games.chess.rules.position import HISTORY

_NO_SYMMETRY = np.zeros(1, np.uint8)
_PIECE_NUMBERS = np.arange(1, 7, dtype=np.int8)[:, None]


class ChessPosition:
    """A chess position as a custom encoding gets it. Moves are in UCI's notation, such as e2e4.

    Nothing is turned for Black unless it says so, and each part is computed on first use.
    """

    def __init__(self, positions: Array) -> None:
        """`positions` holds one record."""
        self._positions, self._position = positions, positions[0]
        ply = int(self._position["move_count"])
        self._boards = self._position["boards"][np.arange(ply, -1, -1)[:HISTORY] % HISTORY]

    @property
    def to_play(self) -> int:
        """This is 1 for White and -1 for Black."""
        return 1 if self._position["to_play"] == WHITE else -1

    @cached_property
    def fen(self) -> str:
        return format_fen(self._boards[0])

    @cached_property
    def history(self) -> list[str]:
        """These are the FENs of this position and of up to seven before it, the latest first."""
        return list(map(format_fen, self._boards))

    @property
    def repetitions(self) -> list[int]:
        """This says how often each position of the `history` had occurred before."""
        return [int(count) - 1 for count in self._boards["occurrences"]]

    @cached_property
    def boards(self) -> Array:
        """int8 [8, ranks, files] holds the boards of the `history`, and then zeros.

        a1 comes first. White's pawn, knight, bishop, rook, queen and king are 1 to 6, and Black's
        are -1 to -6.
        """
        pieces = (_squares(self._boards["pieces"]) * _PIECE_NUMBERS).sum(axis=1)
        boards = np.zeros((HISTORY, 64), np.int8)
        is_white = _squares(self._boards["sides"][:, WHITE])
        boards[: len(pieces)] = np.where(is_white, pieces, -pieces)
        return boards.reshape(HISTORY, 8, 8)

    @cached_property
    def moves(self) -> list[str]:
        """These are all the moves since the game's first position, which may be from a book."""
        played = self._position["moves"][: self._position["move_count"]]
        return list(map(format_uci, played.tolist()))

    @property
    def legal(self) -> list[str]:
        """These are the legal moves."""
        return list(self._logits)

    @property
    def alphazero_planes(self) -> Array:
        """float32 [119, 8, 8] is the encoding `alphazero`, which is turned for Black."""
        planes: Array = AlphaZeroEncoder()(self._positions, _NO_SYMMETRY)[0][0]
        return planes

    @property
    def lc0_planes(self) -> Array:
        """float32 [112, 8, 8] is the encoding `lc0`, which is turned for Black."""
        planes: Array = Lc0Encoder()(self._positions, _NO_SYMMETRY)[0][0]
        return planes

    def alphazero_index(self, move: str) -> int:
        """Return the place of a legal move among AlphaZero's 4,672."""
        return self._logits[move]

    def lc0_index(self, move: str) -> int:
        """Return the place of a legal move among Lc0's 1,858."""
        origin, target, promotion = split_move(parse_uci(move))
        board, turn = self.boards[0].ravel(), 0 if self.to_play == 1 else 56
        if abs(board[origin]) == KING + 1 and abs(target - origin) == 2 and not board[target]:
            target = origin + 3 if target > origin else origin - 4
        piece = 0 if promotion == KNIGHT else promotion
        return lc0_indices()[join_move(origin ^ turn, target ^ turn, piece)]

    @cached_property
    def _logits(self) -> dict[str, int]:
        legal = LegalMoves.of(self._positions, np.zeros((1, 1), np.uint16), MAX_LEGAL)
        moves, indices = (part[legal.is_move].tolist() for part in (legal.moves, legal.indices))
        return dict(zip(map(format_uci, moves), indices, strict=True))


class ChessFunctionEncoder(UserEncoder):
    """Calls the user's function on each `ChessPosition`. A `BatchEncoding` gets a list of them."""

    def move_table(self, shape: tuple[int, ...]) -> MoveTable | None:
        return table_by_square(shape, 8, POLICY_PLANES)

    def _as_batch(self, positions: Array, symmetry: Array) -> list[ChessPosition]:
        return list(map(ChessPosition, positions.copy()[:, None]))  # The search reuses its memory.

    def _logits_of(self, position: ChessPosition) -> tuple[int, Iterable[tuple[str, int]]]:
        logits = ((move, position.alphazero_index(move)) for move in position.legal)
        return 64 * POLICY_PLANES, logits


def _squares(bitboards: Array) -> Array:
    """Return the bits of each, along a new last axis."""
    return (bitboards[..., None] >> np.arange(64, dtype=np.uint64) & np.uint64(1)).astype(np.int8)
