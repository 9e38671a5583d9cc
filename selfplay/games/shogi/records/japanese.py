"""Moves, boards and handicaps in Japanese, as KIF writes them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.games.shogi.records.pieces import (
    bad_start,
    file_and_rank,
    first_hand,
    first_mover,
    first_squares,
    moved_kinds,
    start_of,
)
from goleague.selfplay.games.shogi.rules.handicaps import HANDICAPS
from goleague.selfplay.games.shogi.rules.notation import (
    EMPTY,
    HAND,
    colour_of,
    join_piece,
    kind_of,
    split_move,
)

NUMERALS = "一二三四五六七八九"
SIDE_NAMES, HANDICAP_SIDE_NAMES = {BLACK: "先手", WHITE: "後手"}, {BLACK: "下手", WHITE: "上手"}
SIDES = {name: side for names in (SIDE_NAMES, HANDICAP_SIDE_NAMES) for side, name in names.items()}

_ON_BOARD = "歩香桂銀角飛金玉と杏圭全馬龍"
_IN_MOVES = (*_ON_BOARD[:9], "成香", "成桂", "成銀", *_ON_BOARD[12:])
KINDS_BY_NAME = {name: kind for names in (_ON_BOARD, _IN_MOVES) for kind, name in enumerate(names)}
KINDS_BY_NAME |= {"王": KINDS_BY_NAME["玉"], "竜": KINDS_BY_NAME["龍"]}

_HANDICAP_NAMES = {
    **{"lance": "香", "right-lance": "右香", "bishop": "角", "rook": "飛車", "rook-lance": "飛香"},
    **{"two-piece": "二枚", "three-piece": "三枚", "four-piece": "四枚", "five-piece": "五枚"},
    **{"left-five-piece": "左五枚", "six-piece": "六枚", "left-seven-piece": "左七枚"},
    **{"right-seven-piece": "右七枚", "eight-piece": "八枚", "ten-piece": "十枚"},
}
NAMED_STARTS: dict[str, str | None] = {
    "平手": None,
    **{f"{name}落ち": HANDICAPS[book] for book, name in _HANDICAP_NAMES.items()},
}

_FILES = "１２３４５６７８９"
_WIDE_SPACE, _EDGE = "\u3000", "+" + "-" * 27 + "+"
_SQUARE = re.compile(r"([vV]?)([^\svV^])")
_HELD = re.compile(rf"([{_ON_BOARD[:7]}])(?:([0-9]{{1,2}})|(十?)([{NUMERALS}]?))")
_THE_REST = re.compile("残り(駒)?(全部|すべて|全て)?")


def japanese_of(moves: Sequence[int], start: str | None = None) -> list[str]:
    """Return each move of a legal line as in ７六歩(77), ２二角成(88), 同　銀(31) or ５五角打."""
    texts, last = [], None
    for move, kind in zip(moves, moved_kinds(moves, start), strict=True):
        origin, target, promotes = split_move(int(move))
        file, rank = file_and_rank(target)
        place = f"同{_WIDE_SPACE}" if target == last else _FILES[file - 1] + NUMERALS[rank - 1]
        source = "打" if origin >= HAND else "({}{})".format(*file_and_rank(origin))
        texts.append(place + _IN_MOVES[kind] + "成" * promotes + source)
        last = target
    return texts


def diagram_of(start: str | None) -> list[str]:
    """Return the lines of a board diagram, with both hands and the turn."""
    texts = [
        ("v" if colour_of(piece) == WHITE else " ") + (_ON_BOARD[kind_of(piece)] if piece else "・")
        for piece in first_squares(start)
    ]
    ranks = [f"|{''.join(texts[9 * row : 9 * row + 9])}|{NUMERALS[row]}" for row in range(9)]
    board = [f"  {' '.join(reversed(_FILES))}", _EDGE, *ranks, _EDGE]
    turn = ["後手番"] * (first_mover(start) == WHITE)
    return [_hand_line(start, WHITE), *board, _hand_line(start, BLACK), *turn]


def _hand_line(start: str | None, colour: int) -> str:
    texts = [
        _ON_BOARD[kind] + "十" * (count > 9) + NUMERALS[count % 10 - 1] * (count not in (1, 10))
        for kind, count in first_hand(start, colour)
    ]
    return f"{SIDE_NAMES[colour]}の持駒：{_WIDE_SPACE.join(texts) or 'なし'}"


def read_diagram(ranks: Sequence[str], hands: Mapping[int, str], to_play: int) -> str | None:
    """Return the start with these ranks, each without its edges. Raises BadGame."""
    if len(ranks) != 9:
        raise bad_start(f"its diagram has {len(ranks)} ranks, not 9")
    squares = []
    for rank in ranks:
        found = _SQUARE.findall(rank)
        if len(found) != 9 or any(name not in KINDS_BY_NAME and name != "・" for _, name in found):
            raise bad_start(f"{rank[:40]!r} is not a rank of 9 squares")
        squares += [
            EMPTY if name == "・" else join_piece(WHITE if mark else BLACK, KINDS_BY_NAME[name])
            for mark, name in found
        ]
    held, has_rest = Counter[int](), None
    for colour, text in hands.items():
        if _THE_REST.match(text):
            has_rest = colour
        elif _HELD.sub("", text).strip(" 、,") not in ("", "なし", "無し"):
            raise bad_start(f"{text[:40]!r} is not a hand such as 飛 歩二")
        for name, digits, tens, units in _HELD.findall(text):
            count = int(digits or 0) + 10 * len(tens) + (NUMERALS.index(units) + 1 if units else 0)
            held[join_piece(colour, KINDS_BY_NAME[name])] += count or 1
    return start_of(squares, held, to_play, has_rest)
