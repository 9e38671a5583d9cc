"""What every kind of search agrees on: the worth of a node, and how much to leave to chance."""

import math

from goleague.selfplay.core.jit import Record, inline


@inline
def score_frame(root: Record, position: Record) -> tuple[float, float]:
    """Points count most around the margin expected, so a won game is still worth playing well."""
    return 0.8 * root.lead_sum / max(root.visits, 1), 1.25 * position.board.width


@inline
def utility(node: Record, seat: Record, centre: float, scale: float) -> float:
    """What a node is worth to the player to move there."""
    excess = node.lead_sum / node.visits - centre
    return float(node.value_sum / node.visits + seat.score * excess / (scale + abs(excess)))


@inline
def temperature_at(seat: Record, position: Record) -> float:
    cooling = 0.5 ** (position.move_count / position.board.width)
    return float(seat.final_temperature + (seat.temperature - seat.final_temperature) * cooling)


@inline
def gumbel_of(chance: float) -> float:
    """From a uniform number. Added to log weights, it makes the largest a draw from them."""
    return -math.log(-math.log(chance))
