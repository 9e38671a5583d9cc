"""Go boards as diagrams. One unit is the distance between two lines."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from goleague.analysis.diagram import INK, Diagram, background, heat_map, text_at
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.game_record import Array, GameRecord
from goleague.selfplay.games.go.records.boards import boards_of
from goleague.selfplay.games.go.rules.coords import star_points, to_vertex

_WOOD, _GRID = "#E8C88C", "#6B5630"


def empty_board(size: int, reach: int, has_coordinates: bool) -> Diagram:
    """Draw the `reach` lines nearest to the top left corner."""
    start = -1.3 if has_coordinates else -0.6
    stop, width = reach - (1 if reach == size else 0.5), reach - 0.4 - start
    grid = "".join(f"M0 {line}H{stop}M{line} 0V{stop}" for line in range(reach))
    shapes = [
        background(start, width, _WOOD),
        f'<path d="{grid}" stroke="{_GRID}" stroke-width=".04" stroke-linecap="square"/>',
    ]
    for row, column in star_points(9 if size > 13 else 5, size):
        if max(row, column) < reach:
            shapes.append(f'<circle cx="{column}" cy="{row}" r=".1" fill="{_GRID}"/>')
    for line in range(reach * has_coordinates):
        shapes.append(text_at(line, -0.9, to_vertex(line, size)[0], _GRID, 0.4))
        shapes.append(text_at(-0.9, line, size - line, _GRID, 0.4))
    return Diagram(start, width, shapes)


def position_diagram(
    record: GameRecord, labels: Mapping[int, str], heat: Mapping[int, float]
) -> Diagram:
    """Draw the stones that stand after the record's moves."""
    size, stones = record.size, _stones_on(boards_of(record)[-1])
    board = empty_board(size, size, has_coordinates=True)
    points = {move: share for move, share in heat.items() if move < size * size}
    shapes = [*board.shapes, *heat_map(points, size, _WOOD, 0.42), *_stones(stones, labels, size)]
    clicks = {divmod(move, size): move for move in range(size * size) if move not in stones}
    return replace(board, shapes=shapes, clicks=clicks)


def game_diagrams(record: GameRecord) -> Iterator[Diagram]:
    """Draw every position of a game, with a ring on the latest stone."""
    size, board = record.size, empty_board(record.size, record.size, has_coordinates=True)
    for points, last in zip(boards_of(record), [None, *record.moves.tolist()], strict=True):
        stones = _stones_on(points)
        shapes = [*board.shapes, *(_stone(move, colour, size) for move, colour in stones.items())]
        if last is not None and last in stones:
            (row, column), ink = divmod(last, size), _ink_on(stones[last])
            ring = f'r=".24" fill="none" stroke="{ink}" stroke-width=".08"'
            shapes.append(f'<circle cx="{column}" cy="{row}" {ring}/>')
        yield replace(board, shapes=shapes)


def numbered_diagram(
    board: Diagram, start: GameRecord, moves: Sequence[int], colours: Sequence[int]
) -> Diagram:
    """Draw a line as books do: captured stones stay, and a point shows the first stone on it."""
    size, first = start.size, {move: moves.index(move) for move in moves}
    stones = _stones_on(boards_of(start)[-1]) | {m: colours[turn] for m, turn in first.items()}
    labels = {move: str(turn + 1) for move, turn in first.items()}
    caption = ", ".join(
        f"{turn + 1} is a pass" if move == size * size else f"{turn + 1} at {first[move] + 1}"
        for turn, move in enumerate(moves)
        if move == size * size or first[move] < turn
    )
    return replace(board, shapes=[*board.shapes, *_stones(stones, labels, size)], caption=caption)


def _stones_on(points: Array) -> dict[int, int]:
    """Return the colour of each stone, by its move."""
    moves = np.flatnonzero(points)
    return dict(zip(moves.tolist(), points[moves].tolist(), strict=True))


def _stones(stones: Mapping[int, int], labels: Mapping[int, str], size: int) -> Iterator[str]:
    for move, colour in stones.items():
        if move < size * size:
            yield _stone(move, colour, size)
            if move in labels:
                yield text_at(move % size, move // size, labels[move], _ink_on(colour), 0.54)


@cache
def _stone(move: int, colour: int, size: int) -> str:
    (row, column), fill = divmod(move, size), INK if colour == BLACK else "#fff"
    paint = f'fill="{fill}" stroke="{INK}" stroke-width=".04"'
    return f'<circle cx="{column}" cy="{row}" r=".47" {paint}/>'


def _ink_on(colour: int) -> str:
    return "#fff" if colour == BLACK else INK
