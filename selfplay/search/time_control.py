"""How a player with a clock spends its time. `player` is a SIDE record."""

from goleague.selfplay.core.clock import BYOYOMI_SHARE, MOVES_TO_PLAN_FOR
from goleague.selfplay.core.jit import Record, inline


@inline
def seconds_for_move(player: Record, legal_moves: int) -> float:
    """Return at most half of the clock, and most of any byoyomi. A forced move gets no time."""
    if not (player.clock or player.byoyomi):
        return float(player.seconds)
    moves = MOVES_TO_PLAN_FOR
    if player.clock_moves:
        moves = min(moves, player.clock_moves - player.turns % player.clock_moves)
    share = min(player.time_left / moves + player.increment, player.time_left / 2)
    share += BYOYOMI_SHARE * player.byoyomi
    return float(min(share, player.seconds)) if legal_moves > 1 else 0.0


@inline
def press_clock(player: Record) -> None:
    """Count a move that has been made, and charge its time."""
    player.turns += 1
    player.time_left += player.increment - player.move_seconds
    if player.byoyomi:
        player.time_left = max(0.0, player.time_left)
    if player.clock_moves and player.turns % player.clock_moves == 0:
        player.time_left += player.clock
    player.move_seconds = 0.0
