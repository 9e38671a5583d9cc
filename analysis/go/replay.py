"""The positions of a Go record, which may have set-up stones or have been played by other rules."""

from itertools import pairwise

import numpy as np

from goleague.analysis.replay import Replay
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import Array, GameRecord
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.records.boards import OccupiedPoint, boards_of
from goleague.selfplay.games.go.rules.coords import symmetries
from goleague.selfplay.games.go.rules.replay import positions_of
from goleague.selfplay.games.go.rules.state import legal_mask, unpad


class GoReplay(Replay):
    """Only a move on an occupied point stops it, and the game is never over.

    An edit between two moves clears the history that networks are shown.
    """

    game: Go

    def require_legal(self, first: int) -> None:
        for index, move in enumerate(self.record.moves[first:].tolist(), start=first):
            if not legal_mask(self.positions[index])[move]:
                raise LeagueError(self._illegal(index))

    def describe(self, index: int) -> str:
        """Return `B`, `W` or `.` for each point, row by row from the top."""
        return "".join(".BW"[stone] for stone in self.stones(index))

    def symmetries_of(self, index: int) -> Array:
        images, stones = symmetries(self.game.size), self.stones(index)
        unchanged: Array = images[(stones[images[:, :-1]] == stones).all(axis=1)]
        return unchanged

    def stones(self, index: int) -> Array:
        """Return what stands on each point of a position."""
        return unpad(self.positions[index]["board"]["stones"], self.game.size).ravel()

    def _play(self, source: str) -> Array:
        # A final pass, whose own position is dropped, tells the replay whose turn it is.
        turn = self.record.turn_at(len(self.record.moves), self.game.first_side)
        try:
            return self._positions(self.record.extended([self.game.pass_move], [turn]))[:-1]
        except ValueError as error:
            raise LeagueError(f"{source}: {error}. Correct it there.") from error
        except OccupiedPoint as error:
            raise LeagueError(
                f"{source}: move {error.move} is on an occupied point. Correct it there."
            ) from error

    def _positions(self, record: GameRecord) -> Array:
        if not record.edits:
            return positions_of(self.game, record.moves, record.colours, record.setup)
        boards, starts = boards_of(record), [0, *record.edits_by_move()]
        parts = [
            positions_of(
                self.game, record.moves[start:end], record.colours[start:end], boards[start]
            )
            for start, end in pairwise([*starts, len(record.moves)])
        ]
        return np.concatenate(
            [*(part[:-1] for part in parts), parts[-1][-1:]], dtype=parts[0].dtype
        )
