"""Pictures of boards, as SVG. One unit is one square, and the top left one is centred at 0, 0.

Text in a diagram is not escaped, so it must never come from a user.
"""

import base64
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import TypeAlias

Square: TypeAlias = tuple[int, int]
"""A row and a column, from the top left."""
Place: TypeAlias = tuple[float, float]
"""A square, or where a piece stands beside the board."""
Step: TypeAlias = tuple[Place, Place]
"""Where a move takes a piece from, and where it puts it."""

INK, _HEAT, _PAPER, _LINES = "#1B1B1B", "#0B4F8A", "#F4F1EA", "#8A8578"
_LEAST_DARKEST = 0.1  # The share that is drawn darkest is at least this, so a flat policy is pale.
_SHADED, _LABELLED = 0.02, 0.15  # These are fractions of the darkest share.
_TEXT_WIDTH, _MOVES_A_ROW, _MOST_ROWS = 10, 6, 12


@dataclass(frozen=True)
class Diagram:
    """A picture of one position, which is square unless it has `rows`."""

    start: float
    """The coordinate of its left edge, and of its top edge."""
    width: float
    shapes: Sequence[str]
    """SVG elements, from the back to the front."""
    clicks: Mapping[Square, int] = field(default_factory=dict)
    """The move that a click on each square plays."""
    caption: str = ""
    """What the picture cannot show, such as a point that was played twice."""
    steps: Mapping[Step, int] = field(default_factory=dict)
    """The move that takes a piece from one square to another, which a click on each plays."""
    symbols: Mapping[str, str] = field(default_factory=dict)
    """SVG elements by name, which a shape places with `<use href="#NAME" x="1" y="2"/>`."""
    small_symbols: Mapping[str, str] = field(default_factory=dict)
    """Plainer forms of some symbols, for a board that is printed very small."""
    choices: Mapping[Step, Mapping[str, int]] = field(default_factory=dict)
    """Where a step may be one of several moves, each by the symbol of the piece that it leaves."""
    rows: tuple[float, float] | None = None
    """The coordinate of its top edge, and its height."""

    @property
    def top(self) -> float:
        return self.rows[0] if self.rows else self.start

    @property
    def height(self) -> float:
        return self.rows[1] if self.rows else self.width

    @property
    def aspect(self) -> float:
        """Its width over its height."""
        return self.width / self.height

    @property
    def svg(self) -> str:
        box = f"{self.start} {self.top} {self.width} {self.height}"
        symbols = "".join(f'<g id="{name}">{shape}</g>' for name, shape in self.symbols.items())
        content = f"<defs>{symbols}</defs>" * bool(symbols) + "".join(self.shapes)
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}" role="img" '
            f'font-family="sans-serif" text-anchor="middle">{content}</svg>'
        )

    @property
    def uri(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg.encode()).decode()}"


def grid_diagram(
    size: int, pieces: Mapping[int, str], labels: Mapping[int, str], heat: Mapping[int, float]
) -> Diagram:
    """Draw a board of squares, which are numbered row by row from the top left.

    Each piece is one character. A click on an empty square plays the move with its number.
    """
    shapes = [background(-0.6, size + 0.2, _PAPER), *heat_map(heat, size, _PAPER, 0.3)]
    clicks = {}
    for square, (row, column) in enumerate(product(range(size), repeat=2)):
        box = f'x="{column - 0.5}" y="{row - 0.5}" width="1" height="1"'
        shapes.append(f'<rect {box} fill="none" stroke="{_LINES}" stroke-width=".02"/>')
        if square in pieces:
            shapes.append(text_at(column, row, pieces[square], INK, 0.7))
        else:
            clicks[row, column] = square
        if square in labels:
            shapes.append(text_at(column + 0.36, row - 0.34, labels[square], _HEAT, 0.2))
    return Diagram(-0.6, size + 0.2, shapes, clicks)


def move_list_diagram(moves: Sequence[str]) -> Diagram:
    """Write out the latest moves, for a game that does not draw its board."""
    starts = range(0, len(moves), _MOVES_A_ROW)[-_MOST_ROWS:]
    rows = [" ".join(moves[start : start + _MOVES_A_ROW]) for start in starts] or ["No move yet"]
    lines = (text_at(_TEXT_WIDTH / 2, 0.75 * n, row, INK, 0.5) for n, row in enumerate(rows, 1))
    return Diagram(0, _TEXT_WIDTH, [background(0, _TEXT_WIDTH, _PAPER), *lines])


def background(start: float, width: float, fill: str) -> str:
    return (
        f'<rect x="{start}" y="{start}" width="{width}" height="{width}" rx=".15" fill="{fill}"/>'
    )


def heat_map(heat: Mapping[int, float], size: int, fill: str, height: float) -> Iterator[str]:
    """Shade each square by its share, and write the larger shares on it in per cent.

    Under a number, the board is covered with the colour `fill`. `height` is that of the digits.
    """
    darkest = max([_LEAST_DARKEST, *heat.values()])
    for square, share in heat.items():
        (row, column), strength = divmod(square, size), share / darkest
        box = f'x="{column - 0.46}" y="{row - 0.46}" width=".92" height=".92" rx=".14"'
        if strength >= _LABELLED:
            yield f'<rect {box} fill="{fill}"/>'
        if strength >= _SHADED:
            yield f'<rect {box} fill="{_HEAT}" opacity="{strength:.2f}"/>'
        if strength >= _LABELLED:
            ink = "#fff" if strength > 0.55 else INK
            yield text_at(column, row, f"{100 * share:.0f}", ink, height)


def text_at(x: float, y: float, content: object, ink: str, height: float) -> str:
    """Return centred text. It is set large and scaled down, since browsers round tiny fonts up."""
    place = f'transform="translate({x} {y}) scale({height / 20})"'
    return f'<text {place} y="7" font-size="20" fill="{ink}">{content}</text>'
