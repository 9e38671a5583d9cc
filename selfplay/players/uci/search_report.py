"""What an engine's `info` lines say about one search."""

import re
from dataclasses import dataclass

import numpy as np

from goleague.selfplay.core.notes import blank_notes
from goleague.selfplay.core.scores import PAWN_SCALE, win_of
from goleague.selfplay.players.uci.dialect import UCI, Dialect

_FREE_TEXT = re.compile(r"\s(?:string|pv)\b")
_COUNT = re.compile(r"\s(nodes|depth|multipv)\s+([0-9]{1,18})\b")
_SCORE = re.compile(r"\sscore\s+(?:\w+bound\s+)?(cp|mate)\s+([+-]?[0-9]{1,9}\b|(?<=mate )[+-])")
_WDL = re.compile(r"\swdl\s+([0-9]{1,9})\s+([0-9]{1,9})\s+([0-9]{1,9})\b")
_LARGEST_SHORT, _MOST_NODES = 2**15 - 1, 2**32 - 1
_MATE_CENTIPAWNS = 1_000_000  # GPS Shogi gives a mate as a larger score than this.


@dataclass
class SearchReport:
    """The nodes so far, and the last score of the best line. An exact score beats a later bound."""

    dialect: Dialect = UCI
    pawn_scale: float = PAWN_SCALE
    nodes: int = 0
    depth: int = 0
    _scored_line: str = ""
    _line_plies: int = 0

    def read(self, line: str) -> None:
        moves, line = line.partition(" pv ")[2].split(), _FREE_TEXT.split(line, maxsplit=1)[0]
        counts = {key: int(number) for key, number in _COUNT.findall(line)}
        self.nodes = max(self.nodes, counts.get("nodes", 0))
        is_weaker = "bound" in line and self._scored_line and "bound" not in self._scored_line
        if counts.get("multipv", 1) <= 1 and not is_weaker and _SCORE.search(line):
            self._scored_line, self.depth = line, counts.get("depth", self.depth)
            self._line_plies = len(moves)

    def note(self, seconds: float) -> np.void:
        note: np.void = blank_notes(1)[0]
        note["visits"], note["seconds"] = min(self.nodes, _MOST_NODES), seconds
        note["depth"] = min(self.depth, _LARGEST_SHORT)
        if not (score := _SCORE.search(self._scored_line)):
            return note
        if plies := self._plies_to_mate(score[1], score[2]):
            note["mate"] = np.clip(plies, -_LARGEST_SHORT, _LARGEST_SHORT)
            note["win"], note["draw"] = plies > 0, 0
            return note
        pawns = int(score[2]) / 100
        note["lead"], note["win"] = pawns, win_of(pawns, self.pawn_scale)
        wdl = _WDL.search(self._scored_line)
        if wdl and (total := sum(map(int, wdl.groups()))):
            note["win"], note["draw"] = (int(wdl[1]) + int(wdl[2]) / 2) / total, int(wdl[2]) / total
        return note

    def _plies_to_mate(self, kind: str, text: str) -> int:
        """Return a note's `mate`. If the engine gives no distance, its line stands for that."""
        if kind == "cp" and abs(int(text)) < _MATE_CENTIPAWNS:
            return 0
        if kind == "cp" or text in "+-":
            is_won, moves = not text.startswith("-"), (self._line_plies + 1) // 2
        else:
            is_won, moves = int(text) > 0, abs(int(text))
            moves = (moves + 1) // 2 if self.dialect.counts_plies else moves
        return 2 * max(1, moves) - 1 if is_won else -2 * max(1, moves)
