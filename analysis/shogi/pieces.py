"""Shogi's pieces as SVG, by their names in an SFEN. Each is placed by the centre of its square.

A name in capitals is sente's piece. A piece points up for the side at the bottom, and otherwise its
symbol's name ends in TURNED.
"""

from goleague.analysis.diagram import INK, text_at
from goleague.analysis.shogi.kanji import STROKES
from goleague.selfplay.games.shogi.rules.notation import KIND_NAMES

TURNED = "-turned"
_WOOD, _TURNED_WOOD, _EDGE, _RED = "#FFF6DC", "#E9CF9A", "#6B5630", "#C01810"
_CHARACTERS = dict(zip(KIND_NAMES, "歩香桂銀角飛金玉と杏圭全馬竜", strict=True)) | {"k": "王"}
_OUTLINE = "M0 -.47L.35 -.35L.44 .45H-.44L-.35 -.35Z"
_PEN, _FINE_PEN, _FINELY_DRAWN = 9.5, 8, "銀飛馬竜"


def wedge(paint: str, scale: float) -> str:
    """Return the outline of a piece. A negative scale turns it round."""
    place = f'transform="translate(0 0) scale({scale})"'
    return f'<path {place} d="{_OUTLINE}" {paint} stroke-linejoin="round"/>'


def _with_kanji(name: str, is_turned: bool) -> str:
    character, sign = _CHARACTERS.get(name) or _CHARACTERS[name.upper()], -1 if is_turned else 1
    place = f"translate({-0.3 * sign} {-0.25 * sign}) scale({0.006 * sign})"
    pen = _FINE_PEN if character in _FINELY_DRAWN else _PEN
    return _blank(_WOOD, sign) + (
        f'<path transform="{place}" d="{STROKES[character]}" fill="none" stroke="{_ink(name)}" '
        f'stroke-width="{pen}" stroke-linecap="round" stroke-linejoin="round"/>'
    )


def _with_letter(name: str, is_turned: bool) -> str:
    """A letter stays upright, so the far side's pieces are darker."""
    blank = _blank(_TURNED_WOOD, -1) if is_turned else _blank(_WOOD, 1)
    height = 0.52 if name.startswith("+") else 0.76
    return blank + text_at(0, -0.05 if is_turned else 0.05, name.upper(), _ink(name), height)


def _blank(wood: str, sign: int) -> str:
    return wedge(f'fill="{wood}" stroke="{_EDGE}" stroke-width=".025"', sign)


def _ink(name: str) -> str:
    return _RED if name.startswith("+") else INK


_SYMBOLS = {
    name + TURNED * is_turned: (name, is_turned)
    for name in (*KIND_NAMES, *map(str.lower, KIND_NAMES))
    for is_turned in (False, True)
}
PIECES = {symbol: _with_kanji(*piece) for symbol, piece in _SYMBOLS.items()}
LETTERED_PIECES = {symbol: _with_letter(*piece) for symbol, piece in _SYMBOLS.items()}
"""These stand in where kanji would be too small to read."""
