"""The commands that count over many games: `league openings`, `joseki` and `style`."""

from typing import Any

from goleague.analysis.corpus import Corpus
from goleague.analysis.game_analysis import analysis_of
from goleague.analysis.openings.sequences import (
    NamedSequences,
    OpeningQuery,
    Sequences,
    summarise_lines,
)
from goleague.analysis.openings.tree import OpeningTree
from goleague.analysis.style import Style
from goleague.analysis.tokenizer import MAX_MOVES_READ
from goleague.league.queries.selection import (
    GameFiles,
    GameSource,
    Selection,
    open_games,
    select,
    select_reference,
)
from goleague.league.store.schema import IMPORTED
from goleague.selfplay.core.colours import COLOUR_NAMES
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import FilePath
from goleague.selfplay.networks.loader import Loader, UserFunction


class NoOpenings(LeagueError):
    """None of the games shows an opening that its players chose."""


def openings(
    games: GameFiles,
    selection: Selection | None = None,
    *,
    reference: GameFiles | None = None,
    net: FilePath | None = None,
    against: str | None = None,
    visits: int | None = None,
    loader: UserFunction | None = None,
    encoding: UserFunction | None = None,
    heads: str | None = None,
    device: str = "auto",
    **question: Any,
) -> Sequences:
    """Count and date whole-board lines from the first move, or a game's named positions.

    The other keywords are the flags `length`, `top`, `sort`, `line`, `opening`, `known`,
    `transpositions`, `after`, `between` and `adoption`.

    In shogi the result also has the players' `strategies`: their rooks and their castles.

    Named positions also get the line that `net` prefers, which is by default the last checkpoint,
    and its results `against` a player in the league's games. `match_openings` plays more.
    """
    query, selection = OpeningQuery(**question), selection or Selection()
    with open_games(games, selection=selection) as source:
        report = _lines(source, selection, reference, query, in_corners=False)
        is_asked = net is not None or against is not None or visits is not None
        if not isinstance(report, NamedSequences):
            if is_asked:
                raise LeagueError(
                    f"The openings of {report.analysis.game.name} are not named by position.",
                    "Leave out --net, --against and --visits. `league ask` and `league match "
                    "--opening` study one line.",
                )
            return report
        if not is_asked and source.reader.games_by_source().keys() == {IMPORTED}:
            return report
        from goleague.league.queries.opening_study import StudyQuery, study_openings

        study = StudyQuery(net, against, visits, Loader.of(loader, encoding, heads), device)
        return study_openings(report, source, selection, study)


def joseki(
    games: GameFiles,
    selection: Selection | None = None,
    *,
    reference: GameFiles | None = None,
    **question: Any,
) -> Sequences:
    """Count and date corner sequences, or whole-board lines on a Go board under 13×13.

    The keywords are the flags that it shares with `openings`. A game without joseki is refused.
    """
    query = OpeningQuery(**question)
    with open_games(games, selection=selection) as source:
        return _lines(source, selection or Selection(), reference, query, in_corners=True)


def style(games: GameFiles, selection: Selection | None = None) -> Style:
    """Measure how the games of each period are played. A game without measures is refused."""
    with open_games(games, selection=selection) as source:
        corpus = select(source, selection or Selection())
    return analysis_of(corpus.game).style(corpus)


def build_tree(corpus: Corpus, in_corners: bool, name: str) -> OpeningTree:
    """Raises NoOpenings, which calls the games `name`, if the tree would be empty."""
    if not (tree := OpeningTree(corpus, in_corners)).root.end:
        uneven = "from a set-up position" if corpus.game.start_notation else "with handicap"
        raise NoOpenings(
            f"{name} has no game that its players began from the usual start, with "
            f"{COLOUR_NAMES[corpus.game.first_side]} first. Games {uneven} or from a book "
            "say nothing of their openings."
        )
    return tree


def _lines(
    source: GameSource,
    selection: Selection,
    reference: GameFiles | None,
    query: OpeningQuery,
    in_corners: bool,
) -> Sequences:
    corpus = select(source, selection, MAX_MOVES_READ)
    tree = build_tree(corpus, in_corners, source.name)
    if reference is None:
        return summarise_lines(tree, query)
    known = OpeningTree(select_reference(reference, corpus.game, MAX_MOVES_READ), in_corners)
    if not known.root.end:
        start = "the usual start" if corpus.game.start_notation else "an empty board"
        raise LeagueError(f"The reference has no game from {start}.", "Give another --reference.")
    return summarise_lines(tree, query, known)
