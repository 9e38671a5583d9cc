"""Sets of squares as 64-bit words, and what each piece attacks.

Everything is computed and nothing is looked up, since a GPU has little room for constant tables.
Numba turns arithmetic on a signed and an unsigned word into floats, hence all the `np.uint64`.
"""

from typing import TypeAlias

import numpy as np

from goleague.selfplay.core.colours import WHITE
from goleague.selfplay.core.jit import helper, inline

Bits: TypeAlias = np.uint64

EMPTY, ONE, FULL = np.uint64(0), np.uint64(1), np.uint64(2**64 - 1)
FIRST_RANK, A_FILE = np.uint64(0xFF), np.uint64(0x0101010101010101)
BACK_RANKS, DARK_SQUARES = np.uint64(0xFF000000000000FF), np.uint64(0xAA55AA55AA55AA55)

_NOT_A, _NOT_H = np.uint64(0xFEFEFEFEFEFEFEFE), np.uint64(0x7F7F7F7F7F7F7F7F)
_A1_TO_H8, _H1_TO_A8 = np.uint64(0x8040201008040201), np.uint64(0x0102040810204080)
_PAIRS, _FOURS = np.uint64(0x5555555555555555), np.uint64(0x3333333333333333)
_EIGHTS = np.uint64(0x0F0F0F0F0F0F0F0F)


@inline
def bit(square: int) -> Bits:
    return ONE << np.uint64(square)


@inline
def has(bits: Bits, square: int) -> bool:
    return bool(bits >> np.uint64(square) & ONE)


@inline
def count(bits: Bits) -> int:
    """Return the number of squares. The compiler knows this sum, and uses one instruction."""
    bits -= bits >> ONE & _PAIRS
    bits = (bits & _FOURS) + (bits >> np.uint64(2) & _FOURS)
    bits = bits + (bits >> np.uint64(4)) & _EIGHTS
    return int(np.int64(bits * A_FILE >> np.uint64(56)))


@inline
def lowest(bits: Bits) -> int:
    """Return the lowest square of a set that is not empty."""
    return count(~bits & bits - ONE)


@inline
def without_lowest(bits: Bits) -> Bits:
    return bits & bits - ONE


@inline
def shifted(bits: Bits, squares: int) -> Bits:
    return bits << np.uint64(squares) if squares >= 0 else bits >> np.uint64(-squares)


@inline
def span(a: int, b: int) -> Bits:
    """Return the squares whose numbers are from one to the other, both included."""
    return FULL << np.uint64(min(a, b)) & FULL >> np.uint64(63 - max(a, b))


@inline
def rank_of(square: int) -> Bits:
    return FIRST_RANK << np.uint64(square & 56)


@inline
def file_of(square: int) -> Bits:
    return A_FILE << np.uint64(square & 7)


@inline
def diagonal_of(square: int) -> Bits:
    return shifted(_A1_TO_H8, 8 * ((square >> 3) - (square & 7)))


@inline
def antidiagonal_of(square: int) -> Bits:
    return shifted(_H1_TO_A8, 8 * ((square >> 3) + (square & 7) - 7))


@helper
def line_through(a: int, b: int) -> Bits:
    """Return the whole rank, file or diagonal that two squares share, if there is one."""
    for line in (rank_of(a), file_of(a), diagonal_of(a), antidiagonal_of(a)):
        if has(line, b):
            return line
    return EMPTY


@inline
def between(a: int, b: int) -> Bits:
    return line_through(a, b) & span(a, b) & ~(bit(a) | bit(b))


@inline
def forward(bits: Bits, colour: int) -> Bits:
    return bits << np.uint64(8) if colour == WHITE else bits >> np.uint64(8)


@inline
def _beside(bits: Bits) -> Bits:
    return bits << ONE & _NOT_A | bits >> ONE & _NOT_H


@inline
def pawn_attacks(pawns: Bits, colour: int) -> Bits:
    return _beside(forward(pawns, colour))


@inline
def knight_attacks(knights: Bits) -> Bits:
    one_file = _beside(knights)
    two_files = (knights << ONE & _NOT_A) << ONE & _NOT_A | (
        knights >> ONE & _NOT_H
    ) >> ONE & _NOT_H
    far = shifted(one_file, 16) | shifted(one_file, -16)
    return far | shifted(two_files, 8) | shifted(two_files, -8)


@inline
def king_attacks(king: Bits) -> Bits:
    row = _beside(king) | king
    return (row | shifted(row, 8) | shifted(row, -8)) ^ king


@helper
def bishop_attacks(square: int, occupied: Bits) -> Bits:
    rising = _slide(square, diagonal_of(square), occupied)
    return rising | _slide(square, antidiagonal_of(square), occupied)


@helper
def rook_attacks(square: int, occupied: Bits) -> Bits:
    return _slide(square, rank_of(square), occupied) | _slide(square, file_of(square), occupied)


@inline
def _slide(square: int, line: Bits, occupied: Bits) -> Bits:
    """Return the squares of a line up to the nearest piece on each side of this square."""
    origin = bit(square)
    line ^= origin
    below, above = occupied & line & origin - ONE, occupied & line & ~(origin - ONE)
    for distance in (1, 2, 4, 8, 16, 32):
        below |= below >> np.uint64(distance)
    return line & (above ^ above - ONE) & ~(below >> ONE)
