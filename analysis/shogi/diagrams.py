"""Shogi boards as diagrams. `bottom` is the colour whose camp is drawn lowest.

As in books, that side's pieces in hand stand to the right of the board, and the other's left of it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from types import MappingProxyType

from goleague.analysis.diagram import INK, Diagram, Place, Step, text_at
from goleague.analysis.piece_diagrams import arrows, stacked
from goleague.analysis.shogi.pieces import LETTERED_PIECES, PIECES, TURNED, wedge
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.core.jit import Record
from goleague.selfplay.games.shogi.rules import notation
from goleague.selfplay.games.shogi.rules.notation import (
    HAND,
    KIND_NAMES,
    PROMOTED,
    SQUARE_NAMES,
    START_SFEN,
    colour_of,
    join_piece,
    kind_of,
    split_move,
)
from goleague.selfplay.games.shogi.rules.sfen import format_sfen
from goleague.selfplay.games.shogi.rules.state import ShogiState, current_board, positions_along

_WOOD, _FRAME, _STAND, _GRID = "#E8C88C", "#F3E4C2", "#DDBA7A", "#6B5630"
_LEFT, _WIDTH, _TOP, _HEIGHT = -1.7, 11.7, -1.0, 9.65
_NEAR_STAND, _FAR_STAND = 9.42, -1.12
_HAND_ORDER = [KIND_NAMES.index(name) for name in "RBGSNLP"]
_SYMBOLS = PIECES | {
    "moved": '<rect x="-.49" y="-.49" width=".98" height=".98" fill="#9CC46E"/>',
    "check": '<rect x="-.49" y="-.49" width=".98" height=".98" fill="#E0281B"/>',
}


def position_diagram(
    record: GameRecord, heat: Mapping[int, float] = MappingProxyType({}), bottom: int = BLACK
) -> Diagram:
    """Draw the position after the record's moves, with arrows for the likeliest moves of `heat`."""
    board, last = next(_boards(record, first=len(record.moves)))
    diagram = _diagram(board, last, bottom)
    step_of = partial(_step, colour=int(board["to_play"]), bottom=bottom)
    moves = defaultdict[Step, list[int]](list)
    for move in ShogiState(format_sfen(board)).legal_moves().tolist():
        moves[step_of(move)].append(move)
    return replace(
        diagram,
        shapes=[*diagram.shapes, *arrows(heat, step_of, scale=1.25)],
        steps={step: both[-1] for step, both in moves.items()},
        choices={
            step: {_symbol(_piece_after(board, move), bottom): move for move in reversed(both)}
            for step, both in moves.items()
            if len(both) > 1
        },
    )


def game_diagrams(record: GameRecord, bottom: int = BLACK) -> Iterator[Diagram]:
    """Draw every position of a game."""
    return (_diagram(board, last, bottom) for board, last in _boards(record, first=0))


def _boards(record: GameRecord, first: int) -> Iterator[tuple[Record, int | None]]:
    """Yield each board from that index on, with the move that led to it."""
    positions = positions_along(record.start or START_SFEN, record.moves)
    last_moves: list[int | None] = [None, *record.moves.tolist()]
    return zip(map(current_board, positions[first:]), last_moves[first:], strict=True)


def _diagram(board: Record, last: int | None, bottom: int) -> Diagram:
    moved = () if last is None else split_move(last)[:2]
    checked = board["kings"][board["to_play"]] if board["checks"] else None
    shapes = list(_empty_board(bottom))
    for square, piece in enumerate(board["squares"][: notation.SQUARES].tolist()):
        names = ["moved"] * (square in moved) + ["check"] * int(square == checked)
        names += [_symbol(piece, bottom)] if piece else []
        shapes += stacked(names, _place(square, bottom))
    for colour in (BLACK, WHITE):
        hand = enumerate(board["hands"][colour].tolist())
        shapes += [_in_hand(colour, kind, count, bottom) for kind, count in hand if count]
    return Diagram(
        _LEFT, _WIDTH, shapes, symbols=_SYMBOLS, small_symbols=LETTERED_PIECES, rows=(_TOP, _HEIGHT)
    )


def _in_hand(colour: int, kind: int, count: int, bottom: int) -> str:
    row, column = place = _place_in_hand(colour, kind, bottom)
    (piece,) = stacked([_symbol(join_piece(colour, kind), bottom)], place)
    if count == 1:
        return piece
    x, y = round(column + 0.34, 2), round(row - 0.38, 2)
    disc = f'<circle cx="{x}" cy="{y}" r=".2" fill="{INK}"/>'
    return f"<g>{piece}{disc}{text_at(x, y, count, '#fff', 0.28)}</g>"


@cache
def _empty_board(bottom: int) -> tuple[str, ...]:
    grid = "".join(f"M-.5 {line - 0.5}H8.5M{line - 0.5} -.5V8.5" for line in range(10))
    shapes = [
        f'<rect x="{_LEFT}" y="{_TOP}" width="{_WIDTH}" height="{_HEIGHT}" rx=".15" '
        f'fill="{_FRAME}"/>',
        f'<rect x="-.5" y="-.5" width="9" height="9" fill="{_WOOD}"/>',
        f'<path d="{grid}" stroke="{_GRID}" stroke-width=".025" stroke-linecap="square"/>',
    ]
    stars = ((x, y) for x in (2.5, 5.5) for y in (2.5, 5.5))
    shapes += [f'<circle cx="{x}" cy="{y}" r=".06" fill="{_GRID}"/>' for x, y in stars]
    for square in range(0, notation.SQUARES, 10):
        (row, column), (file, rank) = _place(square, bottom), tuple(SQUARE_NAMES[square])
        shapes += [text_at(column, -0.74, file, _GRID, 0.32), text_at(8.71, row, rank, _GRID, 0.32)]
    return (*shapes, _stand(BLACK, bottom), _stand(WHITE, bottom))


def _stand(colour: int, bottom: int) -> str:
    """It is headed by a black piece for sente, or a white one for gote."""
    x, top, head, scale = (_NEAR_STAND, 0.5, 1, 0.5)
    if colour != bottom:
        x, top, head, scale = (_FAR_STAND, -0.5, 7, -0.5)
    paint = f'fill="{INK if colour == BLACK else "#fff"}" stroke="{INK}" stroke-width=".07"'
    return (
        f'<g><rect x="{x - 0.49:.2f}" y="{top}" width=".98" height="8" rx=".1" fill="{_STAND}"/>'
        f'<g transform="translate({x} {head}) scale(1)">{wedge(paint, scale)}</g></g>'
    )


def _symbol(piece: int, bottom: int) -> str:
    name, colour = KIND_NAMES[kind_of(piece)], colour_of(piece)
    return (name if colour == BLACK else name.lower()) + TURNED * (colour != bottom)


def _piece_after(board: Record, move: int) -> int:
    origin, _, promotes = split_move(move)
    return int(board["squares"][origin]) + PROMOTED * promotes


def _step(move: int, colour: int, bottom: int) -> Step:
    """A drop begins at the piece in hand."""
    origin, target, _ = split_move(move)
    if origin >= HAND:
        return _place_in_hand(colour, origin - HAND, bottom), _place(target, bottom)
    return _place(origin, bottom), _place(target, bottom)


def _place(square: int, bottom: int) -> Place:
    return divmod(square if bottom == BLACK else notation.SQUARES - 1 - square, 9)


def _place_in_hand(colour: int, kind: int, bottom: int) -> Place:
    order = _HAND_ORDER.index(kind)
    return (2 + order, _NEAR_STAND) if colour == bottom else (6 - order, _FAR_STAND)
