"""The named openings of chess: Lichess's table of ECO codes, and the AlphaZero paper's twelve."""

import csv
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from goleague.analysis.chess.boards import BOARDS
from goleague.analysis.named_positions import NamedOpening, NamedPositions
from goleague.selfplay.games.chess.game import Chess
from goleague.selfplay.games.chess.records.san import parse_line

# They are those of Table 2 in the 2017 preprint, model-labelled from memory. The codes of the
# Sicilians with d6 and Nc6, the King's Indian, the French and the Caro-Kann are not verified, and
# nor is the depth of any line.
_ALPHAZERO = (
    ("A10", "English Opening", "c4"),
    ("D06", "Queen's Gambit", "d4 d5 c4"),
    ("A46", "Queen's Pawn Game", "d4 Nf6 Nf3"),
    ("E00", "Queen's Pawn Game", "d4 Nf6 c4 e6"),
    ("E61", "King's Indian Defence", "d4 Nf6 c4 g6 Nc3"),
    ("C00", "French Defence", "e4 e6 d4 d5"),
    ("B50", "Sicilian Defence", "e4 c5 Nf3 d6"),
    ("B30", "Sicilian Defence", "e4 c5 Nf3 Nc6"),
    ("B40", "Sicilian Defence", "e4 c5 Nf3 e6"),
    ("C60", "Ruy Lopez", "e4 e5 Nf3 Nc6 Bb5 a6"),
    ("B12", "Caro-Kann Defence", "e4 c6 d4 d5"),
    ("A05", "Reti Opening", "Nf3 Nf6"),
)


@cache
def eco_positions() -> NamedPositions:
    table, twelve = (
        [NamedOpening(eco, name, parse_line(line)) for eco, name, line in rows]
        for rows in (_table_rows(), _ALPHAZERO)
    )
    return NamedPositions(Chess(), table, BOARDS.position_keys, {"alphazero": twelve})


def _table_rows() -> Iterator[list[str]]:
    for path in sorted(Path(__file__).with_name("eco").glob("*.tsv")):
        _, *lines = path.read_text(encoding="utf-8").splitlines()
        yield from csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
