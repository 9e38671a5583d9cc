"""The orders of moves that other networks have, beside the game's own in `rules/policy.py`.

Lc0 has 1,858 moves, seen from the mover's side as ours are. The first 1,792 are all steps of a
queen or a knight, by origin and then by target. The rest are promotions, by origin, by target, and
then to a queen, a rook and a bishop. Its convolutional head has our planes, but for promotions to
a rook, a bishop and a queen. In both, a plain step promotes to a knight, and the king castles
onto its rook.
"""

from collections.abc import Callable
from functools import cache
from itertools import product

import numpy as np

from goleague.selfplay.core.colours import WHITE
from goleague.selfplay.core.encoder import MoveException, MoveTable
from goleague.selfplay.core.policy_layout import table_by_square
from goleague.selfplay.games.chess.rules.notation import (
    BISHOP,
    KING,
    KNIGHT,
    PAWN,
    POLICY_PLANES,
    QUEEN,
    ROOK,
    join_move,
    parse_uci,
    split_move,
)
from goleague.selfplay.games.chess.rules.policy import move_index, policy_targets

LC0_MOVES, LC0_PLANES = 1858, 80
_STEP_PLANES = 64
_CASTLINGS = {"e1g1": "e1h1", "e1c1": "e1a1"}


def table_for_shape(shape: tuple[int, ...]) -> MoveTable | None:
    """Return the table of a policy of this shape.

    The network's first six planes must be the mover's pieces, as in `planes.mark_pieces`.
    """
    if shape == (LC0_MOVES,):
        return lc0_table()
    if shape in ((LC0_PLANES, 8, 8), (LC0_PLANES * 64,)):
        return lc0_convolution_table()
    return table_by_square(shape, 8, POLICY_PLANES)


@cache
def lc0_indices() -> dict[int, int]:
    """Return the index of each of Lc0's moves, as White would play it."""
    promotions = [step + piece for step in _steps_to_promote() for piece in (QUEEN, ROOK, BISHOP)]
    return {move: index for index, move in enumerate([*sorted(step_logits()), *promotions])}


@cache
def lc0_table() -> MoveTable:
    return _lc0_table(lc0_indices().__getitem__)


@cache
def lc0_convolution_table() -> MoveTable:
    ours = {ROOK: KNIGHT, BISHOP: BISHOP, QUEEN: ROOK, 0: 0}  # These have the same planes.
    return _lc0_table(lambda move: move_index(move - (move & 7) + ours[move & 7], WHITE))


def _lc0_table(source_of: Callable[[int], int]) -> MoveTable:
    sources, exceptions = np.zeros(64 * POLICY_PLANES, np.int64), []
    for step, logit in step_logits().items():
        sources[logit] = source_of(step)

    def add_exception(step: int, theirs: int, moving: int, not_on_target: int) -> None:
        origin, target, _ = split_move(step)
        places = (moving, *divmod(origin, 8)), (not_on_target, *divmod(target, 8))
        exceptions.append(MoveException(step_logits()[step], source_of(theirs), *places))

    for step in _steps_to_promote():
        for piece in (KNIGHT, BISHOP, ROOK):
            theirs = step if piece == KNIGHT else step + piece
            sources[move_index(step + piece, WHITE)] = source_of(theirs)
        add_exception(step, step + QUEEN, PAWN, PAWN)
    for two_steps, onto_rook in _CASTLINGS.items():  # In Chess960, the rook may be two steps away.
        add_exception(parse_uci(two_steps), parse_uci(onto_rook), KING, ROOK)
    return MoveTable(sources, tuple(exceptions))


@cache
def step_logits() -> dict[int, int]:
    """Return our logit for each step of a queen or a knight."""
    targets = enumerate(policy_targets()[: _STEP_PLANES * 64].tolist())
    return {join_move(at % 64, target): at for at, target in targets if target != at % 64}


def _steps_to_promote() -> list[int]:
    files = product(range(8), repeat=2)
    return [
        join_move(48 + before, 56 + after) for before, after in files if abs(after - before) < 2
    ]
