"""What PUCT and Gumbel search share: the utility of a node, and the temperature."""

import math

from goleague.selfplay.core.jit import Record, inline


@inline
def score_frame(root: Record, player: Record) -> tuple[float, float]:
    """Return the margin around which points count most, and how far from it they still count.

    That margin is near the one expected, so that a won game is still worth playing well.
    """
    return 0.8 * root.lead_sum / max(root.visits, 1), player.margin_scale


@inline
def utility(node: Record, player: Record, centre: float, scale: float) -> float:
    """Return a node's mean value plus its score utility, for the side to move there."""
    if node.proof:
        return float(1 + player.score if node.proof > 0 else -1 - player.score)
    excess = node.lead_sum / node.visits - centre
    return float(node.value_sum / node.visits + player.score * excess / (scale + abs(excess)))


@inline
def temperature_at(player: Record, position: Record) -> float:
    decay = 0.5 ** (position.move_count / player.temperature_half_life)
    return float(player.final_temperature + (player.temperature - player.final_temperature) * decay)


@inline
def gumbel_of(chance: float) -> float:
    """Turn a uniform number into Gumbel noise. The largest noisy log weight is a weighted draw."""
    return -math.log(-math.log(chance))
