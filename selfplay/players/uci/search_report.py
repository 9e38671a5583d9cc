"""What an engine's `info` lines say about one search."""

import re
from dataclasses import dataclass

import numpy as np

from goleague.selfplay.core.notes import blank_notes
from goleague.selfplay.core.scores import win_of

_FREE_TEXT = re.compile(r"\s(?:string|pv)\b")
_COUNT = re.compile(r"\s(nodes|depth|multipv)\s+([0-9]{1,18})\b")
_SCORE = re.compile(r"\sscore\s+(?:\w+bound\s+)?(cp|mate)\s+([+-]?[0-9]{1,9})\b")
_WDL = re.compile(r"\swdl\s+([0-9]{1,9})\s+([0-9]{1,9})\s+([0-9]{1,9})\b")
_LARGEST_SHORT, _MOST_NODES = 2**15 - 1, 2**32 - 1


@dataclass
class SearchReport:
    """The nodes so far, and the last score of the best line. An exact score beats a later bound."""

    nodes: int = 0
    depth: int = 0
    _scored_line: str = ""

    def read(self, line: str) -> None:
        line = _FREE_TEXT.split(line, maxsplit=1)[0]
        counts = {key: int(number) for key, number in _COUNT.findall(line)}
        self.nodes = max(self.nodes, counts.get("nodes", 0))
        is_weaker = "bound" in line and self._scored_line and "bound" not in self._scored_line
        if counts.get("multipv", 1) <= 1 and not is_weaker and _SCORE.search(line):
            self._scored_line, self.depth = line, counts.get("depth", self.depth)

    def note(self, seconds: float) -> np.void:
        note: np.void = blank_notes(1)[0]
        note["visits"], note["seconds"] = min(self.nodes, _MOST_NODES), seconds
        note["depth"] = min(self.depth, _LARGEST_SHORT)
        if not (score := _SCORE.search(self._scored_line)):
            return note
        number = int(score[2])
        if score[1] == "mate":  # It counts the winner's moves, and a note counts plies.
            plies = 2 * number - 1 if number > 0 else min(2 * number, -2)
            note["mate"] = np.clip(plies, -_LARGEST_SHORT, _LARGEST_SHORT)
            note["win"], note["draw"] = number > 0, 0
            return note
        note["lead"], note["win"] = number / 100, win_of(number / 100)
        wdl = _WDL.search(self._scored_line)
        if wdl and (total := sum(map(int, wdl.groups()))):
            note["win"], note["draw"] = (int(wdl[1]) + int(wdl[2]) / 2) / total, int(wdl[2]) / total
        return note
