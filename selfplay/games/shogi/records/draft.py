"""Make a record from what a reader has found in a file of either format."""

import re
from dataclasses import dataclass, field

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE, Winner
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.core.jit import Array, Record
from goleague.selfplay.core.record_format import BadGame
from goleague.selfplay.core.record_scanning import colours_before
from goleague.selfplay.core.scores import win_of
from goleague.selfplay.core.termination import winner_of
from goleague.selfplay.games.shogi.records.endings import (
    DECLARATION,
    FORFEIT,
    FOULS,
    IMPASSE,
    OWN_ENDINGS,
    UNKNOWN,
    WINNERS,
    StatedEnd,
)
from goleague.selfplay.games.shogi.records.facts import BOOK_MOVES, ENDING, EXPORTER, MOVE_NUMBER
from goleague.selfplay.games.shogi.records.pieces import pieces_given, turn_after
from goleague.selfplay.games.shogi.rules import notation
from goleague.selfplay.games.shogi.rules.state import positions_along

MOST_PLIES = 10_000
"""The longest mating problem has some 1,500."""

_SAYS_DECLARED = re.compile(r"(?i)declaration|宣言")
_COUNT = re.compile(r"[1-9][0-9]{0,5}")


@dataclass
class Draft:
    """One game as its file has it. `moves` are the legal ones."""

    black: str | None
    white: str | None
    info: dict[str, str]
    start: str | None
    moves: Array
    notes: Array | None = None
    has_scores: bool = False
    end: StatedEnd | None = None
    illegal_move: str = ""
    """A last move that broke the rules, as it is written."""
    last_comments: str = ""
    to_play: int = field(init=False)
    """Whose turn it is after the legal moves."""

    def __post_init__(self) -> None:
        self.to_play = turn_after(len(self.moves), self.start)

    def record(self, pawn_scale: float) -> GameRecord:
        """Raises BadGame."""
        info, notes, start = self.info, self.notes, self.start
        if info.pop(EXPORTER, None) and self.end is None:  # All our files have an end.
            raise cut_short(len(self.moves))
        winner, ending = self._outcome()
        if self.illegal_move:
            info.setdefault("GC", f"Move {len(self.moves) + 1}, {self.illegal_move}, is illegal.")
        if not len(self.moves) and self.to_play == WHITE:
            info["PL"] = "W"
        if _COUNT.fullmatch(number := info.pop(MOVE_NUMBER, "")):
            start = f"{(start or notation.START_SFEN).removesuffix(' 1')} {number}"
        if notes is not None and self.has_scores:
            wins = win_of(notes["lead"], pawn_scale)
            notes["win"] = np.where(notes["mate"], notes["mate"] > 0, wins)
        book_moves = _COUNT.fullmatch(info.pop(BOOK_MOVES, ""))
        return GameRecord(
            size=9,
            moves=self.moves,
            colours=colours_before(self.to_play, len(self.moves)),
            start=start,
            notes=notes,
            black=self.black,
            white=self.white,
            handicap=self._handicap(),
            winner=winner,
            ending=ending,
            book_moves=min(int(book_moves[0]), len(self.moves)) if book_moves else 0,
            info=info,
        )

    def _handicap(self) -> int:
        """A league's own games count as even, since it gives each side its turn at a start."""
        is_from_league = "GN" in self.info
        return pieces_given(self.start) if self.start and not is_from_league else 0

    def _outcome(self) -> tuple[Winner | None, str]:
        end, exact = self.end, self.info.pop(ENDING, None)
        if self.illegal_move:
            return self._after_illegal_move()
        if end is None:  # A mating problem is no game, and has no winner unless it says so.
            is_problem = not len(self.moves) or (self.start and not {"K", "k"} <= {*self.start})
            return (None, UNKNOWN) if is_problem else self._on_board()
        winner = end.winner(self.to_play)
        if exact in OWN_ENDINGS and (winner or exact == "void"):
            return winner, exact
        if end.ending == IMPASSE and _SAYS_DECLARED.search(self.last_comments):
            if self._last_position()["ending"] == notation.DECLARATION:
                return WINNERS[self.to_play], DECLARATION
        elif end.ending in (FORFEIT, "repetition"):
            by_rule = self._on_board()
            if by_rule[1] in FOULS and winner in (by_rule[0], "draw"):
                return by_rule
        return winner, end.ending

    def _after_illegal_move(self) -> tuple[Winner | None, str]:
        """Programs disagree on whether such a move passes the turn, but its player has lost."""
        opponent = BLACK + WHITE - self.to_play
        if self.end is None or self.end.victor is None:
            return None, UNKNOWN
        is_foul = self.end.ending == FORFEIT and self.end.victor in ("mover", "opponent")
        if is_foul or self.end.winner(opponent) == WINNERS[opponent]:
            return WINNERS[opponent], FORFEIT
        raise illegal(len(self.moves), self.illegal_move)

    def _on_board(self) -> tuple[Winner | None, str]:
        """A declaration has to be made, and the move cap is the tournament's to set."""
        position = self._last_position()
        if position["ending"] in (notation.UNFINISHED, notation.DECLARATION, notation.MOVE_CAP):
            return None, UNKNOWN
        value = int(position["value"])
        winner = winner_of(value if self.to_play == BLACK else -value)
        return winner, notation.ENDINGS[position["ending"]]

    def _last_position(self) -> Record:
        return positions_along(self.start or notation.START_SFEN, self.moves)[-1]


def illegal(plies: int, move: str) -> BadGame:
    """Return the refusal of a game in which `move` comes after so many legal ones."""
    if plies == MOST_PLIES:
        return BadGame(f"it is past the limit of {plies:,} moves. Shorten it.", "that are too long")
    cause = f"move {plies + 1}, {move}, is illegal. Correct the record there."
    return BadGame(cause, "with an illegal move")


def unreadable(plies: int, line: str, example: str) -> BadGame:
    cause = f"{line[:40]!r}, after move {plies}, is no move such as {example}. Correct it."
    return BadGame(cause, "with an unreadable move")


def cut_short(plies: int) -> BadGame:
    place = f"after move {plies}" if plies else "before its first move"
    return BadGame(f"it is cut short {place}. Fetch the file again.", "cut short")
