"""The positions of a chess record, which may begin from a FEN or go on after an unclaimed draw."""

from goleague.analysis.replay import Replay
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import Array
from goleague.selfplay.games.chess.rules.fen import format_fen
from goleague.selfplay.games.chess.rules.notation import (
    CHECKMATE,
    MAX_MOVES,
    NO_MATERIAL,
    STALEMATE,
    START_FEN,
    UNFINISHED,
)
from goleague.selfplay.games.chess.rules.position import KEYS
from goleague.selfplay.games.chess.rules.state import current_board, positions_along

_FINAL_WINS = {CHECKMATE: 0.0, STALEMATE: 0.5, NO_MATERIAL: 0.5}
_LATEST_PLY = MAX_MOVES - KEYS


class ChessReplay(Replay):
    """A draw that could be claimed ends the game only if the record ends in a draw there."""

    def describe(self, index: int) -> str:
        """Return the FEN."""
        return format_fen(current_board(self.positions[index]))

    def _play(self, source: str) -> Array:
        try:
            positions = positions_along(self.record.start or START_FEN, self.record.moves)
        except ValueError as error:
            raise LeagueError(f"{source}: {error}. Correct it there.") from error
        ending = int(positions[-1]["ending"])
        is_claimed = ending != UNFINISHED and self.record.winner == "draw"
        self.final_win = _FINAL_WINS.get(ending, 0.5 if is_claimed else None)
        positions["ending"][: None if self.final_win is None else -1] = UNFINISHED
        if len(self.record.moves) > MAX_MOVES:  # The search would draw every line at our move cap.
            late = positions["move_count"][_LATEST_PLY:]
            late[:] = _LATEST_PLY - KEYS + late % KEYS  # Its rings stay where they are.
        return positions
