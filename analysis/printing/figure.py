"""A Matplotlib figure that keeps its fonts and resolution, whoever saves it."""

import io
from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from goleague.analysis.printing.style import FigureStyle, styled

# These mark a file that `league` may replace. Without a date, a figure always gives the same file.
_METADATA: dict[str, dict[str, str | None]] = {
    "pdf": {"Creator": "league", "CreationDate": None},
    "svg": {"Creator": "league", "Date": None},
    "png": {"Software": "league"},
}


class PrintFigure(Figure):
    """A figure that pyplot does not know of, so it needs no screen and no closing."""

    caption = ""
    """What it shows, and what its ratings are relative to."""
    warnings: tuple[str, ...] = ()
    """What it does not show."""
    styles: Sequence[FigureStyle] = ()
    """Those that it was drawn in. They apply again while it is saved."""

    def savefig(self, fname: Any, **options: Any) -> None:
        with styled(*self.styles):
            super().savefig(fname, **options)

    def to_bytes(self, format: str) -> bytes:
        """Return the content of a file: `pdf`, `svg` or `png`."""
        self.savefig(data := io.BytesIO(), format=format, metadata=_METADATA[format])
        return data.getvalue()

    def _repr_png_(self) -> bytes:
        return self.to_bytes("png")
