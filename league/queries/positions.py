"""The opening explorer of the dashboard, and the heading of a game."""

from typing import NamedTuple

import numpy as np
import polars as pl

from goleague.analysis.corpus import Notice
from goleague.analysis.diagram import Diagram
from goleague.analysis.formatting import SIDE_NAMES
from goleague.analysis.named_positions import NamedOpening
from goleague.analysis.openings import explorer
from goleague.analysis.timeline import NOT_COUNTED
from goleague.analysis.tokenizer import MAX_LINE_MOVES
from goleague.league.queries.game_filters import OTHER_OPENINGS
from goleague.league.queries.game_lists import in_listed_order
from goleague.league.queries.game_terms import move_unit, own_results
from goleague.league.queries.league_view import LeagueView, cached_in_view
from goleague.league.queries.selection import SelectedGames, Selection
from goleague.selfplay.core.colours import COLOUR_NAMES, WHITE
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import GameRecord


class ExploredOpening(NamedTuple):
    """The position after an opening, the games that reach it, and what was played next."""

    length: int
    diagram: Diagram
    games: SelectedGames
    next_moves: pl.DataFrame
    """Its score is that of the side that begins a game."""
    other_name: str | None
    """The usual name of the line, if it was given as a mirror image of that."""
    opening: NamedOpening | None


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
        unit = move_unit(analysis)[1]
        raise LeagueError(f"Openings are followed for {MAX_LINE_MOVES} {unit}, not {length:,}.")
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
    if analysis.notation:
        texts = analysis.next_move_texts(record, map(corpus.game.parse_move, found["move"]))
        found = found.with_columns(move=pl.Series(texts, dtype=pl.String))
    if corpus.game.first_side == WHITE:
        found = found.rename({"black_score": "white_score"})
        found = found.with_columns(white_score=1 - pl.col("white_score"))
    numbers = {move: str(number) for number, move in enumerate(moves, start=1)}
    games = in_listed_order(SelectedGames(corpus.table.filter(among), account, corpus.notices))
    is_usual = analysis.read_line(name)[0] == moves
    diagram = analysis.diagram(record, numbers, heat)
    return ExploredOpening(
        length, diagram, games, found, None if is_usual else name, analysis.opening_of(record)
    )


def sides_differ(league: LeagueView, selection: Selection) -> bool:
    """Tell whether it matters to the explorer which colour's player must be selected."""
    return not np.array_equal(*league.corpus(selection).timeline.periods.T)


def describe_result(league: LeagueView, record: GameRecord) -> list[str]:
    """Return the result, and the ending, komi and handicap where they say more."""
    game = league.analysis(None).game
    if results := own_results(game):
        ending = [record.ending] * (record.ending != "unknown")
        return [results.get(str(record.winner)) or "No result", *ending]
    result = "Draw" if record.winner == "draw" else game.records().result_text(record)
    if result == f"{record.winner}+":  # The game has no margin.
        result = f"{SIDE_NAMES[result[0]]} wins"
    facts = [result or "No result"]
    if "komi" in game.rule_names():
        facts.append("komi unknown" if record.komi is None else f"komi {record.komi:g}")
    return facts + [f"handicap {record.handicap}"] * bool(record.handicap)
