"""Write a game record as KIF, with a review's better moves as variations."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.game_record import Annotation, GameRecord
from goleague.selfplay.core.text_files import one_line
from goleague.selfplay.games.shogi.records.evaluations import figures_of
from goleague.selfplay.games.shogi.records.facts import (
    KIF_NAMES,
    facts_to_write,
    first_comments,
    names_to_write,
)
from goleague.selfplay.games.shogi.records.japanese import (
    HANDICAP_SIDE_NAMES,
    NAMED_STARTS,
    SIDE_NAMES,
    diagram_of,
    japanese_of,
)
from goleague.selfplay.games.shogi.records.kif_comments import evaluation_comment
from goleague.selfplay.games.shogi.records.kif_endings import end_lines

_START_NAMES = {start: name for name, start in NAMED_STARTS.items()}
_DECLARED = {"cp932": "Shift_JIS", "utf-8": "UTF-8"}
_MOVE_WIDTH = 13
_NOT_PLAIN = re.compile(r"[^\0-\x7f]|&(?=#)")


def to_kif(
    record: GameRecord,
    reasons: Iterable[str],
    annotations: Mapping[int, Annotation],
    pawn_scale: float,
    encoding: str,
) -> bytes:
    """`encoding` is `cp932` or `utf-8`."""
    named = _START_NAMES.get(record.start)
    sides = HANDICAP_SIDE_NAMES if named and record.start else SIDE_NAMES
    players = zip((sides[BLACK], sides[WHITE]), names_to_write(record), strict=True)
    word, summary = end_lines(record, sides)
    head = [
        f"#KIF version=2.0 encoding={_DECLARED[encoding]}",
        *(f"{name}：{value}" for name, value in facts_to_write(record, KIF_NAMES).items()),
        *([f"手合割：{named}"] if named else diagram_of(record.start)),
        *(f"{side}：{name}" for side, name in players),
        "手数----指手---------消費時間--",
        *(f"*{text}" for text in first_comments(record, reasons)),
    ]
    lines = [
        *(_escaped(line, encoding) for line in head),
        *_main_line(record, annotations, pawn_scale),
        *([f"{len(record.moves) + 1:4} {word}"] if word else []),
        summary,
        *_variations(record, annotations),
    ]
    return "\n".join([*lines, ""]).encode(encoding, "xmlcharrefreplace")


def _escaped(text: str, encoding: str) -> str:
    """Put a reference such as `&#233;` for each character that would not be read as it was."""

    def escape(found: re.Match[str]) -> str:
        is_kept = (
            found[0] != "&" and found[0].encode(encoding, "replace").decode(encoding) == found[0]
        )
        return found[0] if is_kept else f"&#{ord(found[0])};"

    return _NOT_PLAIN.sub(escape, text)


def _main_line(
    record: GameRecord, annotations: Mapping[int, Annotation], pawn_scale: float
) -> Iterator[str]:
    texts, used = japanese_of(record.moves.tolist(), record.start), [0, 0]
    for index, (text, figures) in enumerate(
        zip(texts, figures_of(record, pawn_scale), strict=True)
    ):
        annotation = annotations.get(index, Annotation())
        if figures.seconds is not None:
            used[index % 2] += (seconds := round(figures.seconds))
            text = _padded(text) + _clock(seconds, used[index % 2])
        yield f"{index + 1:4} {text}" + "+" * bool(len(annotation.better))
        yield from evaluation_comment(figures)
        yield from (f"*{one_line(line)}" for line in annotation.lines)
        if annotation.is_marked:
            yield f"&{'Mistake' if annotation.is_mistake else 'Notable'} {index + 1}"


def _padded(text: str) -> str:
    width = sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)
    return text + " " * max(1, _MOVE_WIDTH - width)


def _clock(seconds: int, total: int) -> str:
    so_far = f"{total // 3600:02}:{total // 60 % 60:02}:{total % 60:02}"
    return f"({seconds // 60:2}:{seconds % 60:02}/{so_far})"


def _variations(record: GameRecord, annotations: Mapping[int, Annotation]) -> Iterator[str]:
    """The last comes first, since each leaves the line before it that has a move of its number."""
    for index, annotation in sorted(annotations.items(), reverse=True):
        if len(annotation.better):
            line = japanese_of([*record.moves[:index].tolist(), *annotation.better], record.start)
            texts = [f"{number:4} {text}" for number, text in enumerate(line[index:], index + 1)]
            comment = [f"*{one_line(annotation.on_better)}"] * bool(annotation.on_better)
            yield from ("", f"変化：{index + 1}手", texts[0], *comment, *texts[1:])
