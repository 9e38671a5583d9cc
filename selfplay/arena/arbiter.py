"""Keeps the clocks of one game, and ends it on time or by adjudication.

The kernels play several moves at a time. So the arbiter follows behind, and a game is cut back to
the move at which it ended. The result is then the same however far the kernels ran ahead.
"""

import math

import numpy as np

from goleague.selfplay.arena.requests import GameRequest
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array, Record
from goleague.selfplay.core.scores import pawns_of
from goleague.selfplay.core.termination import ADJUDICATION, MOVE_CAP, TIME, Termination, win_for
from goleague.selfplay.players.specs import EnginePlayer, time_control_of


class Arbiter:
    """Its lists are by side: 0 is Black, 1 is White."""

    def __init__(self, game: Game, request: GameRequest) -> None:
        self._request, self._rules = request, request.adjudication
        self._state, self._pawn_scale = game.state_at(request.start), game.pawn_scale
        self._state.replay(np.array(request.opening))
        self.plies = len(request.opening)
        """How many it has followed. Once it has ended the game, this is the game's length."""
        controls = map(time_control_of, request.players)
        self.clocks = [it.start(game.adds_increment_first) if it else None for it in controls]
        self._margins = [
            request.time_margin + (it.lateness if isinstance(it, EnginePlayer) else 0)
            for it in request.players
        ]
        self._level_plies = 0
        self._moves_behind, self._moves_ahead = [0, 0], [0, 0]

    @staticmethod
    def is_needed(request: GameRequest) -> bool:
        return bool(request.adjudication) or any(map(time_control_of, request.players))

    def follow(self, moves: Array, notes: Array) -> Termination | None:
        """Go through the moves that are new, and return the result if one of them ends the game."""
        for ply in range(self.plies, len(moves)):
            side, note = self._state.to_play - BLACK, notes[ply]
            if clock := self.clocks[side]:
                if (seconds := float(note["seconds"])) > clock.allowed + self._margins[side]:
                    return self.out_of_time()
                self.clocks[side] = clock.after(seconds)
            self._state.play(moves[ply])
            self.plies += 1
            if self._rules and not self._state.is_over and (result := self._adjudicate(side, note)):
                return result
        return None

    def out_of_time(self) -> Termination:
        """Return the result if the clock of the side to move runs out."""
        opponent = 1 - (self._state.to_play - BLACK)
        can_win = self._state.can_win(BLACK + opponent)
        return Termination(win_for(opponent) if can_win else "draw", TIME)

    def _adjudicate(self, side: int, note: Record) -> Termination | None:
        score = self._centipawns(side, note)
        if (loser := self._loser(side, score)) is not None:
            return Termination(win_for(1 - loser), ADJUDICATION)
        if self._is_drawn(score):
            return Termination("draw", ADJUDICATION)
        if self.plies >= (self._request.max_plies or math.inf):
            return Termination("draw", MOVE_CAP)
        return None

    def _centipawns(self, side: int, note: Record) -> float:
        """A player that gives no score has NaN, which meets no rule."""
        if note["mate"]:
            return math.copysign(math.inf, note["mate"])
        if isinstance(self._request.players[side], EnginePlayer):
            return float(np.rint(100 * note["lead"]))
        return float(np.rint(100 * pawns_of(float(note["win"]), self._pawn_scale)))

    def _loser(self, side: int, score: float) -> int | None:
        if not (rule := self._rules.resign):
            return None
        behind, ahead = self._moves_behind, self._moves_ahead
        behind[side] = behind[side] + 1 if score <= -rule.score and score < 0 else 0
        ahead[side] = ahead[side] + 1 if score >= rule.score and score > 0 else 0
        is_agreed = not rule.twosided or ahead[1 - side] >= rule.movecount
        return side if behind[side] >= rule.movecount and is_agreed else None

    def _is_drawn(self, score: float) -> bool:
        if not (rule := self._rules.draw):
            return False
        before = self._level_plies if self._state.quiet_plies else 0
        self._level_plies = before + 1 if abs(score) <= rule.score else 0
        return self._level_plies >= 2 * rule.movecount and self._state.move_number > rule.movenumber
