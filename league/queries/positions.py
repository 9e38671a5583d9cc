"""The boards that the dashboard shows: a game move by move, and the opening explorer."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from goleague.analysis.corpus import Notice
from goleague.analysis.diagram import Diagram
from goleague.analysis.formatting import SIDE_NAMES
from goleague.analysis.openings import explorer
from goleague.analysis.timeline import NOT_COUNTED
from goleague.analysis.tokenizer import MAX_LINE_MOVES
from goleague.league.queries.game_filters import OTHER_OPENINGS
from goleague.league.queries.game_lists import in_listed_order
from goleague.league.queries.league_view import LeagueView, cached_in_view
from goleague.league.queries.selection import SelectedGames, Selection
from goleague.selfplay.core.colours import BLACK, COLOUR_NAMES, WHITE
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import GameRecord, describe_note


class ExploredOpening(NamedTuple):
    """The position after an opening, the games that reach it, and what was played next."""

    length: int
    diagram: Diagram
    games: SelectedGames
    next_moves: pl.DataFrame
    other_name: str | None
    """The usual name of the line, if it was given as a mirror image of that."""


@cached_in_view(64)
def explore(
    league: LeagueView, selection: Selection, line: str, period: int | None, side: int
) -> ExploredOpening:
    """Count the games in which the player of the colour `side` is selected.

    `period` is an index into the timeline's labels, which that player must have, or None for all.
    """
    tree = league.tree(selection, False)
    analysis, corpus = tree.analysis, tree.corpus
    record = analysis.extend(GameRecord.of(corpus.game), line)
    if (length := len(moves := record.moves.tolist())) > MAX_LINE_MOVES:
        raise LeagueError(f"Openings are followed for {MAX_LINE_MOVES} moves, not {length:,}.")
    if not (has_line := explorer.games_with(tree, record, tree.is_eligible)).any():
        analysis.replay(record, "The line").require_legal(0)

    colour, account = COLOUR_NAMES[side], tree.account
    periods, among = corpus.timeline.periods[:, int(side == WHITE)], tree.is_eligible
    masks = {Notice(f"in which {colour}'s moves do not count"): periods != NOT_COUNTED}
    if period is not None:
        other = f"in which {colour} is " * sides_differ(league, selection) + "from another period"
        masks[Notice(other)] = periods == period
    masks[OTHER_OPENINGS] = has_line
    for cause, kept in masks.items():
        account, among = account.without(int((among & ~kept).sum()), cause), among & kept

    found, name = explorer.next_moves(tree, record, among), explorer.usual_name(tree, record)
    heat = dict(found.explode("equivalents").select("equivalents", "share").drop_nulls().rows())
    numbers = {move: str(number) for number, move in enumerate(moves, start=1)}
    games = in_listed_order(SelectedGames(corpus.table.filter(among), account, corpus.notices))
    is_usual = analysis.read_line(name)[0] == moves
    diagram = analysis.diagram(record, numbers, heat)
    return ExploredOpening(length, diagram, games, found, None if is_usual else name)


def sides_differ(league: LeagueView, selection: Selection) -> bool:
    """Tell whether it matters to the explorer which colour's player must be selected."""
    return not np.array_equal(*league.corpus(selection).timeline.periods.T)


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
