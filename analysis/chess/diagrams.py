"""Chess boards as diagrams. `bottom` is the colour whose first rank is drawn lowest."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from types import MappingProxyType

from goleague.analysis.chess.pieces import PIECES
from goleague.analysis.diagram import Diagram, Square, Step, background, text_at
from goleague.analysis.piece_diagrams import arrows, stacked
from goleague.selfplay.core.colours import WHITE
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.games.chess.rules.fen import format_fen, piece_letters
from goleague.selfplay.games.chess.rules.notation import FILES, START_FEN, split_move
from goleague.selfplay.games.chess.rules.state import ChessState, current_board, positions_along

_LIGHT, _DARK, _FRAME, _COORDINATES = "#F1E2C3", "#B98F66", "#5B4632", "#F1E2C3"
_START, _WIDTH = -0.86, 8.72
_SYMBOLS = PIECES | {
    "moved": '<rect x="-.5" y="-.5" width="1" height="1" fill="#E9D21C" opacity=".5"/>',
    "check": '<circle cx="0" cy="0" r=".49" fill="#E0281B" opacity=".75"/>',
}


def position_diagram(
    record: GameRecord, heat: Mapping[int, float] = MappingProxyType({}), bottom: int = WHITE
) -> Diagram:
    """Draw the position after the record's moves, with arrows for the likeliest moves of `heat`."""
    state, last = next(_states(record, first=len(record.moves)))
    board, step_of = _board(state, last, bottom), partial(_step, bottom=bottom)
    # Of the four promotions, the queen's comes last and so is kept.
    steps = {step_of(move): move for move in state.legal_moves().tolist()}
    return replace(board, shapes=[*board.shapes, *arrows(heat, step_of)], steps=steps)


def game_diagrams(record: GameRecord, bottom: int = WHITE) -> Iterator[Diagram]:
    """Draw every position of a game."""
    return (_board(state, last, bottom) for state, last in _states(record, first=0))


def _states(record: GameRecord, first: int) -> Iterator[tuple[ChessState, int | None]]:
    """Yield each position from that index on, with the move that led to it."""
    positions = positions_along(record.start or START_FEN, record.moves)
    last_moves: list[int | None] = [None, *record.moves.tolist()]
    for position, last in zip(positions[first:], last_moves[first:], strict=True):
        yield ChessState(format_fen(current_board(position))), last


def _board(state: ChessState, last: int | None, bottom: int) -> Diagram:
    moved = () if last is None else split_move(last)[:2]
    checked = ("K" if state.to_play == WHITE else "k") if state.is_check else None
    shapes = list(_empty_board(bottom))
    for square, letter in enumerate(piece_letters(state.board)):
        names = ["moved"] * (square in moved) + ["check"] * (letter == checked)
        shapes += stacked(names + [letter] * (letter != "."), _place(square, bottom))
    return Diagram(_START, _WIDTH, shapes, symbols=_SYMBOLS)


@cache
def _empty_board(bottom: int) -> tuple[str, ...]:
    dark = "".join(
        f"M{column - 0.5} {row - 0.5}H{column + 0.5}V{row + 0.5}H{column - 0.5}Z"
        for row in range(8)
        for column in range(1 - row % 2, 8, 2)
    )
    shapes = [
        background(_START, _WIDTH, _FRAME),
        f'<rect x="-.5" y="-.5" width="8" height="8" fill="{_LIGHT}"/>',
        f'<path d="{dark}" fill="{_DARK}"/>',
    ]
    for line, file in enumerate(FILES):
        row, column = _place(9 * line, bottom)
        shapes.append(text_at(column, 7.66, file, _COORDINATES, 0.26))
        shapes.append(text_at(-0.68, row, line + 1, _COORDINATES, 0.26))
    return tuple(shapes)


def _step(move: int, bottom: int) -> Step:
    origin, target, _ = split_move(move)
    return _place(origin, bottom), _place(target, bottom)


def _place(square: int, bottom: int) -> Square:
    rank, file = divmod(square, 8)
    return (7 - rank, file) if bottom == WHITE else (rank, 7 - file)
