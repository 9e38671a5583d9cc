"""`league openings` and `league joseki`."""

from typing import Any

from goleague.analysis.go.tokenizer import WINDOW
from goleague.analysis.openings.sequences import OpeningQuery, Sequences, survey
from goleague.analysis.openings.tree import OpeningTree, build_tree
from goleague.league.queries.selection import (
    Collection,
    Selection,
    open_collection,
    select,
    select_reference,
)
from goleague.selfplay.core.errors import LeagueError


class NoOpenings(LeagueError):
    pass


def openings(
    games: Collection,
    selection: Selection | None = None,
    *,
    reference: Collection | None = None,
    **question: Any,
) -> Sequences:
    """Whole-board lines from the first move.

    The keywords are the flags `length`, `top`, `sort`, `line`, `known`, `transpositions`,
    `after`, `between` and `adoption`.
    """
    return _survey(games, selection, reference, OpeningQuery(**question), in_corners=False)


def joseki(
    games: Collection,
    selection: Selection | None = None,
    *,
    reference: Collection | None = None,
    **question: Any,
) -> Sequences:
    """Corner sequences, or on a board under 13×13 whole-board lines. Keywords are `openings`'."""
    return _survey(games, selection, reference, OpeningQuery(**question), in_corners=True)


def require_games(tree: OpeningTree, name: str) -> OpeningTree:
    if not tree.root.end:
        raise NoOpenings(
            f"{name} has no game that its players began on an empty board, with Black first. "
            "Games with handicap or from a book say nothing of their openings."
        )
    return tree


def _survey(
    games: Collection,
    selection: Selection | None,
    reference: Collection | None,
    question: OpeningQuery,
    in_corners: bool,
) -> Sequences:
    with open_collection(games) as opened:
        tree = build_tree(select(opened, selection or Selection(), WINDOW), in_corners)
    require_games(tree, opened.name)
    if reference is None:
        return survey(tree, question)
    known = build_tree(select_reference(reference, tree.corpus.size, WINDOW), in_corners)
    if not known.root.end:
        raise LeagueError("The reference has no game from an empty board. Give another.")
    return survey(tree, question, known)
