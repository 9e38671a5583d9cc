"""The usual names of corner sequences and of Black's formations. They are model-labelled."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from goleague.analysis.go.keys import COLOUR_SHIFT, END, to_key
from goleague.analysis.go.tokenizer import DEPTH, Region
from goleague.analysis.openings.tree import OpeningTree
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.game_record import Array

# In the top left corner of a 19×19 board, with `-` for a turn that is played elsewhere.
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
# Black's first stones, in any order and whatever White does.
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
_FOR_SIZE = 19


def named_joseki(tree: OpeningTree) -> dict[str, Array]:
    """The tokens of each that fits the tree's corners."""
    if not tree.region.is_corner:
        return {}
    lines = {name: Region(_FOR_SIZE, True).parse(text) for name, text in JOSEKI.items()}
    reach = tree.region.size // 2
    return {
        name: tokens
        for name, tokens in lines.items()
        if max(np.max(tokens & 31), np.max(tokens >> 5 & 31)) <= reach
    }


def name_of(tokens: Array, named: dict[str, Array]) -> tuple[str | None, int]:
    """The longest named start of a line, and its length."""
    starts = [(n, len(t)) for n, t in named.items() if np.array_equal(t, tokens[: len(t)])]
    return max(starts, key=lambda start: start[1], default=(None, 0))


def full_name(row: Mapping[str, Any]) -> str | None:
    """From a row of `sequences`."""
    return row["name"] and f"{row['name']}{', continued' * (row['named_moves'] < row['length'])}"


def formations(tree: OpeningTree) -> Iterator[tuple[str, str, Array]]:
    """Each one's name, its stones, and the seats that played it."""
    if tree.region != Region(_FOR_SIZE, False):
        return
    tokens = tree.rows.tokens[:, : DEPTH // 2]
    is_black = tokens >> COLOUR_SHIFT == BLACK
    blacks = np.take_along_axis(
        np.where(is_black, tokens, END), np.argsort(~is_black, 1, "stable"), 1
    )
    sets: dict[int, Array] = {}
    for name, text in FORMATIONS.items():
        stones = tree.region.fold(tree.region.parse(" - ".join(text.split()))[None], is_set=True)
        if (count := stones.shape[1]) not in sets:
            sets[count] = tree.region.fold(blacks[:, :count], is_set=True)
        seats = 2 * tree.rows.game[(sets[count] == stones).all(axis=1)]
        yield name, to_key(stones[0]), seats[tree.is_counted[seats]]
