"""The commands that count over many games: `league openings`, `joseki` and `style`."""

from typing import Any

from goleague.analysis.corpus import Corpus
from goleague.analysis.game_analysis import analysis_of
from goleague.analysis.openings.sequences import OpeningQuery, Sequences, summarise_lines
from goleague.analysis.openings.tree import OpeningTree
from goleague.analysis.style import Style
from goleague.analysis.tokenizer import MAX_MOVES_READ
from goleague.league.queries.selection import (
    GameFiles,
    Selection,
    open_games,
    select,
    select_reference,
)
from goleague.selfplay.core.colours import COLOUR_NAMES
from goleague.selfplay.core.errors import LeagueError


class NoOpenings(LeagueError):
    """None of the games shows an opening that its players chose."""


def openings(
    games: GameFiles,
    selection: Selection | None = None,
    *,
    reference: GameFiles | None = None,
    **question: Any,
) -> Sequences:
    """Count and date whole-board lines from the first move.

    The keywords are the flags `length`, `top`, `sort`, `line`, `known`, `transpositions`,
    `after`, `between` and `adoption`.
    """
    return _lines(games, selection, reference, OpeningQuery(**question), in_corners=False)


def joseki(
    games: GameFiles,
    selection: Selection | None = None,
    *,
    reference: GameFiles | None = None,
    **question: Any,
) -> Sequences:
    """Count and date corner sequences, or whole-board lines on a Go board under 13×13.

    The keywords are those of `openings`. A game without joseki is refused.
    """
    return _lines(games, selection, reference, OpeningQuery(**question), in_corners=True)


def style(games: GameFiles, selection: Selection | None = None) -> Style:
    """Measure how the games of each period are played. A game without measures is refused."""
    with open_games(games) as source:
        corpus = select(source, selection or Selection())
    return analysis_of(corpus.game).style(corpus)


def build_tree(corpus: Corpus, in_corners: bool, name: str) -> OpeningTree:
    """Raises NoOpenings, which calls the games `name`, if the tree would be empty."""
    if not (tree := OpeningTree(corpus, in_corners)).root.end:
        raise NoOpenings(
            f"{name} has no game that its players began from the usual start, with "
            f"{COLOUR_NAMES[corpus.game.first_side]} first. Games with handicap or from a book say "
            "nothing of their openings."
        )
    return tree


def _lines(
    games: GameFiles,
    selection: Selection | None,
    reference: GameFiles | None,
    query: OpeningQuery,
    in_corners: bool,
) -> Sequences:
    with open_games(games) as source:
        corpus = select(source, selection or Selection(), MAX_MOVES_READ)
    tree = build_tree(corpus, in_corners, source.name)
    if reference is None:
        return summarise_lines(tree, query)
    known = OpeningTree(select_reference(reference, corpus.game, MAX_MOVES_READ), in_corners)
    if not known.root.end:
        raise LeagueError(
            "The reference has no game from an empty board.", "Give another --reference."
        )
    return summarise_lines(tree, query, known)
