"""Times and evaluations in KIF, which has no standard for the latter.

| Written by | Example |
|---|---|
| ShogiGUI, cshogi, league | `**対局 時間 00:01.2 深さ 20 ノード数 900 評価値 45` |
| ShogiHome | `*評価値=45`, `*深さ=20`, `*詰み=先手勝ち:5手`, each in a comment of its own |
| Converted from floodgate | `** 45 -3334FU` |
"""

import math
import re
from collections.abc import Iterator, Sequence

from goleague.selfplay.core.jit import Record
from goleague.selfplay.core.record_scanning import MOST_MATE_PLIES, MOST_NODES, MOST_PAWNS
from goleague.selfplay.games.shogi.records.evaluations import MoveFigures

_IS_EVALUATION = re.compile(r"\*|#?(?:評価値|深さ|ノード数|詰み)=")
_SCORE = re.compile(r"(?:評価値[ =]|^\*+ *)([+-]?[0-9]{1,12})(?![0-9A-Za-z:/手])", re.MULTILINE)
_MATE = re.compile(r"(?:([+-])詰 ?|詰み=([先後])手勝ち:?)([0-9]{0,9})")
_DEPTH, _NODES = re.compile(r"深さ[ =]([0-9]{1,9})"), re.compile(r"ノード数[ =]([0-9]{1,20})")
_TIME = re.compile(r"対局.{0,80}?時間 ([0-9]+:[0-9:.]+)")
_MATE_IN_PAWNS = 1000.0


def seconds_in(clock: str) -> float:
    """Return NaN unless the text is a time such as `1:05` or `0:01:05.2`."""
    try:
        parts = reversed(clock.split(":")[-3:])
        seconds = sum(float(part) * 60.0**place for place, part in enumerate(parts))
    except ValueError:
        return math.nan
    return seconds if seconds < MOST_NODES else math.nan


def read_evaluation(comments: Sequence[str], note: Record, side: int) -> bool:
    """Fill in a note, but for `win`, and return whether it has a score. `side` is 1 for sente."""
    text = "\n".join(filter(_IS_EVALUATION.match, comments))
    score, mate = _SCORE.search(text), _MATE.search(text)
    if mate and not (score and score.start() < mate.start()):
        sign = side if (mate[1] or mate[2]) in "+先" else -side
        if plies := int(mate[3] or 0):
            note["mate"] = sign * min(plies, MOST_MATE_PLIES)
        else:
            note["lead"] = sign * _MATE_IN_PAWNS
    elif score:
        note["lead"] = side * max(-MOST_PAWNS, min(int(score[1]) / 100, MOST_PAWNS))
    if depth := _DEPTH.search(text):
        note["depth"] = min(int(depth[1]), MOST_MATE_PLIES)
    if nodes := _NODES.search(text):
        note["visits"] = min(int(nodes[1]), MOST_NODES)
    if (time := _TIME.search(text)) and abs(seconds_in(time[1]) - note["seconds"]) <= 1:
        note["seconds"] = seconds_in(time[1])  # The clock has only whole seconds.
    return bool(score or mate)


def evaluation_comment(figures: MoveFigures) -> Iterator[str]:
    """Yield the comment, unless the clock says all that is known."""
    words = []
    if figures.seconds is not None and figures.seconds % 1:
        minutes, milliseconds = divmod(round(1000 * figures.seconds), 60_000)
        words.append(f"時間 {minutes:02}:{milliseconds / 1000:06.3f}")
    words += [f"深さ {figures.depth}"] * bool(figures.depth)
    words += [f"ノード数 {figures.nodes}"] * bool(figures.nodes)
    if figures.mate:
        words.append(f"評価値 {'+' if figures.mate > 0 else '-'}詰 {abs(figures.mate)}")
    elif figures.score is not None:
        words.append(f"評価値 {figures.score}")
    if words:
        yield f"**対局 {' '.join(words)}"
