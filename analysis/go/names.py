"""The usual names of corner sequences and of Black's formations.

They are model-labelled, which means that a language model, and not a person, gave each its name.
"""

from collections.abc import Iterator

import numpy as np

from goleague.analysis.go.keys import parse_line
from goleague.analysis.go.tokenizer import COLOUR_SHIFT, GoTokenizer
from goleague.analysis.tokenizer import END, MAX_LINE_MOVES
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.game_record import Array
from goleague.selfplay.games.go.game import Go

SIZE = 19
"""The board on which the lines below are written."""

# These are in the top left corner, with `-` for a turn that is played elsewhere.
JOSEKI = {
    "4-4 point, early 3-3 invasion": "D16 C17",
    "4-4 point, 3-3 invasion: the old hane and connection": (
        "D16 C17 C16 D17 E17 E18 F17 F18 G17 B16 B15 B17 C14"
    ),
    "4-4 point, 3-3 invasion: double hane": "D16 C17 C16 D17 E17 E18 F18",
    "4-4 point, 3-3 invasion: knight's move": "D16 C17 C16 D17 F17 E17 E16 F18",
    "4-4 point, 3-3 invasion: extension and jump": "D16 C17 C16 D17 E16 F18",
    "4-4 point, low approach: knight's move and slide": "D16 C14 F17 B16 C17 C11",
    "4-4 point, low approach: one-space jump": "D16 C14 F16",
    "4-4 point, low approach: tsuke-nobi": "D16 C14 D14 D13 E14",
    "4-4 point, low approach: tsuke-osae": "D16 C14 D14 D13 C15",
    "4-4 point, low approach: kick": "D16 C14 C15 D14",
    "4-4 point, low approach: one-space low pincer and 3-3": (
        "D16 C14 C12 C17 C16 D17 E16 B16 B15 B17 C15 F17"
    ),
    "4-4 point, double approach": "D16 C14 - F17",
    "4-4 point, knight's enclosure": "D16 - C14",
    "3-4 point, knight's enclosure": "C16 - E17",
    "3-4 point, two-space high enclosure": "C16 - F16",
    "3-4 point, low approach: Shusaku's kosumi": "C16 E17 D15",
    "3-4 point, low approach: kick": "C16 E17 D17 E16 C14",
    "3-4 point, low approach: one-space low pincer": "C16 E17 G17",
    "3-4 point, low approach: two-space high pincer": "C16 E17 H16",
    "3-4 point, high approach: tsuke-hiki, solid": "C16 E16 E17 F17 D17 F16 C14",
    "3-4 point, high approach: tsuke-hiki, hanging": "C16 E16 E17 F17 D17 G16 C14",
    "3-4 point, avalanche": "C16 E16 E17 D16 D17 C15",
    "3-4 point, small avalanche": "C16 E16 E17 D16 D17 C15 F16",
    "3-4 point, large avalanche": "C16 E16 E17 D16 D17 C15 F17 F16 G16",
    "3-4 point, Magic Sword of Muramasa": "C16 E16 H16",
    "3-4 point, high approach: outside attachment": "C16 E16 E15",
    "3-5 point, taisha": "C15 D17 F16",
    "3-5 point, press": "C15 D17 E16 E17 F16",
    "5-4 point, inside attachment": "D15 D17 C17",
    "3-3 point, shoulder hit": "C17 D16",
}
# These are Black's first stones, in any order and whatever White does.
FORMATIONS = {
    "Nirensei": "Q16 Q4",
    "Sanrensei": "Q16 Q4 Q10",
    "Low Chinese": "Q16 Q3 R9",
    "High Chinese": "Q16 Q3 Q9",
    "Mini Chinese": "Q16 R4 F3 L3",
    "Kobayashi": "Q16 Q3 F3 K4",
    "Orthodox": "Q16 R4 P3",
    "Shusaku": "R16 Q3 C4",
    "Diagonal star points": "Q16 D4",
    "Tengen": "K10",
}


def joseki_within(reach: int) -> dict[str, Array]:
    """Return the folded tokens of each joseki that stays within this many lines of its corner."""
    tokenizer = GoTokenizer(Go.with_rules(size=SIZE), is_corner=True)
    lines = {name: parse_line(text, SIZE) for name, text in JOSEKI.items()}
    return {
        name: tokenizer.fold(tokenizer.encode(moves, colours)[None])[0]
        for name, (moves, colours) in lines.items()
        if np.max(np.divmod(moves, SIZE)) < reach
    }


def formations(openings: Array) -> Iterator[tuple[str, Array, Array]]:
    """Yield each formation's name and stones, and a mask of the openings that begin with it."""
    tokenizer = GoTokenizer(Go.with_rules(size=SIZE), is_corner=False)
    tokens = openings[:, : MAX_LINE_MOVES // 2]
    is_black = tokens >> COLOUR_SHIFT == BLACK
    black_first = np.argsort(~is_black, axis=1, kind="stable")
    blacks = np.take_along_axis(np.where(is_black, tokens, END), black_first, axis=1)
    played: dict[int, Array] = {}
    for name, text in FORMATIONS.items():
        count = len(moves := parse_line(text, SIZE)[0])
        if count not in played:
            played[count] = tokenizer.fold_sets(blacks[:, :count])
        (stones,) = tokenizer.fold_sets(tokenizer.encode(moves, [BLACK] * count)[None])
        yield name, stones, (played[count] == stones).all(axis=1)
