"""The positions of a shogi record, which may go on after a declaration that nobody made."""

from goleague.analysis.piece_games.replay import PieceGameReplay
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.jit import Array, Record
from goleague.selfplay.games.shogi.rules.notation import (
    CHECKMATE,
    MOVE_CAP,
    NO_MOVE,
    START_SFEN,
    UNFINISHED,
)
from goleague.selfplay.games.shogi.rules.sfen import format_sfen
from goleague.selfplay.games.shogi.rules.state import current_board, positions_along


class ShogiReplay(PieceGameReplay):
    """An ending that leaves legal moves counts unless the record has another result."""

    def _format(self, position: Record) -> str:
        return format_sfen(current_board(position))

    def _along(self, start: str | None, moves: Array) -> Array:
        return positions_along(start or START_SFEN, moves)

    def _final_win(self, last: Record) -> float | None:
        ending, win = int(last["ending"]), (1 + int(last["value"])) / 2
        if ending == UNFINISHED or (ending == MOVE_CAP and self.record.winner is None):
            return None
        black_win = win if last["to_play"] == BLACK else 1 - win
        winner = {1.0: "B", 0.5: "draw", 0.0: "W"}[black_win]
        stands = ending in (CHECKMATE, NO_MOVE) or self.record.winner in (None, winner)
        return win if stands else None
