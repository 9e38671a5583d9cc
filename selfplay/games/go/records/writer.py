"""Write a game record as SGF, with any annotations."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import version

import numpy as np
from sgfmill.sgf_grammar import Coarse_game_tree, escape_text, serialise_game_tree

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.game_record import (
    Annotation,
    Edit,
    GameRecord,
    describe_note,
    result_text,
)
from goleague.selfplay.core.notes import blank_notes
from goleague.selfplay.core.record_format import NOTABLE
from goleague.selfplay.games.go.rules.coords import to_sgf_point
from goleague.selfplay.games.go.rules.ruleset import Rules

_LETTERS = {BLACK: "B", WHITE: "W"}

_Node = dict[str, list[bytes]]


def to_sgf(
    record: GameRecord,
    reasons: Iterable[str] = (),
    annotations: Mapping[int, Annotation] | None = None,
) -> bytes:
    """Return one game tree, in UTF-8. Trees written one after another make a collection.

    `annotations` are by the index of their move.
    """
    tree = branch = _tree([_root(record, reasons)])
    edits = record.edits_by_move()
    notes = blank_notes(len(record.moves)) if record.notes is None else record.notes
    for index, (move, colour) in enumerate(zip(record.moves.tolist(), record.colours, strict=True)):
        if index in edits:
            branch.sequence.append(_setup(edits[index], record.size))
        annotation = (annotations or {}).get(index) or Annotation()
        if annotation.better:
            branch.children = [_tree([]), _variation(annotation, colour, record.size)]
            branch = branch.children[0]
        note = [describe_note(notes[index], colour)] if notes[index]["visits"] else []
        node = _move(move, colour, record.size, "\n".join(note + annotation.lines))
        if annotation.is_marked:
            node["HO"] = [b"1"]
            node |= {"TR": node[_LETTERS[colour]]} if move < record.size**2 else {}
        if annotation.is_mistake:
            node["BM"] = [b"1"]
        branch.sequence.append(node)
    data: bytes = serialise_game_tree(tree, wrap=None)
    return data


def rule_set(rules: Rules) -> str:
    """Return the nearest name of a rule set that SGF viewers know."""
    if rules.suicide:
        return "NZ" if rules.ko == "situational" else "Tromp-Taylor"
    return "AGA" if rules.ko == "situational" else "Chinese"


def _root(record: GameRecord, reasons: Iterable[str]) -> _Node:
    lines = [NOTABLE + " ".join(reason.split()) for reason in reasons]
    # Whole komi of three digits would be read as Fox's hundredths.
    komi = record.komi if record.komi is None else _decimal(record.komi, abs(record.komi) >= 100)
    texts = {
        **{"FF": 4, "GM": 1, "CA": "UTF-8", "AP": _application(), "SZ": record.size},
        **{"PB": record.black, "PW": record.white, "KM": komi, "HA": record.handicap},
        "RE": result_text(record),
        **record.info,
        "C": "\n".join([*lines, record.info.get("C", "")]).strip(),
    }
    root = {name: [_escaped(str(text))] for name, text in texts.items() if text}
    for name, colour in (("AB", BLACK), ("AW", WHITE)):
        if record.setup is not None and len(points := np.flatnonzero(record.setup == colour)):
            root[name] = [to_sgf_point(point, record.size).encode() for point in points.tolist()]
    return root


def _setup(edits: Sequence[Edit], size: int) -> _Node:
    node: _Node = {}
    for edit in edits:
        name = f"A{_LETTERS.get(edit.stone, 'E')}"
        node.setdefault(name, []).append(to_sgf_point(edit.point, size).encode())
    return node


def _escaped(text: str) -> bytes:
    """A value that ends in `(;GM[1` would look like a game that was cut short before the next."""
    return re.sub(rb"\[(?=\d\Z)", rb"\\[", escape_text(text.encode()))


@cache
def _application() -> str:
    return f"league:{version('goleague')}"


def _decimal(value: float, keeps_point: bool = False) -> str:
    return np.format_float_positional(value, trim="0" if keeps_point else "-")


def _move(move: int, colour: int, size: int, comment: str = "") -> _Node:
    node = {_LETTERS[colour]: [to_sgf_point(move, size).encode()]}
    return node | {"C": [_escaped(comment)]} if comment else node


def _variation(annotation: Annotation, colour: int, size: int) -> Coarse_game_tree:
    first, *rest = annotation.better
    colours = (BLACK + WHITE - colour, colour)
    later = [_move(move, colours[turn % 2], size) for turn, move in enumerate(rest)]
    return _tree([_move(first, colour, size, annotation.on_better), *later])


def _tree(nodes: list[_Node]) -> Coarse_game_tree:
    tree = Coarse_game_tree()
    tree.sequence = nodes
    return tree
