"""Write a game record as CSA V3.0, with evaluations as floodgate has them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.game_record import Annotation, GameRecord
from goleague.selfplay.core.text_files import one_line
from goleague.selfplay.games.shogi.records.csa_moves import PIECE_CODES
from goleague.selfplay.games.shogi.records.csa_reader import CSA_ENDS
from goleague.selfplay.games.shogi.records.csa_starts import SIGNS, square_digits, start_statements
from goleague.selfplay.games.shogi.records.endings import FORFEIT, StatedEnd, end_to_write
from goleague.selfplay.games.shogi.records.evaluations import MoveFigures, figures_of
from goleague.selfplay.games.shogi.records.facts import (
    CSA_NAMES,
    facts_to_write,
    first_comments,
    names_to_write,
)
from goleague.selfplay.games.shogi.records.pieces import first_mover, moved_kinds
from goleague.selfplay.games.shogi.rules.notation import HAND, PROMOTED, SQUARES, split_move

_STANDARD_FACT = re.compile(
    r"EVENT|SITE|START_TIME|END_TIME|TIME_LIMIT|TIME[+-]?|OPENING|MAX_MOVES|JISHOGI|NOTE"
)
_WORDS = {end: word for word, end in reversed(CSA_ENDS.items())}
_WORDS[StatedEnd("opponent", "checkmate")] = "TORYO"  # Programs take TSUMI for no result.
_DIGITS = [square_digits(square) for square in range(SQUARES)]


def to_csa(
    record: GameRecord,
    reasons: Iterable[str],
    annotations: Mapping[int, Annotation],
    pawn_scale: float,
) -> bytes:
    """Return one game in UTF-8. Facts that the standard lacks are comments."""
    sente, gote = names_to_write(record)
    lines = ["'CSA encoding=UTF-8", "V3.0", f"N+{sente}", f"N-{gote}"]
    for name, value in facts_to_write(record, CSA_NAMES).items():
        lines.append(f"${name}:{value}" if _STANDARD_FACT.fullmatch(name) else f"'${name}:{value}")
    lines += start_statements(record.start, first_mover(record.start))
    lines += map(_comment, first_comments(record, reasons))
    moves = record.moves.tolist()
    texts = zip(csa_of(moves, record.start), figures_of(record, pawn_scale), strict=True)
    for index, (text, figures) in enumerate(texts):
        lines += [text, *_figures(figures)]
        if annotation := annotations.get(index):
            lines += map(_comment, annotation.lines)
            if len(annotation.better):
                better = csa_of([*moves[:index], *annotation.better], record.start)[index:]
                lines.append(_comment(" ".join([annotation.on_better, *better])))
    return "\n".join([*lines, f"%{_end(record)}", ""]).encode()


def csa_of(moves: Sequence[int], start: str | None = None) -> list[str]:
    """Return each move of a legal line as in `+7776FU`."""
    texts, colour = [], first_mover(start)
    for move, kind in zip(moves, moved_kinds(moves, start), strict=True):
        origin, target, promotes = split_move(move)
        squares = ("00" if origin >= HAND else _DIGITS[origin]) + _DIGITS[target]
        texts.append(SIGNS[colour] + squares + PIECE_CODES[kind + PROMOTED * promotes])
        colour = BLACK + WHITE - colour
    return texts


def _figures(figures: MoveFigures) -> Iterator[str]:
    if figures.seconds is not None:
        yield f"T{figures.seconds:.3f}".rstrip("0").rstrip(".")
    if figures.score is not None:
        yield f"'** {figures.score}" + f" #{figures.nodes}" * bool(figures.nodes)
    if figures.depth or figures.mate:
        yield f"'depth={figures.depth}" + f" mate={figures.mate}" * bool(figures.mate)


def _comment(text: str) -> str:
    return f"'* {one_line(text)}"


def _end(record: GameRecord) -> str:
    """A loss on the other side's turn can be written only as an illegal action."""
    end = end_to_write(record)
    if end.victor == "draw":
        return _WORDS.get(end, "HIKIWAKE")
    return _WORDS.get(end) or _WORDS[StatedEnd(record.winner, FORFEIT)]
