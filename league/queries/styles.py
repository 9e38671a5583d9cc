"""`league style`."""

from goleague.analysis.go.style import Style, measure_style
from goleague.league.queries.selection import Collection, Selection, open_collection, select


def style(games: Collection, selection: Selection | None = None) -> Style:
    """Captures, ko fights, height, local answers, length, margins and resignations by period."""
    with open_collection(games) as opened:
        return measure_style(select(opened, selection or Selection()))
