"""Plays through many games of chess at once, for their positions or for what each move does.

The moves must be legal, as those in a league are.
"""

import numpy as np

from goleague.analysis.named_positions import Starts
from goleague.selfplay.core.jit import Array, Record, helper, kernel
from goleague.selfplay.core.packed_games import PackedGames
from goleague.selfplay.games.chess.rules.bitboards import count
from goleague.selfplay.games.chess.rules.board import (
    castling_rook,
    checkers,
    make_move,
    material_lead,
    piece_on,
    split_move,
)
from goleague.selfplay.games.chess.rules.fen import parse_fen
from goleague.selfplay.games.chess.rules.moves import has_legal_move
from goleague.selfplay.games.chess.rules.notation import KING, START_FEN
from goleague.selfplay.games.chess.rules.position import board_key

EVENT = np.dtype(
    [
        ("lead", "i1"),  # The mover's lead in material after the move, in pawns.
        ("promotion", "i1"),  # The new piece, or 0.
        ("captures", "?"),
        ("castles", "?"),
        ("checks", "?"),
        ("mates", "?"),
    ]
)


def position_keys(games: PackedGames, starts: Starts, moves: int) -> Array:
    """Return [games, moves + 1]. Positions are equal as for the rule on repetition."""
    keys = np.zeros((len(games.lengths), moves + 1), np.uint64)
    _write_keys(_first_boards(games, starts), games.moves.copy(), games.starts, keys)
    return keys


def move_events(games: PackedGames, starts: Starts) -> Array:
    """Return an EVENT for each move."""
    events = np.zeros(len(games.moves), EVENT)
    _write_events(_first_boards(games, starts), games.moves.copy(), games.starts, events)
    return events


def _first_boards(games: PackedGames, starts: Starts) -> Array:
    starts = starts or [None] * len(games.lengths)
    rows = {start: row for row, start in enumerate(dict.fromkeys([None, *starts]))}
    boards: Array = np.array([parse_fen(start or START_FEN) for start in rows])
    return boards[[rows[start] for start in starts]]


@kernel
def _write_keys(boards: Array, moves: Array, firsts: Array, keys: Array) -> None:
    for game, board in enumerate(boards):
        keys[game, 0] = board_key(board)
        for ply in range(min(firsts[game + 1] - firsts[game], keys.shape[1] - 1)):
            make_move(board, moves[firsts[game] + ply])
            keys[game, ply + 1] = board_key(board)


@kernel
def _write_events(boards: Array, moves: Array, firsts: Array, events: Array) -> None:
    for game, board in enumerate(boards):
        for index in range(firsts[game], firsts[game + 1]):
            _play_and_describe(board, int(np.int64(moves[index])), events[index])


@helper
def _play_and_describe(board: Record, move: int, event: Record) -> None:
    origin, target, event.promotion = split_move(move)
    event.castles = piece_on(board, origin) == KING and castling_rook(board, origin, target) >= 0
    pieces = count(board.sides[0])
    make_move(board, move)
    event.lead, event.captures = -material_lead(board), count(board.sides[0]) < pieces
    event.checks = bool(checkers(board, board.to_play))
    event.mates = event.checks and not has_legal_move(board)
