"""The game that a GUI has set up, which may go on where one of ours would have ended."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.chess.rules.notation import START_FEN, UNFINISHED, format_uci
from goleague.selfplay.games.chess.rules.state import ChessState

_MOST_PLIES, _FORGOTTEN_PLIES = 384, 256  # What remains covers the fifty-move rule.


def read_position(words: Sequence[str]) -> ChessState:
    """Read what follows `position`. Raises ValueError, with the reason, if it is no position.

    A game with a legal move is never over, since claiming a draw is the GUI's business.
    """
    end = words.index("moves") if "moves" in words else len(words)
    match words[:end]:
        case ["startpos"]:
            fen = START_FEN
        case ["fen", *fields]:
            fen = " ".join(fields)
        case _:
            raise ValueError("it must begin with startpos or fen")
    state = ChessState(fen)
    for word in words[end + 1 :]:
        if state.position["move_count"] == _MOST_PLIES:
            moves = np.array(state.moves)
            fen = _after(fen, moves[:_FORGOTTEN_PLIES]).fen
            state = _after(fen, moves[_FORGOTTEN_PLIES:])
        state.play(state.read_move(word))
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


def _after(fen: str, moves: Array) -> ChessState:
    state = ChessState(fen)
    state.replay(moves)
    return state
