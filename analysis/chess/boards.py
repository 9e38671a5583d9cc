"""The kernels that play through many games of chess at once."""

import numpy as np

from goleague.analysis.piece_games.boards import EVENT_FIELDS, BoardKernels
from goleague.selfplay.core.jit import Array, Record, helper, kernel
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

_EVENT = np.dtype([*EVENT_FIELDS, ("promotion", "i1"), ("castles", "?")])
"""`lead` is in pawns, and `promotion` is the new piece or 0."""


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


BOARDS = BoardKernels(parse_fen, START_FEN, _EVENT, _write_keys, _write_events)
