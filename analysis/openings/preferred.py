"""The line that a network prefers from each of some openings."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from goleague.analysis.openings.sequences import NamedSequences
from goleague.selfplay.core.game_record import GameRecord

if TYPE_CHECKING:
    from goleague.selfplay.players.analyzer import Analyzer

MOST_STUDIED = 24
"""Lines are searched, and games are played, from only this many of the openings listed."""
RESULTS = pl.Struct(dict.fromkeys(["wins", "draws", "losses"], pl.Int64))
"""The type of the columns `as_white` and `as_black`."""
_LINE_MOVES = 8


def most_studied(report: NamedSequences) -> pl.DataFrame:
    return report.sequences.head(MOST_STUDIED)


def with_preferred_lines(
    report: NamedSequences, analyzer: "Analyzer", visits: int
) -> NamedSequences:
    """Add the key `preferred` and its `preferred_text`. Each move has a search of its own."""
    analysis, game, keys = report.analysis, report.analysis.game, most_studied(report)["moves"]
    starts = [analysis.extend(GameRecord.of(game), key) for key in keys]
    states = [game.new_state() for _ in starts]
    for state, start in zip(states, starts, strict=True):
        state.replay(start.moves)
    for _ in range(_LINE_MOVES):
        if going := [state for state in states if not state.is_over]:
            positions = np.array([state.position for state in going])
            for state, found in zip(going, analyzer.search(positions, max(visits, 2)), strict=True):
                state.play(found.line[0])
    rows = []
    for state, start in zip(states, starts, strict=True):
        moves, colours = state.moves, game.colours(len(state.moves)).tolist()
        key = analysis.line_key(moves[len(start.moves) :], colours[len(start.moves) :])
        rows.append((key, analysis.text_after(start, key)))
    lines = pl.DataFrame(
        rows, dict.fromkeys(["preferred", "preferred_text"], pl.String), orient="row"
    )
    lines = pl.concat([lines, lines.clear(len(report.sequences) - len(lines))])
    limit = f"Only the first {MOST_STUDIED} openings have a preferred line, or results."
    return replace(
        report,
        sequences=report.sequences.hstack(lines),
        visits=visits,
        warnings=(*report.warnings, *[limit] * (len(report.sequences) > MOST_STUDIED)),
    )
