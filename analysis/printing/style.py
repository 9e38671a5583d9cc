"""How a printed figure looks, unless its user says otherwise."""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

import matplotlib as mpl
import matplotlib.style
from cycler import cycler

from goleague.selfplay.core.errors import LeagueError, describe

FigureStyle: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
"""The name or the file of a Matplotlib style, or some of its `rcParams`."""

GREY = "#666666"
GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.5, "linestyle": (0, (2, 2)), "zorder": 1}
"""The keywords of a line that marks a level."""
# The first three are Paul Tol's high-contrast scheme, and differ in lightness as well as in hue.
_COLOURS = ("#004488", "#DDAA33", "#BB5566", "#000000", "#56B4E9", "#009E73", "#AA4499")
_MARKERS = "os^DvPX"
_DASHES = ("solid", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (8, 2)))
_DEFAULTS = {
    "font.size": 8,
    **dict.fromkeys(["axes.titlesize", "axes.labelsize"], "medium"),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], "small"),
    **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 0.6),
    **dict.fromkeys(
        ["xtick.major.size", "ytick.major.size", "xtick.major.pad", "ytick.major.pad"], 2.5
    ),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon"], False),
    "axes.prop_cycle": cycler(color=_COLOURS),
    "axes.titlelocation": "left",
    "axes.titlepad": 4,
    "axes.labelpad": 3,
    "axes.axisbelow": True,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.2,
    "lines.markeredgewidth": 0.7,
    "legend.handlelength": 3,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.2,
    "legend.labelspacing": 0.3,
    "legend.borderaxespad": 0.2,
    "legend.borderpad": 0.2,
    "figure.dpi": 150,
    "savefig.dpi": 300,
    "svg.hashsalt": "league",  # The same figure then gives the same file.
}
# Publishers refuse Type 3 fonts, and TeX would read a player's name as markup.
_ALWAYS = {"pdf.fonttype": 42, "ps.fonttype": 42, "text.usetex": False, "text.parse_math": True}
_lock = threading.RLock()


@contextmanager
def styled(*styles: FigureStyle) -> Iterator[None]:
    """Apply our settings and then these styles, and restore the caller's `rcParams` afterwards."""
    with _lock, mpl.rc_context():
        matplotlib.style.use(["default", _DEFAULTS])
        for style in styles:
            try:
                matplotlib.style.use(
                    dict(style) if isinstance(style, Mapping) else os.fspath(style)
                )
            except (OSError, KeyError, ValueError) as error:
                raise LeagueError(
                    f"The style cannot be used ({describe(error)}). Give the name of one of "
                    "Matplotlib's styles, or a .mplstyle file."
                ) from error
        matplotlib.style.use(_ALWAYS)
        yield


def colour(number: int) -> Any:
    colours = mpl.rcParams["axes.prop_cycle"].by_key().get("color", _COLOURS)
    return colours[number % len(colours)]


def pen(number: int, dash: int | None) -> dict[str, Any]:
    """Return the keywords of a line. Any two of the first 14 differ in their markers alone."""
    is_hollow = number // len(_MARKERS) % 2
    return {
        "color": colour(number),
        "linestyle": _DASHES[(number if dash is None else dash) % len(_DASHES)],
        "marker": _MARKERS[number % len(_MARKERS)],
        "markerfacecolor": "white" if is_hollow else colour(number),
    }
