"""Read from a search tree its best moves and its principal variation."""

from goleague.selfplay.core.jit import Array, Record
from goleague.selfplay.search.buffers import SearchBuffers
from goleague.selfplay.search.proofs import plies_to_mate, preference
from goleague.selfplay.search.tree import NONE

_LONGEST_LINE = 12


def root_of(buffers: SearchBuffers, row: int, side: int) -> tuple[Array, Record]:
    """Return a tree's nodes, and the root among them."""
    nodes = buffers.nodes[row, side]
    return nodes, nodes[buffers.slots[row]["sides"][side]["tree"]["root"]]


def ranked_children(nodes: Array, node: Record) -> list[Record]:
    """Return a node's children, the most visited first unless a proof says otherwise."""
    children, at = [], node["first_child"]
    while at != NONE:
        children.append(nodes[at])
        at = nodes[at]["next_sibling"]
    return sorted(children, key=_rank)


def _rank(child: Record) -> tuple[float, int, float]:
    return -preference(int(child["proof"])), -int(child["visits"]), child["value_sum"]


def principal_variation(nodes: Array, node: Record) -> list[int]:
    line: list[int] = []
    while node["first_child"] != NONE and len(line) < _LONGEST_LINE:
        node = ranked_children(nodes, node)[0]
        line.append(int(node["move"]))
    return line


def win_and_lead(node: Record, draw_value: float = 0.0) -> tuple[float, float]:
    """Return the expected score and the lead of the side to move at a node.

    `draw_value` is what a player with contempt has counted a draw as for that side.
    """
    value, lead = (float(node[name] / node["visits"]) for name in ("value_sum", "lead_sum"))
    value -= draw_value * float(node["draw_sum"] / node["visits"])
    return min(max((1 + value) / 2, 0.0), 1.0), lead


def draw_chance(node: Record, draw_value: float = 0.0) -> float:
    """Return the chance of a draw at a node. It is near 0 if the evaluator predicts none."""
    win, _ = win_and_lead(node, draw_value)
    return min(float(node["draw_sum"] / node["visits"]), 2 * win, 2 - 2 * win)


def mate_in(node: Record, above: int = 0) -> int:
    """Return the plies to a proven mate, negative if the side to move is mated, or else 0.

    They are counted from the position so many plies `above` the node, and for its side to move.
    """
    proof = int(node["proof"])
    plies = plies_to_mate(proof) + above * ((proof > 0) - (proof < 0))
    return -plies if above % 2 else plies
