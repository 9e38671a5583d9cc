"""The kernels that move many games at once. `rows` are indices into `buffers.slots`.

One round for a network is `gather`, its encoder, its forward pass, and `deliver`.
"""

from goleague.selfplay.core.jit import Array, Record, helper
from goleague.selfplay.search.buffers import BUSY, ROLLOUT, SearchBuffers, search_kernel, tree_of
from goleague.selfplay.search.expand import expand_by_rollout, symmetry_for
from goleague.selfplay.search.root import play_unsearched
from goleague.selfplay.search.simulation import begin_game, receive, simulate

_SLICE = 128  # Simulations that one slot may run in one call without needing a network.


@search_kernel
def start_game(buffers: SearchBuffers, row: int) -> None:
    """Start the game whose seed, sides and position have been filled in."""
    begin_game(buffers, row)


@search_kernel
def gather(buffers: SearchBuffers, rows: Array, leaves: Array, symmetry: Array) -> int:
    """Take each slot to the next leaf that needs its network, playing moves as searches end.

    Returns how many got there. Those come first in `rows`, `leaves` and `symmetry`, and are BUSY.
    """
    count = 0
    for index in range(len(rows)):
        row = rows[index]
        if _reach_leaf(buffers, row, leaves[count]):
            rows[index], rows[count] = rows[count], row
            symmetry[count] = symmetry_for(buffers, buffers.slots[row], leaves[count])
            buffers.slots[row].waits_for = BUSY
            count += 1
    return count


@search_kernel
def deliver(
    buffers: SearchBuffers,
    rows: Array,
    leaves: Array,
    symmetry: Array,
    policy: Array,
    value: Array,
    lead: Array,
    draw: Array,
) -> None:
    """Give the gathered leaves the network's answers, and back them up."""
    for index, row in enumerate(rows):
        answer = policy[index], value[index], lead[index], draw[index]
        receive(buffers, row, leaves[index], symmetry[index], *answer)


@search_kernel
def add_seconds(buffers: SearchBuffers, rows: Array, seconds: float, cpu_seconds: float) -> None:
    """Share some time among the players that have just searched."""
    for row in rows:
        player = buffers.slots[row].sides[buffers.slots[row].active_side]
        player.move_seconds += seconds / len(rows)
        player.game_seconds += seconds / len(rows)
        player.cpu_seconds += cpu_seconds / len(rows)


@search_kernel
def play_move(buffers: SearchBuffers, row: int, move: int) -> None:
    """Play a legal move that was chosen outside the kernels."""
    play_unsearched(buffers, row, move)


@helper
def _reach_leaf(buffers: SearchBuffers, row: int, leaf: Record) -> bool:
    """Work until a network is needed, another evaluator's turn comes, or the slice is used up."""
    slot = buffers.slots[row]
    evaluator = slot.waits_for
    for _ in range(_SLICE):
        if slot.waits_for != evaluator:
            break
        if simulate(buffers, row, leaf):
            if evaluator != ROLLOUT:
                return True
            expand_by_rollout(
                buffers, tree_of(buffers, row, slot.active_side), slot.leaf, leaf, slot
            )
    return False
