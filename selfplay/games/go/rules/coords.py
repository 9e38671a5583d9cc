"""Coordinates and symmetries.

A *move* is `row * size + column`, with row 0 at the top. On 9×9:

    ==========  ========  ============  ====
    notation    top left  bottom right  pass
    ==========  ========  ============  ====
    move        0         80            81
    GTP vertex  A9        J1            pass
    SGF point   aa        ii            empty
    sgfmill     (8, 0)    (0, 8)        None
    ==========  ========  ============  ====

Inside the board kernels a *point* is an index into a padded array; see `board.py`.
"""

import hashlib
import re
from functools import cache

import numpy as np
from numpy.typing import NDArray

_COLUMNS = "ABCDEFGHJKLMNOPQRST"


def to_vertex(move: int, size: int) -> str:
    row, column = divmod(move, size)
    return "pass" if row == size else f"{_COLUMNS[column]}{size - row}"


def from_vertex(vertex: str, size: int) -> int:
    """Read `pass` or a point, in upper or lower case. Raises ValueError for anything else."""
    if vertex.lower() == "pass":
        return size * size
    match = re.fullmatch(f"([{_COLUMNS[:size]}])([0-9]{{1,2}})", vertex.upper())
    if not match or not 1 <= int(match[2]) <= size:
        raise ValueError(f"{vertex[:40]!r} is not a point of a {size}×{size} board")
    return (size - int(match[2])) * size + _COLUMNS.index(match[1])


def to_sgf_point(move: int, size: int) -> str:
    row, column = divmod(move, size)
    return "" if row == size else chr(ord("a") + column) + chr(ord("a") + row)


def to_sgfmill(move: int, size: int) -> tuple[int, int] | None:
    row, column = divmod(move, size)
    return None if row == size else (size - 1 - row, column)


def from_sgfmill(point: tuple[int, int] | None, size: int) -> int:
    return size * size if point is None else (size - 1 - point[0]) * size + point[1]


def most_star_points(size: int) -> int:
    """Return the largest fixed handicap that GTP defines on a board, or 0."""
    return 0 if size < 7 else 9 if size % 2 and size > 7 else 4


def star_points(stones: int, size: int) -> list[tuple[int, int]]:
    """Return the rows and columns of GTP's fixed handicap, or nothing if GTP defines none."""
    near = 3 if size >= 13 else 2
    far, middle = size - 1 - near, size // 2
    if stones > most_star_points(size):
        return []
    points = [(far, near), (near, far), (near, near), (far, far)]
    points += [(middle, near), (middle, far), (far, middle), (near, middle)]
    return [*points[: stones - 1], (middle, middle)] if stones in (5, 7, 9) else points[:stones]


@cache
def symmetries(size: int) -> NDArray[np.uint16]:
    """Return [8, moves]: where each symmetry takes each move. A pass stays a pass.

    They are numbered as in KataGo: bit 1 flips top and bottom, bit 2 flips left and right, and
    after those bit 4 transposes.
    """
    table = np.full((8, size * size + 1), size * size, np.uint16)
    for symmetry in range(8):
        row, column = np.divmod(np.arange(size * size), size)
        row = size - 1 - row if symmetry & 1 else row
        column = size - 1 - column if symmetry & 2 else column
        table[symmetry, :-1] = column * size + row if symmetry & 4 else row * size + column
    return table


def fingerprint(moves: NDArray[np.uint16], size: int) -> int:
    """Return a 64-bit hash that a game shares only with its rotations and reflections."""
    images = symmetries(size).take(moves, axis=1).astype("<u2")
    canonical = min(map(np.ndarray.tobytes, images))
    return int.from_bytes(hashlib.blake2b(canonical, digest_size=8).digest(), signed=True)
