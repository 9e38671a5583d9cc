"""The kernels that play through many games of shogi at once."""

import numpy as np

from goleague.analysis.piece_games.boards import EVENT_FIELDS, BoardKernels
from goleague.selfplay.core.jit import Array, Record, helper, kernel
from goleague.selfplay.core.rng import mix
from goleague.selfplay.games.shogi.rules.board import make_move, material_lead, split_move
from goleague.selfplay.games.shogi.rules.geometry import IN_ZONE
from goleague.selfplay.games.shogi.rules.moves import has_legal_move
from goleague.selfplay.games.shogi.rules.notation import EMPTY, HAND, START_SFEN
from goleague.selfplay.games.shogi.rules.sfen import parse_sfen

_EVENT = np.dtype([*EVENT_FIELDS, ("drops", "?"), ("promotes", "?"), ("enters", "?")])
"""`lead` is in points, and a move `enters` if it takes the king into the far three ranks."""


@kernel
def _write_keys(boards: Array, moves: Array, firsts: Array, keys: Array) -> None:
    for game, board in enumerate(boards):
        keys[game, 0] = mix(board.key, board.to_play)
        for ply in range(min(firsts[game + 1] - firsts[game], keys.shape[1] - 1)):
            make_move(board, moves[firsts[game] + ply])
            keys[game, ply + 1] = mix(board.key, board.to_play)


@kernel
def _write_events(boards: Array, moves: Array, firsts: Array, events: Array) -> None:
    for game, board in enumerate(boards):
        for index in range(firsts[game], firsts[game + 1]):
            _play_and_describe(board, moves[index], events[index])


@helper
def _play_and_describe(board: Record, move: int, event: Record) -> None:
    (origin, target, promotes), us = split_move(int(np.int64(move))), board.to_play
    event.captures, event.drops = board.squares[target] != EMPTY, origin >= HAND
    event.promotes, was_in_zone = promotes != 0, IN_ZONE[us, board.kings[us]]
    make_move(board, move)
    event.enters = IN_ZONE[us, board.kings[us]] and not was_in_zone
    event.lead, event.checks = -material_lead(board), board.checks != 0
    event.mates = event.checks and not has_legal_move(board)


BOARDS = BoardKernels(parse_sfen, START_SFEN, _EVENT, _write_keys, _write_events)
