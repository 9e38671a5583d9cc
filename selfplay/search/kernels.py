"""The kernels that move many games at once. `rows` are indices into the hall's tables.

One round for a network is `gather`, its encoder, its forward pass, and `deliver`.
"""

from goleague.selfplay.core.jit import Array, Record, helper, kernel
from goleague.selfplay.games.go.rules.position import is_legal
from goleague.selfplay.search.buffers import BUSY, ROLLOUT, SearchBuffers, tree_of
from goleague.selfplay.search.expand import expand_by_rollout, symmetry_for
from goleague.selfplay.search.root import play_unsearched
from goleague.selfplay.search.simulation import begin_game, receive, simulate

_SLICE = 128  # Simulations that one table may run in one call without needing a network.


@kernel
def start_game(hall: SearchBuffers, row: int) -> None:
    """Start the game whose seed, seats and position have been filled in."""
    begin_game(hall, row)


@kernel
def gather(hall: SearchBuffers, rows: Array, leaves: Array, symmetry: Array) -> int:
    """Take each table to the next leaf that needs its network, playing moves as searches end.

    Returns how many got there. Those come first in `rows`, `leaves` and `symmetry`, and are BUSY.
    """
    count = 0
    for index in range(len(rows)):
        row = rows[index]
        if _reach_leaf(hall, row, leaves[count]):
            rows[index], rows[count] = rows[count], row
            symmetry[count] = symmetry_for(hall.tables[row], leaves[count])
            hall.tables[row].waits_for = BUSY
            count += 1
    return count


@kernel
def deliver(
    hall: SearchBuffers,
    rows: Array,
    leaves: Array,
    symmetry: Array,
    policy: Array,
    value: Array,
    lead: Array,
) -> None:
    """Give the gathered leaves the network's answers, and back them up."""
    for index, row in enumerate(rows):
        receive(hall, row, leaves[index], symmetry[index], policy[index], value[index], lead[index])


@kernel
def charge(hall: SearchBuffers, rows: Array, seconds: float) -> None:
    """Share some time among the seats that were just served."""
    for row in rows:
        seat = hall.tables[row].seats[hall.tables[row].searcher]
        seat.move_seconds += seconds / len(rows)
        seat.game_seconds += seconds / len(rows)


@kernel
def play_engine_move(hall: SearchBuffers, row: int, move: int) -> bool:
    """Returns whether the move was legal."""
    legal = is_legal(hall.tables[row].position, move)
    if legal:
        play_unsearched(hall, row, move)
    return legal


@helper
def _reach_leaf(hall: SearchBuffers, row: int, leaf: Record) -> bool:
    """Work until a network is needed, another evaluator's turn comes, or the slice is used up."""
    table = hall.tables[row]
    evaluator = table.waits_for
    for _ in range(_SLICE):
        if table.waits_for != evaluator:
            break
        if simulate(hall, row, leaf):
            if evaluator != ROLLOUT:
                return True
            expand_by_rollout(hall, tree_of(hall, row, table.searcher), table.leaf, leaf, table)
    return False
