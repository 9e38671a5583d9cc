"""The word after KIF's last move, and the summary that begins with まで."""

import re
from collections.abc import Mapping

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.games.shogi.records.endings import (
    BROKEN_OFF,
    DECLARATION,
    FORFEIT,
    IMPASSE,
    UNKNOWN,
    WINNERS,
    StatedEnd,
    end_to_write,
)
from goleague.selfplay.games.shogi.records.japanese import SIDE_NAMES, SIDES

_ENDS = {  # Of several words for one end, the first is written.
    "投了": StatedEnd("opponent", "resignation"),
    **dict.fromkeys(("中断", "封じ手", "不詰"), BROKEN_OFF),
    **dict.fromkeys(("詰み", "詰"), StatedEnd("opponent", "checkmate")),
    **dict.fromkeys(("切れ負け", "時間切れ", "Time-up"), StatedEnd("opponent", "time")),
    **dict.fromkeys(("反則負け", "不戦敗"), StatedEnd("opponent", FORFEIT)),
    **dict.fromkeys(("反則勝ち", "不戦勝"), StatedEnd("mover", FORFEIT)),
    **dict.fromkeys(("入玉勝ち", "入玉宣言", "宣言勝ち"), StatedEnd("mover", DECLARATION)),
    "千日手": StatedEnd("draw", "repetition"),
    "持将棋": StatedEnd("draw", IMPASSE),
    "最大手数": StatedEnd("draw", "move cap"),
    "引き分け": StatedEnd("draw", "agreement"),
}
_WORDS = {end: word for word, end in reversed(_ENDS.items())}
_WORD = re.compile("|".join(_ENDS))
_SIDE = "|".join(SIDES)
# A summary may name the loser first, as in 先手の反則で後手の勝ち.
_NAMED = re.compile(rf"({_SIDE})の(?:(?!{_SIDE})\w){{0,6}}?(勝|負|敗)")
_MARKS = {"▲": BLACK, "☗": BLACK, "△": WHITE, "☖": WHITE}


def read_end(word: str, summary: str, winners_mark: str, first: int) -> StatedEnd | None:
    """A named winner goes before one that follows from the turn. `first` is who moved first."""
    found = _WORD.match(word) or _WORD.search(summary)
    end, side = _ENDS[found[0]] if found else None, _MARKS.get(winners_mark)
    if named := _NAMED.search(summary):
        # Some programs call whoever moves first sente.
        is_unclear = first == WHITE and named[1] in SIDE_NAMES.values()
        if not (is_unclear and end and end.victor and _WORD.match(word)):
            side = SIDES[named[1]] if named[2] == "勝" else BLACK + WHITE - SIDES[named[1]]
    if side is None:
        return end
    return StatedEnd(WINNERS[side], end.ending if end and end.victor != "draw" else UNKNOWN)


def end_lines(record: GameRecord, side_names: Mapping[int, str]) -> tuple[str | None, str]:
    """Return the word and the summary. KIF has no word for some wins by the side to move."""
    end, moves = end_to_write(record), f"まで{len(record.moves)}手で"
    if end.victor in (None, "draw"):
        word = _WORDS[end] if end.ending in ("repetition", UNKNOWN) and end in _WORDS else "持将棋"
        return word, moves + word
    how = {DECLARATION: "入玉", FORFEIT: "反則"}.get(end.ending, "")
    winner = side_names[BLACK if record.winner == "B" else WHITE]
    return _WORDS.get(end), f"{moves}{winner}の{how}勝ち"
