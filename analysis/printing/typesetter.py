"""Users' text in a figure: it is never read as mathematics, finds a font, and fits its space."""

import os
import textwrap
from contextlib import suppress

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.textpath import text_to_path

from goleague.selfplay.core.text_files import printable

POINTS_AN_INCH = 72
_LINE_SPACING = 1.25


class Typesetter:
    """Prepares texts for Matplotlib. It adds to `rcParams` the fonts that they need."""

    def __init__(self) -> None:
        self.missing: set[str] = set()
        """The characters that no font on this machine has. They are written as `[U+56F4]`."""
        self._fonts = [font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))]

    def text(self, text: str) -> str:
        return self._drawable(text).replace("$", r"\$")

    def wrapped(self, text: str, inches: float, size: str | float = "small") -> str:
        """Break a text into lines that are no wider than `inches`."""
        text = self._drawable(text)
        lines, letters = [text], len(text)
        while (widest := max(self.width(line, size) for line in lines)) > inches and letters > 1:
            letters = max(1, min(letters - 1, int(max(map(len, lines)) * inches / widest)))
            spaced = textwrap.wrap(text.replace("@", " @"), letters)  # A name may break before @.
            lines = [line.replace(" @", "@") for line in spaced] or [""]
        return "\n".join(lines).replace("$", r"\$")

    def width(self, line: str, size: str | float = "small") -> float:
        """Return the width in inches."""
        font = font_manager.FontProperties(size=size)
        return text_to_path.get_text_width_height_descent(line, font, False)[0] / POINTS_AN_INCH

    def height(self, text: str, size: str | float = "small") -> float:
        """Return the height in inches."""
        points = font_manager.FontProperties(size=size).get_size_in_points()
        return (text.count("\n") + 1) * _LINE_SPACING * points / POINTS_AN_INCH

    def _drawable(self, text: str) -> str:
        return "".join(c if self._has(c) else f"[U+{ord(c):04X}]" for c in printable(text))

    def _has(self, character: str) -> bool:
        if any(font.get_char_index(ord(character)) for font in self._fonts):
            return True
        if character not in self.missing and (font := _font_with(character)):
            font_manager.fontManager.addfont(os.fsdecode(font.fname))
            mpl.rcParams["font.family"] = [*mpl.rcParams["font.family"], font.family_name]
            self._fonts.append(font)
            return True
        self.missing.add(character)
        return False


def _font_with(character: str) -> FT2Font | None:
    """Search the machine's fonts, since Matplotlib's list lacks any that were installed later."""
    ours = font_manager.findfont("DejaVu Sans")
    for path in [ours, *sorted(font_manager.findSystemFonts())]:
        with suppress(OSError, RuntimeError):
            font = FT2Font(path)
            is_plain = font.style_name in ("Regular", "Book", "Medium", "Normal", "Roman")
            if font.scalable and is_plain and font.get_char_index(ord(character)):
                return font
    return None
