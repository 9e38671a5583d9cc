"""The positions of a chess record, which may begin from a FEN or go on after an unclaimed draw."""

from goleague.analysis.piece_games.replay import PieceGameReplay
from goleague.selfplay.core.jit import Array, Record
from goleague.selfplay.games.chess.rules.fen import format_fen
from goleague.selfplay.games.chess.rules.notation import (
    CHECKMATE,
    NO_MATERIAL,
    STALEMATE,
    START_FEN,
    UNFINISHED,
)
from goleague.selfplay.games.chess.rules.state import current_board, positions_along

_FINAL_WINS = {CHECKMATE: 0.0, STALEMATE: 0.5, NO_MATERIAL: 0.5}


class ChessReplay(PieceGameReplay):
    """A draw that could be claimed ends the game only if the record ends in a draw there."""

    def _format(self, position: Record) -> str:
        return format_fen(current_board(position))

    def _along(self, start: str | None, moves: Array) -> Array:
        return positions_along(start or START_FEN, moves)

    def _final_win(self, last: Record) -> float | None:
        is_claimed = last["ending"] != UNFINISHED and self.record.winner == "draw"
        return _FINAL_WINS.get(int(last["ending"]), 0.5 if is_claimed else None)
