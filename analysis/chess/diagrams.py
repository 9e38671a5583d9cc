"""Chess boards as diagrams. `bottom` is the colour whose first rank is drawn lowest."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from types import MappingProxyType

from goleague.analysis.chess.pieces import PIECES
from goleague.analysis.diagram import Diagram, Square, background, text_at
from goleague.selfplay.core.colours import WHITE
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.games.chess.rules.fen import format_fen, piece_letters
from goleague.selfplay.games.chess.rules.notation import FILES, START_FEN, split_move
from goleague.selfplay.games.chess.rules.state import ChessState, current_board, positions_along

_LIGHT, _DARK, _FRAME, _COORDINATES = "#F1E2C3", "#B98F66", "#5B4632", "#F1E2C3"
_ARROW = "#0B4F8A"
_START, _WIDTH = -0.86, 8.72
_MOST_ARROWS, _LEAST_SHARE = 6, 0.02
_SYMBOLS = PIECES | {
    "moved": '<rect x="-.5" y="-.5" width="1" height="1" fill="#E9D21C" opacity=".5"/>',
    "check": '<circle cx="0" cy="0" r=".49" fill="#E0281B" opacity=".75"/>',
}


def position_diagram(
    record: GameRecord, heat: Mapping[int, float] = MappingProxyType({}), bottom: int = WHITE
) -> Diagram:
    """Draw the position after the record's moves, with arrows for the likeliest moves of `heat`."""
    state, last = next(_states(record, first=len(record.moves)))
    board = _board(state, last, bottom)
    # Of the four promotions, the queen's comes last and so is kept.
    steps = {_ends(move, bottom): move for move in state.legal_moves().tolist()}
    return replace(board, shapes=[*board.shapes, *_arrows(heat, bottom)], steps=steps)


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
    """All that is on one square is one shape, so that the order of the squares does not matter."""
    moved = () if last is None else split_move(last)[:2]
    checked = ("K" if state.to_play == WHITE else "k") if state.is_check else None
    shapes = list(_empty_board(bottom))
    for square, letter in enumerate(piece_letters(state.board)):
        names = ["moved"] * (square in moved) + ["check"] * (letter == checked)
        row, column = _place(square, bottom)
        uses = [
            f'<use href="#{name}" x="{column}" y="{row}"/>'
            for name in names + [letter] * (letter != ".")
        ]
        shapes += [f"<g>{''.join(uses)}</g>"] if len(uses) > 1 else uses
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


def _arrows(heat: Mapping[int, float], bottom: int) -> list[str]:
    """A likelier move has a wider arrow. Its share, in per cent, stands on the arrow's head.

    Where a likelier move ends on the same square, the share stands further back.
    """
    shares = defaultdict[tuple[Square, Square], float](float)
    for move, share in heat.items():
        shares[_ends(move, bottom)] += share
    likely = (item for item in shares.items() if item[1] >= _LEAST_SHARE)
    ranked = sorted(likely, key=lambda item: -item[1])[:_MOST_ARROWS]
    arrows, labels, reached = [], [], set()
    for (origin, target), share in ranked:
        tail, tip = complex(origin[1], origin[0]), complex(target[1], target[0])
        arrows.append(_arrow(tail, tip, strength=share / ranked[0][1]))
        at = tip + (0.55 if target in reached else 0.16) * (tail - tip) / abs(tail - tip)
        reached.add(target)
        x, y = round(at.real, 2), round(at.imag, 2)
        disc = f'<circle cx="{x}" cy="{y}" r=".19" fill="{_ARROW}"/>'
        labels.append(f"<g>{disc}{text_at(x, y, f'{100 * share:.0f}', '#fff', 0.22)}</g>")
    return [*reversed(arrows), *reversed(labels)]


def _arrow(tail: complex, tip: complex, strength: float) -> str:
    """The ends are the centres of two squares, as x + iy."""
    forward, half = (tip - tail) / abs(tip - tail), 0.04 + 0.08 * math.sqrt(strength)
    tail, neck, tip = tail + 0.3 * forward, tip - 0.34 * forward, tip + 0.28 * forward
    side = [(tail, half), (neck, half), (neck, half + 0.24)]
    left, right = ([at + turn * forward * out for at, out in side] for turn in (1j, -1j))
    outline = "L".join(f"{at.real:.2f} {at.imag:.2f}" for at in (*left, tip, *reversed(right)))
    return f'<path d="M{outline}Z" fill="{_ARROW}" opacity="{0.4 + 0.45 * strength:.2f}"/>'


def _ends(move: int, bottom: int) -> tuple[Square, Square]:
    origin, target, _ = split_move(move)
    return _place(origin, bottom), _place(target, bottom)


def _place(square: int, bottom: int) -> Square:
    rank, file = divmod(square, 8)
    return (7 - rank, file) if bottom == WHITE else (rank, 7 - file)
