"""The six pieces as SVG. Each is drawn on a square 100 wide, and placed by the square's centre."""

from typing import NamedTuple

from goleague.analysis.diagram import INK

_WHITE, _BLACK, _ON_BLACK = "#FFFDF7", "#3A3735", "#D9D4CB"
_FOOT = "M27 79H73Q79 79 79 85V88H21V85Q21 79 27 79Z"


class _Drawing(NamedTuple):
    """The SVG paths of one piece."""

    parts: tuple[str, ...]
    """Closed paths, from the back to the front."""
    lines: str = ""
    """What is drawn on them, in a colour that stands out."""


def _ball(x: int, y: int, radius: float) -> str:
    """Return a circle as two curves, which is within 2% of round."""
    left, right, bulge = x - radius, x + radius, round(radius * 4 / 3, 1)
    upper = f"C{left} {y - bulge:g} {right} {y - bulge:g} {right} {y}"
    return f"M{left} {y}{upper}C{right} {y + bulge:g} {left} {y + bulge:g} {left} {y}Z"


_DRAWINGS = {
    "p": _Drawing(
        (
            "M43 50C43 64 39 72 32 79H68C61 72 57 64 57 50Z",
            "M50 20C57 20 62 25 62 32C62 39 57 45 50 45C43 45 38 39 38 32C38 25 43 20 50 20Z",
            "M39 44H61Q65 44 65 48Q65 52 61 52H39Q35 52 35 48Q35 44 39 44Z",
            "M31 79H69Q75 79 75 85V88H25V85Q25 79 31 79Z",
        ),
    ),
    "n": _Drawing(
        (
            "M30 79C30 66 44 60 47 47C43 51 37 51 33 54C30 56 28 61 24 60C19 59 14 55 15 50"
            "C17 44 23 38 26 31C28 26 32 23 36 21L36 11L45 18L50 10L54 19C72 23 79 46 75 79Z",
            _FOOT,
        ),
        f"{_ball(35, 33, 1.3)}M21 51L22 50M56 28C66 35 69 52 68 72M47 47Q50 43 50 38",
    ),
    "b": _Drawing(
        (
            "M42 66Q41 74 33 79H67Q59 74 58 66Z",
            "M50 19C59 26 69 36 69 47C69 54 65 59 61 62H39C35 59 31 54 31 47C31 36 41 26 50 19Z",
            _ball(50, 14, 5),
            "M37 61H63Q67 61 67 65Q67 68 63 68H37Q33 68 33 65Q33 61 37 61Z",
            _FOOT,
        ),
        "M57 34L48 47M40 61H60",
    ),
    "r": _Drawing(
        (
            "M35 39L32 71H68L65 39Z",
            "M26 16H37V24H44V16H56V24H63V16H74V33L66 40H34L26 33Z",
            "M32 70H68L73 79H27Z",
            _FOOT,
        ),
        "M37 40H63M35 70H65",
    ),
    "q": _Drawing(
        (
            "M29 68L14 31L32 52L31 21L44 48L50 17L56 48L69 21L68 52L86 31L71 68Z",
            _ball(13, 28, 5) + _ball(31, 18, 5) + _ball(50, 14, 5),
            _ball(69, 18, 5) + _ball(87, 28, 5),
            "M29 68Q50 62 71 68L69 73L72 79H28L31 73Z",
            _FOOT,
        ),
        "M33 67Q50 63 67 67",
    ),
    "k": _Drawing(
        (
            "M47 7H53V13H59V19H53V30H47V19H41V13H47Z",
            "M50 27C57 27 60 33 59 41L50 62L41 41C40 33 43 27 50 27Z",
            "M29 68C25 60 15 55 15 45C15 37 22 33 29 33C40 33 48 42 50 52C52 42 60 33 71 33"
            "C78 33 85 37 85 45C85 55 75 60 71 68Z",
            "M29 68Q50 62 71 68L69 73L72 79H28L31 73Z",
            _FOOT,
        ),
        "M33 67Q50 63 67 67M50 53V64",
    ),
}


def _svg(drawing: _Drawing, is_white: bool) -> str:
    fill, ink = (_WHITE, INK) if is_white else (_BLACK, _ON_BLACK)
    lines = drawing.lines + "M34 79H66"
    return (
        f'<g transform="translate(-.5 -.5) scale(.01)" fill="{fill}" stroke="{INK}" '
        'stroke-width="3" stroke-linejoin="round" stroke-linecap="round">'
        + "".join(f'<path d="{part}"/>' for part in drawing.parts)
        + f'<path d="{lines}" fill="none" stroke="{ink}" stroke-width="2.6"/></g>'
    )


PIECES = {letter: _svg(_DRAWINGS[letter.lower()], letter.isupper()) for letter in "PNBRQKpnbrqk"}
"""By the letter that a FEN has for it."""
