"""Search given positions without playing a move in them."""

from collections.abc import Iterator
from typing import NoReturn

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array, Record
from goleague.selfplay.search import kernels, pv
from goleague.selfplay.search.allocation import allocate_buffers, new_side
from goleague.selfplay.search.batcher import Batcher, LeafEvaluator
from goleague.selfplay.search.buffers import FIRST_NETWORK, ROLLOUT
from goleague.selfplay.search.params import SearchParams


def search_positions(
    game: Game, positions: Array, evaluator: LeafEvaluator | None, search: SearchParams, batch: int
) -> Iterator[tuple[Array, Record]]:
    """Yield the nodes and the root of each position's tree, which last until the next is asked for.

    It searches a `batch` of positions at a time, with random rollouts if there is no `evaluator`.
    Raises PlayerError if the evaluator fails.
    """
    assert search.visits
    buffers = allocate_buffers(game, batch, search.visits)
    player = new_side(game, buffers, FIRST_NETWORK if evaluator else ROLLOUT, search)
    player["only_searches"] = True
    evaluators = {FIRST_NETWORK: evaluator} if evaluator else {}
    batcher = Batcher(game, buffers, evaluators.__getitem__, _fail, batch)
    for first in range(0, len(positions), batch):
        part = positions[first : first + batch]
        for row, position in enumerate(part):
            slot = buffers.slots[row]
            slot["position"], slot["sides"], slot["seed"] = position, player, first + row
            kernels.start_game(buffers, row)
        while batcher.step():
            pass
        for row in range(len(part)):
            yield pv.root_of(buffers, row, buffers.slots[row]["active_side"])


def _fail(row: int, cause: str) -> NoReturn:
    raise PlayerError(cause)
