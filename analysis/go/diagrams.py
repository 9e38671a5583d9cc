"""Boards as SVG. One unit is one line, and the top left point is at the origin."""

import base64
from collections.abc import Iterable, Mapping, Sequence

from goleague.analysis.go.keys import parse_line
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.games.go.rules.coords import star_points, to_vertex

_WOOD, _GRID, _INK, _HEAT = "#E8C88C", "#6B5630", "#1B1B1B", "#0B4F8A"
_DARKEST = 0.1  # At least, so that a flat policy looks pale.
_SHADED, _LABELLED = 0.02, 0.15  # Of that.


def board_svg(
    size: int,
    stones: Mapping[int, int],
    labels: Mapping[int, str] | None = None,
    heat: Mapping[int, float] | None = None,
    reach: int | None = None,
    has_coordinates: bool = False,
) -> str:
    """The top left `reach` lines. All is by move; `heat` is shares, and labels are never users'."""
    reach, labels, heat = reach or size, labels or {}, heat or {}
    start, end = -1.3 if has_coordinates else -0.6, reach - 0.4
    stop, width = reach - (1 if reach == size else 0.5), end - start
    grid = "".join(f"M0 {line}H{stop}M{line} 0V{stop}" for line in range(reach))
    parts = [
        f'<rect x="{start}" y="{start}" width="{width}" height="{width}" rx=".15" fill="{_WOOD}"/>',
        f'<path d="{grid}" stroke="{_GRID}" stroke-width=".04" stroke-linecap="square"/>',
    ]
    for row, column in star_points(9 if size > 13 else 5, size):
        if max(row, column) < reach:
            parts.append(f'<circle cx="{column}" cy="{row}" r=".1" fill="{_GRID}"/>')
    for line in range(reach * has_coordinates):
        letter = to_vertex(line, size)[0]
        parts += [_text(line, -0.9, letter, _GRID, 0.4), _text(-0.9, line, size - line, _GRID, 0.4)]
    parts += _heat({move: it for move, it in heat.items() if move < size * size}, size)
    for move, colour in stones.items():
        if move < size * size:
            (row, column), is_black = divmod(move, size), colour == BLACK
            fill, ink = (_INK, "#fff") if is_black else ("#fff", _INK)
            outline = f'fill="{fill}" stroke="{_INK}" stroke-width=".04"'
            parts.append(f'<circle cx="{column}" cy="{row}" r=".47" {outline}/>')
            parts += [_text(column, row, labels[move], ink, 0.54)] if move in labels else []
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{start} {start} {width} {width}" '
        f'role="img" font-family="sans-serif" text-anchor="middle">{"".join(parts)}</svg>'
    )


def line_svg(key: str, size: int, is_corner: bool) -> str:
    """With numbered stones. A point that is played twice shows its first; see `replayed`."""
    moves, colours = parse_line(key, size)
    reach = size // 2 if is_corner else size
    return board_svg(size, *numbered(moves, colours), reach=reach)


def numbered(moves: Sequence[int], colours: Sequence[int]) -> tuple[dict[int, int], dict[int, str]]:
    first = {move: moves.index(move) for move in moves}
    return {m: colours[t] for m, t in first.items()}, {m: str(t + 1) for m, t in first.items()}


def replayed(key: str, size: int) -> str:
    """What a diagram cannot show, as books put it: `17 at 9, 20 is a pass`."""
    moves, _ = parse_line(key, size)
    return ", ".join(
        f"{turn + 1} is a pass" if move == size * size else f"{turn + 1} at {moves.index(move) + 1}"
        for turn, move in enumerate(moves)
        if move == size * size or moves.index(move) < turn
    )


def as_uri(svg: str) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


def _heat(heat: Mapping[int, float], size: int) -> Iterable[str]:
    """Darker is more, and the larger shares are written out in per cent."""
    darkest = max([_DARKEST, *heat.values()])
    for move, share in heat.items():
        (row, column), strength = divmod(move, size), share / darkest
        box = f'x="{column - 0.46}" y="{row - 0.46}" width=".92" height=".92" rx=".14"'
        if strength >= _LABELLED:
            yield f'<rect {box} fill="{_WOOD}"/>'
        if strength >= _SHADED:
            yield f'<rect {box} fill="{_HEAT}" opacity="{strength:.2f}"/>'
        if strength >= _LABELLED:
            yield _text(
                column, row, f"{100 * share:.0f}", "#fff" if strength > 0.55 else _INK, 0.42
            )


def _text(x: float, y: float, content: object, ink: str, height: float) -> str:
    """Browsers round tiny fonts up, so it is set large and scaled down."""
    place = f'transform="translate({x} {y}) scale({height / 20})"'
    return f'<text {place} y="7" font-size="20" fill="{ink}">{content}</text>'
