"""Which file each player's rook takes, and which castles the player builds.

Squares are named as sente sees them, so gote's are turned half round.
"""

import numpy as np

from goleague.analysis.shogi.boards import BOARDS
from goleague.analysis.shogi.names import classes
from goleague.analysis.strategies import Strategy, StrategyGroup
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.jit import Array, Record, helper, inline, kernel
from goleague.selfplay.core.packed_games import PackedGames
from goleague.selfplay.games.shogi.rules.board import join_piece, make_move, split_move
from goleague.selfplay.games.shogi.rules.notation import KIND_NAMES, ROOK, SQUARE_NAMES, SQUARES

_ROOK_PLIES, _CASTLE_PLIES = 20, 60
_HOME = SQUARE_NAMES.index("2h")
_NOWHERE = -1
_ROOK_RULE = (
    f"A rook is ranging if its first sideways move from 2h comes in a game's first {_ROOK_PLIES} "
    "moves and goes to one of the files 5 to 8. Any other is static."
)
_FILE_RULE = "A ranging rook is named after the file of that move."
_CASTLE_RULE = (
    f"A castle counts if it is complete at any time in a game's first {_CASTLE_PLIES} moves, so a "
    "player may have several. Squares are as Black sees them, and the classes are model-labelled."
)


def strategy_groups(games: PackedGames) -> list[StrategyGroup]:
    """The games must begin from the usual position."""
    files = [it for it in classes()["rook_classes"] if it["rook_to"]]
    castles = [Strategy(it["name"], it["pieces"]) for it in classes()["castles"]]
    rooks = np.full((len(games.lengths), 2), _NOWHERE)
    is_built = np.zeros((len(games.lengths), 2, len(castles)), np.bool_)
    boards, moves = BOARDS.first_boards(games, None), games.moves.copy()
    _classify(boards, moves, games.starts, _patterns(castles), rooks, is_built)
    on_file = rooks[..., None] == [SQUARE_NAMES.index(it["rook_to"]) for it in files]
    ranges = on_file.any(axis=2)
    kinds = [Strategy("static rook", ""), Strategy("ranging rook", "")]
    by_file = [Strategy(it["name"], f"R-{it['rook_to']}") for it in files]
    return [
        StrategyGroup(
            "rook", "Static or ranging rook", _ROOK_RULE, kinds, np.dstack([~ranges, ranges])
        ),
        StrategyGroup("ranging rook", "Ranging rooks", _FILE_RULE, by_file, on_file),
        StrategyGroup("castle", "Castles", _CASTLE_RULE, castles, is_built),
    ]


def _patterns(castles: list[Strategy]) -> Array:
    """Return [castles, pieces, kind and square]. A small castle has some of its pieces twice."""
    pieces = [
        [(KIND_NAMES.index(it[:-2]), SQUARE_NAMES.index(it[-2:])) for it in castle.pattern.split()]
        for castle in castles
    ]
    return np.array([np.resize(own, (max(map(len, pieces)), 2)) for own in pieces])


@kernel
def _classify(
    boards: Array, moves: Array, firsts: Array, patterns: Array, rooks: Array, is_built: Array
) -> None:
    """`rooks` gets the target of each rook's first sideways move from its home."""
    for game, board in enumerate(boards):
        for ply in range(min(firsts[game + 1] - firsts[game], _CASTLE_PLIES)):
            move, us = moves[firsts[game] + ply], board.to_play
            if ply < _ROOK_PLIES and rooks[game, us - BLACK] == _NOWHERE:
                rooks[game, us - BLACK] = _sideways_target(board, move)
            make_move(board, move)
            for castle in range(len(patterns)):
                is_built[game, us - BLACK, castle] |= _has_castle(board, us, patterns[castle])


@helper
def _sideways_target(board: Record, move: int) -> int:
    (origin, target, _), us = split_move(int(np.int64(move))), board.to_play
    leaves_home = _turned(origin, us) == _HOME and board.squares[origin] == join_piece(us, ROOK)
    return _turned(target, us) if leaves_home and origin // 9 == target // 9 else _NOWHERE


@helper
def _has_castle(board: Record, colour: int, pieces: Array) -> bool:
    for index in range(len(pieces)):
        if board.squares[_turned(pieces[index, 1], colour)] != join_piece(colour, pieces[index, 0]):
            return False
    return True


@inline
def _turned(square: int, colour: int) -> int:
    return square if colour == BLACK else SQUARES - 1 - square
