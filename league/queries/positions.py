"""The boards that the dashboard shows: a game move by move, and the opening explorer."""

from typing import Any, NamedTuple

import polars as pl

from goleague.analysis.diagram import Diagram
from goleague.analysis.formatting import SIDE_NAMES
from goleague.analysis.openings.explorer import next_moves
from goleague.league.queries.league_view import LeagueView, cached_in_view
from goleague.league.queries.selection import Selection
from goleague.selfplay.core.colours import BLACK, COLOUR_NAMES
from goleague.selfplay.core.game_record import GameRecord, describe_note


class ExploredOpening(NamedTuple):
    """The position after an opening, and what was played next."""

    length: int
    diagram: Diagram
    next_moves: pl.DataFrame


@cached_in_view(256)
def explore(
    league: LeagueView, selection: Selection, line: str, period: int | None
) -> ExploredOpening:
    """`period` is an index into the timeline's labels, or None for all."""
    tree = league.tree(selection, False)
    moves, _ = tree.analysis.read_line(line)
    found = next_moves(tree, moves, period)
    heat = dict(found.explode("equivalents").select("equivalents", "share").drop_nulls().rows())
    numbers = {move: str(number) for number, move in enumerate(moves, start=1)}
    record = GameRecord.of(tree.corpus.game, moves)
    return ExploredOpening(len(moves), tree.analysis.diagram(record, numbers, heat), found)


def playback(league: LeagueView, record: GameRecord) -> dict[str, Any]:
    """Return all that the viewer in the browser needs to step through a game.

    Successive diagrams share most of their shapes, so each shape is sent once, in `shapes`.
    `toggles` lists for each position the indices of the shapes that appear or disappear.
    """
    analysis = league.analysis(record.size)
    indices: dict[str, int] = {}
    toggles, shown = [], set[str]()
    for diagram in analysis.diagrams(record):
        added = [shape for shape in dict.fromkeys(diagram.shapes) if shape not in shown]
        removed = shown.difference(diagram.shapes)
        toggles.append([indices.setdefault(shape, len(indices)) for shape in (*added, *removed)])
        shown = set(diagram.shapes)
    turns = []
    for index, move in enumerate(record.moves.tolist()):
        colour = int(record.colours[index])
        turn = {"title": f"{COLOUR_NAMES[colour]} {analysis.game.format_move(move)}"}
        turns.append(turn | {"side": COLOUR_NAMES[colour].lower()} | _evaluation(record, index))
    frame = Diagram(diagram.start, diagram.width, []).svg
    return {"svg": frame, "shapes": list(indices), "toggles": toggles, "turns": turns}


def describe_result(league: LeagueView, record: GameRecord) -> list[str]:
    """Return the result, and the komi and handicap in a game that has them."""
    game = league.game()
    result = "Draw" if record.winner == "draw" else game.records().result_text(record)
    if result == f"{record.winner}+":  # The game has no margin.
        result = f"{SIDE_NAMES[result[0]]} wins"
    facts = [result or "No result"]
    if "komi" in game.rule_names():
        facts.append("komi unknown" if record.komi is None else f"komi {record.komi:g}")
    return facts + [f"handicap {record.handicap}"] * bool(record.handicap)


def _evaluation(record: GameRecord, index: int) -> dict[str, Any]:
    if record.notes is None or not (note := record.notes[index])["visits"]:
        return {"note": "", "blackWins": None}
    colour, win = record.colours[index], float(note["win"])
    return {"note": describe_note(note, colour), "blackWins": win if colour == BLACK else 1 - win}
