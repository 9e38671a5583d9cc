"""A player's results against one opponent, in the games that pass through some named openings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from goleague.analysis.openings.preferred import RESULTS, most_studied
from goleague.analysis.openings.sequences import NamedSequences
from goleague.league.queries.selection import GameSource, read_moves
from goleague.selfplay.core.game_record import SIDES


def opponents_met(games: pl.DataFrame, player: str) -> list[str]:
    """The most frequent comes first."""
    met = pl.concat([games.filter(black=player)["white"], games.filter(white=player)["black"]])
    counts = met.drop_nulls().rename("name").value_counts()
    return counts.sort("count", "name", descending=[True, False])["name"].to_list()


def with_results(
    report: NamedSequences, league: GameSource, names: Sequence[str], opponent: str
) -> NamedSequences:
    """Count the games between one of `names` and the opponent that pass through each position."""
    analysis, table = report.analysis, report.analysis.named_positions()
    lines = [tuple(analysis.read_line(key)[0]) for key in most_studied(report)["moves"]]
    wanted, columns = table.keys_after(lines) if lines else np.zeros(0, np.uint64), {}
    for side, other in (SIDES, SIDES[::-1]):
        is_met = pl.col(side).is_in(names) & (pl.col(other) == opponent)
        games = league.games().filter(is_met, pl.col("winner").is_not_null())
        keys = np.zeros((0, 1), np.uint64)
        if len(games):
            keys = table.keys_along(read_moves(league, games, None), games["start"].to_list())
        winners = (games["winner"].filter((keys == key).any(axis=1)) for key in wanted)
        counts = [dict(_counted(them, side[0].upper(), other[0].upper())) for them in winners]
        padding = [None] * (len(report.sequences) - len(counts))
        columns[f"as_{side}"] = pl.Series([*counts, *padding], dtype=RESULTS)
    return replace(report, sequences=report.sequences.with_columns(**columns), opponent=opponent)


def _counted(winners: pl.Series, own: str, other: str) -> Iterator[tuple[str, Any]]:
    counts = ((winners == winner).sum() for winner in (own, "draw", other))
    return zip(RESULTS.to_schema(), counts, strict=True)
