"""Read the main line of a KIF file, or of several that have been joined."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.core.jit import Array, Record, kernel
from goleague.selfplay.core.notes import blank_notes
from goleague.selfplay.core.record_format import BadGame
from goleague.selfplay.core.text_files import one_line
from goleague.selfplay.games.shogi.records.draft import (
    MOST_PLIES,
    Draft,
    cut_short,
    illegal,
    unreadable,
)
from goleague.selfplay.games.shogi.records.facts import EXPORTER, NAME, read_facts
from goleague.selfplay.games.shogi.records.japanese import (
    KINDS_BY_NAME,
    NAMED_STARTS,
    NUMERALS,
    SIDES,
    read_diagram,
)
from goleague.selfplay.games.shogi.records.kif_comments import read_evaluation, seconds_in
from goleague.selfplay.games.shogi.records.kif_endings import read_end
from goleague.selfplay.games.shogi.records.pieces import first_board, first_mover, square_at
from goleague.selfplay.games.shogi.rules.board import kind_of, make_move, split_move
from goleague.selfplay.games.shogi.rules.moves import is_legal
from goleague.selfplay.games.shogi.rules.notation import HAND, SQUARES, join_move

_SIDE = "|".join(SIDES)
_FACT = re.compile(rf"({NAME})\s*[：:](.*)")
_HAND = re.compile(rf"({_SIDE})の持ち?駒")
_TURN = re.compile(rf"({_SIDE})番")
_RANK = re.compile(r"\|([^|]*)\|?")
_NUMBERED = re.compile(r"([0-9]{1,6})(?:\s+|(?=[▲△☗☖同])|$)(.*)")
_MOVE = re.compile(
    rf"[▲△☗☖]?(?:([1-9])([1-9{NUMERALS}])同?|同)\s*({'|'.join(KINDS_BY_NAME)})[右左直上引寄行]*"
    r"(不成|成|生|打)?\s*(?:\(([1-9])([1-9])\)|\(00\))?"
)
_LIKE_A_MOVE = re.compile(r"[▲△☗☖同0-9]|パス|$")
_CLOCK = re.compile(r"\(\s*([0-9]+:[0-9:.]+)\s*[/)]")
_BEGINS_GAME = re.compile(rf"#KIF|手数-|(?:{_SIDE}|手合割|開始日時|(?:{_SIDE})の持駒)[：:]")
_REFERENCE = re.compile(r"&#[0-9]{1,7};")
_IS_KI2 = "it is KI2, whose moves have no origin, and which is not read. Save it as KIF or CSA."


def parse_kif(lines: Iterable[str], pawn_scale: float) -> Iterator[GameRecord | BadGame]:
    """The last of the `lines` is empty, unless the file stops in the middle of one."""
    game = _KifGame()
    for line in lines:
        if game.has_moves and _BEGINS_GAME.match(line):
            yield game.result(pawn_scale)
            game = _KifGame()
        game.add(line.strip())
    if game.is_game:
        yield game.result(pawn_scale)


class _KifMove(NamedTuple):
    """A move as it is written, which may be illegal, and the kind of piece that it names."""

    text: str
    move: int
    kind: int


class _KifGame:
    """Collects the lines of one game."""

    def __init__(self) -> None:
        self.is_game = False
        self._names, self._hands = dict[int, str](), dict[int, str]()
        self._facts, self._ranks = list[tuple[str, str]](), list[str]()
        self._handicap, self._to_play = "", 0
        self._numbered = list[tuple[int, str]]()
        self._comments = list[list[str]]([[]])
        """Those before the first numbered line, and those after each."""
        self._summary, self._is_in_variation, self._is_ki2, self._last_line = "", False, False, ""

    @property
    def has_moves(self) -> bool:
        return bool(self._numbered or self._is_ki2)

    def add(self, line: str) -> None:
        self._last_line = line
        if not line or line[0] in "#&" or self._is_in_variation:
            return
        if line[0] == "*":
            self._comments[-1].append(line[1:])
        elif rank := _RANK.match(line):
            self._ranks.append(rank[1])
            self.is_game |= "・" in line
        elif fact := _FACT.match(line):
            self._add_fact(fact[1], one_line(fact[2]))
        elif turn := _TURN.match(line):
            self._to_play = SIDES[turn[1]]
        elif line.startswith("まで"):
            self._summary = unicodedata.normalize("NFKC", line)
        elif line[0] in "▲△☗☖▽":
            self.is_game = self._is_ki2 = True
        elif numbered := _NUMBERED.match(unicodedata.normalize("NFKC", line)):
            self.is_game |= bool(_MOVE.match(numbered[2]))
            if self.is_game and not numbered[2].startswith("8 7 6"):  # Those are a diagram's files.
                self._numbered.append((int(numbered[1]), numbered[2]))
                self._comments.append([])
        elif line.startswith("手数-"):
            self.is_game = True

    def _add_fact(self, name: str, value: str) -> None:
        if name in SIDES:
            self._names[SIDES[name]] = value
        elif hand := _HAND.fullmatch(name):
            self._hands[SIDES[hand[1]]] = unicodedata.normalize("NFKC", value)
        elif name == "手合割":
            self._handicap = value
        elif name == "変化":
            self._is_in_variation = True
        else:
            self._facts.append((name, value))
            return
        self.is_game = True

    def result(self, pawn_scale: float) -> GameRecord | BadGame:
        black, white = (
            self._unescaped(self._names.get(side, "")) or None for side in (BLACK, WHITE)
        )
        try:
            return self._draft(black, white).record(pawn_scale)
        except BadGame as refusal:
            return refusal.between(black, white)

    def _unescaped(self, text: str) -> str:
        """Our own files have references for the characters that Shift JIS lacks."""
        if "&#" not in text or all(name != EXPORTER for name, _ in self._facts):
            return text
        return one_line(_REFERENCE.sub(lambda reference: html.unescape(reference[0]), text))

    def _start(self) -> str | None:
        if self._ranks:
            is_handicap = NAMED_STARTS.get(self._handicap) is not None
            usual = WHITE if is_handicap else BLACK
            return read_diagram(self._ranks, self._hands, self._to_play or usual)
        name = self._handicap.replace("飛落", "飛車落").replace("左香", "香") or "平手"
        if (name := re.sub("落$", "落ち", name)) not in NAMED_STARTS:
            raise BadGame(
                f"its handicap, {name[:20]}, is not one of shogi's, and it has no board diagram. "
                "Add one, or leave the game out.",
                "with a bad start",
            )
        return NAMED_STARTS[name]

    def _draft(self, black: str | None, white: str | None) -> Draft:
        if self._is_ki2 and not self._numbered:
            raise BadGame(_IS_KI2, "in KI2")
        start = self._start()
        found, word = self._moves()
        moves = np.array([it.move for it in found], np.uint16)
        kinds = np.array([it.kind for it in found], np.uint16)
        plies = _follow(first_board(start).copy()[0], moves[:MOST_PLIES], kinds)
        bad_move = found[plies].text.rstrip() if plies < len(found) else ""
        if bad_move and not bad_move.endswith((")", "打")):
            raise BadGame(_IS_KI2, "in KI2")
        if plies < len(found) - 1 or plies == MOST_PLIES:
            raise illegal(plies, bad_move)
        facts = [(name, self._unescaped(value)) for name, value in self._facts]
        info = read_facts(facts, map(self._unescaped, self._comments[0]))
        draft = Draft(black, white, info, start, moves[:plies], *self._notes(plies, start))
        draft.illegal_move, draft.last_comments = bad_move, " ".join(self._comments[-1])
        draft.end = read_end(word, self._summary, info.get("勝者", ""), first_mover(start))
        if word and not draft.end and self._ends_in_numbered_line():
            raise cut_short(plies)
        return draft

    def _ends_in_numbered_line(self) -> bool:
        return self._last_line[:1].isdigit() and not self._is_in_variation

    def _moves(self) -> tuple[list[_KifMove], str]:
        """Return the moves, and the word that ends them."""
        found, target = list[_KifMove](), SQUARES
        for index, (number, text) in enumerate(self._numbered):
            move = _MOVE.match(text)
            is_whole = move and (move[5] or move[4] == "打")
            ends_file = index == len(self._numbered) - 1 and self._ends_in_numbered_line()
            if ends_file and not is_whole and _LIKE_A_MOVE.match(text):
                raise cut_short(index)
            if number != self._numbered[0][0] + index:
                cause = f"the line after move {index} has the number {number}. Correct the record."
                raise BadGame(cause, "with a missing move")
            if not move:
                moves_follow = any(_MOVE.match(later) for _, later in self._numbered[index:])
                if moves_follow or _LIKE_A_MOVE.match(text):
                    raise unreadable(index, text, "７六歩(77)")
                return found, text
            file, rank, name, change, from_file, from_rank = move.groups()
            if file:
                target = square_at(int(file), NUMERALS.find(rank) + 1 or int(rank))
            kind = KINDS_BY_NAME[name]
            origin = square_at(int(from_file), int(from_rank)) if from_file else HAND + kind
            found.append(_KifMove(move[0], join_move(origin, target, change == "成"), kind))
        return found, ""

    def _notes(self, plies: int, start: str | None) -> tuple[Array | None, bool]:
        """Return the notes, if anything is known, and whether they have evaluations."""
        notes, has_scores = blank_notes(plies), False
        side = 1 if first_mover(start) == BLACK else -1
        for index, (_, text) in enumerate(self._numbered[:plies]):
            if clock := _CLOCK.search(text):
                notes["seconds"][index] = seconds_in(clock[1])
            if comments := self._comments[index + 1]:
                has_scores |= read_evaluation(comments, notes[index], side * (-1) ** index)
        return notes if has_scores or not np.isnan(notes["seconds"]).all() else None, has_scores


@kernel
def _follow(board: Record, moves: Array, kinds: Array) -> int:
    """Returns how many of the moves are legal, and are made with pieces of these kinds."""
    for index, move in enumerate(moves):
        origin = split_move(int(np.int64(move)))[0]
        if not is_legal(board, move):
            return index
        if origin < HAND and kind_of(board.squares[origin]) != kinds[index]:
            return index
        make_move(board, move)
    return len(moves)
