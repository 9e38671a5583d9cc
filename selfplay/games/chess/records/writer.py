"""Write a game record as PGN, with comments as fastchess writes them."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from goleague.selfplay.core.colours import WHITE
from goleague.selfplay.core.game_record import Annotation, GameRecord
from goleague.selfplay.core.record_format import NOTABLE, exporter
from goleague.selfplay.core.scores import pawns_of
from goleague.selfplay.core.text_files import one_line
from goleague.selfplay.games.chess.records.endings import RESULTS, describe_ending, termination_of
from goleague.selfplay.games.chess.records.san import move_number, movetext, san_of
from goleague.selfplay.games.chess.records.starts import start_tags
from goleague.selfplay.games.chess.records.tags import EXPORTER, dotted, format_tag

_WIDTH = 79
_MISTAKE, _DIAGRAM = "$2", "$220"
_NO_TAGS = ("C", "GC", "PB", "PW", "PL", "Variant")
_LONG_WORD = re.compile(r"\S{70}(?=\S)")  # pgn-extract complains of what it cannot wrap.
_BRACES = str.maketrans("{}", "()")


def to_pgn(
    record: GameRecord,
    reasons: Iterable[str] = (),
    annotations: Mapping[int, Annotation] | None = None,
) -> bytes:
    """Return one game in UTF-8. `annotations` are by the index of their move."""
    tags = "\n".join(format_tag(key, value) for key, value in _tags(record).items())
    words = [
        *_comment(" ".join(NOTABLE + reason for reason in reasons)),
        *_comment(record.info.get("C", "")),
        *_moves(record, annotations or {}),
        *_comment(record.info.get("GC", "")),
        RESULTS[record.winner],
    ]
    return f"{tags}\n\n{_wrapped(words)}\n\n".encode()


def _tags(record: GameRecord) -> dict[str, str]:
    info = record.info
    roster = {
        "EV": info.get("EV", "?"),
        "Site": info.get("Site", "?"),
        "DT": dotted(info.get("DT", "????.??.??")),
        "RO": info.get("RO", "?"),
        "White": info.get("PW") or record.white or "?",
        "Black": info.get("PB") or record.black or "?",
        "Result": RESULTS[record.winner],
    }
    others = {key: value for key, value in info.items() if key not in (*roster, *_NO_TAGS)}
    if termination := termination_of(record.ending):
        others.setdefault("Termination", termination)
    others["PlyCount"] = str(len(record.moves))
    return roster | start_tags(record.start, info) | others | {EXPORTER: exporter()}


def _moves(record: GameRecord, annotations: Mapping[int, Annotation]) -> Iterator[str]:
    """Yield the pieces of text between which a line may break."""
    figures, ending = _figures(record), describe_ending(record.ending, record.winner)
    if not figures:
        yield from _comment(ending)
    elif ending:
        figures[-1] = ", ".join(filter(None, [figures[-1], ending]))
    needs_number = True
    for index, san in enumerate(san_of(record.moves, record.start)):
        needs_number = needs_number or record.colours[index] == WHITE
        words = [move_number(index, record.start), san] if needs_number else [san]
        if annotation := annotations.get(index):
            words += [_MISTAKE] * annotation.is_mistake + [_DIAGRAM] * annotation.is_marked
        yield " ".join([*words, f"{{{figures[index]}}}"] if figures[index] else words)
        if annotation:
            yield from _comment(" ".join(annotation.lines))
            yield from _variation(record, index, annotation)
        needs_number = annotation is not None


def _figures(record: GameRecord) -> list[str]:
    """Return the comment on each move that match runners write. It may be empty."""
    if record.notes is None:
        texts = [""] * len(record.moves)
    else:
        notes = record.notes
        pawns = np.where(np.isnan(notes["lead"]), pawns_of(notes["win"]), notes["lead"])
        columns = (notes[name].tolist() for name in ("mate", "depth", "seconds", "visits"))
        texts = list(map(_evaluation, record.colours.tolist(), pawns.tolist(), *columns))
    texts[: record.book_moves] = ["book"] * len(texts[: record.book_moves])
    return texts


def _evaluation(
    colour: int, pawns: float, mate: int, depth: int, seconds: float, nodes: int
) -> str:
    time = "" if math.isnan(seconds) else f"{seconds:.3f}s"
    if math.isnan(pawns) and not mate:
        return time
    if not (depth or time):  # It is an annotator's, and not the player's own.
        side = 1 if colour == WHITE else -1
        moves = side * int(mate / 2)
        return f"[%eval #{moves}]" if mate else f"[%eval {side * pawns:z.2f}]"
    score = f"{mate:+d}".replace("+", "+M").replace("-", "-M") if mate else f"{pawns:+z.2f}"
    text = f"{score.replace('+0.00', '0.00')}/{depth} {time}".rstrip()
    return f"{text}, n={nodes}" if nodes else text


def _variation(record: GameRecord, index: int, annotation: Annotation) -> list[str]:
    if not len(annotation.better):
        return []
    line = [*record.moves[:index].tolist(), *annotation.better]
    words = movetext(line, record.start, index).split() + _comment(annotation.on_better)
    words[0] = f"({words[0]}"
    words[-1] += ")"
    return words


def _comment(text: str) -> list[str]:
    """No line may begin with what a reader would take for a tag or for an escape."""
    text = _LONG_WORD.sub(r"\g<0> ", one_line(text).translate(_BRACES))
    return re.split(r" (?![%\[])", f"{{{text}}}") if text else []


def _wrapped(words: Iterable[str]) -> str:
    lines: list[str] = []
    for word in words:
        if lines and len(lines[-1]) + len(word) < _WIDTH:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return "\n".join(lines)
