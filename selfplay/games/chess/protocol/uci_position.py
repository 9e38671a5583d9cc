"""The game that a GUI has set up, which may go on where one of ours would have ended."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from goleague.selfplay.games.chess.rules.notation import START_FEN, UNFINISHED, format_uci
from goleague.selfplay.games.chess.rules.state import ChessState
from goleague.selfplay.players.uci.position_command import PositionNotation, follow_position

_FEN = PositionNotation("fen", START_FEN, ChessState, lambda state: state.fen, ChessState.read_move)


def read_position(words: Sequence[str]) -> ChessState:
    """Read what follows `position`. Raises ValueError, with the reason, if it is no position.

    A game with a legal move is never over, since claiming a draw is the GUI's business.
    """
    state = follow_position(words, _FEN)
    if len(state.legal_moves()):
        state.position["ending"] = UNFINISHED
    return state


def format_line(state: ChessState, line: Sequence[int], is_chess960: bool) -> list[str]:
    if not is_chess960:
        return list(map(format_uci, line))
    state, words = copy(state), []
    state.position = np.array([state.position])[0]
    for move in line:
        words.append(format_uci(state.onto_rook(move)))
        state.play(move)
    return words
