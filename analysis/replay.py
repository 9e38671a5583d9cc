"""The positions of a recorded game, in the form that networks and the search take."""

import numpy as np

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import Array, GameRecord


class Replay:
    """Plays a record by its game's rules, from the usual start. It loads the game's kernels.

    `symmetries` is [symmetries, moves] or None, and `source` names the record in errors.
    """

    def __init__(
        self, game: Game, record: GameRecord, symmetries: Array | None, source: str
    ) -> None:
        self.game, self.record, self._symmetries = game, record, symmetries
        self.final_win: float | None = None
        """If the game is over in the last position, the score there of the side to move."""
        self.positions = self._play(source)
        """The position before each move, and the one after the last."""

    @property
    def to_play(self) -> Array:
        """BLACK or WHITE for each position."""
        colours: Array = self.positions["to_play"]
        return colours

    def require_legal(self, first: int) -> None:
        """Refuse an illegal move from that index on. Here `_play` has refused any already."""

    def describe(self, index: int) -> str:
        """Return a position as text for JSON. Here it is the moves that lead to it."""
        return " ".join(map(self.game.format_move, self.record.moves[:index].tolist()))

    def symmetries_of(self, index: int) -> Array | None:
        """Return the symmetries that leave a position as it is."""
        if self._symmetries is None:
            return None
        moves = self.record.moves[:index]
        unchanged: Array = self._symmetries[(self._symmetries[:, moves] == moves).all(axis=1)]
        return unchanged

    def _play(self, source: str) -> Array:
        state = self.game.new_state()
        positions = np.empty(len(self.record.moves) + 1, state.position.dtype)
        for index, move in enumerate(self.record.moves.tolist()):
            if state.is_over or move not in state.legal_moves():
                raise LeagueError(f"{source}: {self._illegal(index)}")
            positions[index] = state.position
            state.play(move)
        positions[-1] = state.position
        if state.is_over:
            self.final_win = (1 + state.outcome()[0]) / 2
        return positions

    def _illegal(self, index: int) -> str:
        move = self.game.format_move(int(self.record.moves[index]))
        return f"Move {index + 1}, {move}, is illegal there. Give another."
