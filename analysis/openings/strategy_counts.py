"""Counts the players who chose each of a game's strategies, in all and by period."""

import numpy as np
import polars as pl

from goleague.analysis.corpus import BLACK_SCORE
from goleague.analysis.openings.frequency import FrequencyCounter
from goleague.analysis.openings.tree import OpeningTree
from goleague.selfplay.core.game_record import Array


class StrategyCounts:
    """A game has two players here, each of which belongs to its own period."""

    def __init__(self, tree: OpeningTree) -> None:
        is_counted = tree.is_counted.reshape(-1, 2)[tree.is_eligible].ravel()
        sides = np.flatnonzero(tree.is_eligible.repeat(2))
        black = tree.corpus.table.select(BLACK_SCORE).to_series().to_numpy()
        self._scores = np.column_stack([black, 1 - black]).ravel()
        self.groups = tree.analysis.strategies(tree.corpus.games.only(tree.is_eligible))
        self.players = int(is_counted.sum())
        self._counter = FrequencyCounter(tree)
        self._chosen = [
            (group, strategy, sides[group.is_chosen[..., index].ravel() & is_counted])
            for group in self.groups
            for index, strategy in enumerate(group.strategies)
        ]

    def table(self) -> pl.DataFrame:
        """Return a row for each strategy. Within a group the commonest comes first."""
        rows = [
            (group.name, strategy.name, strategy.pattern or None, len(sides), *self._results(sides))
            for group, strategy, sides in self._chosen
        ]
        columns = ["group", "name", "pattern", "count", "wins", "draws", "losses"]
        decided = pl.sum_horizontal("wins", "draws", "losses")
        table = pl.DataFrame(rows, columns, orient="row").with_columns(
            share=pl.col("count") / max(self.players, 1),
            score=pl.when(decided > 0).then((pl.col("wins") + pl.col("draws") / 2) / decided),
        )
        groups = table.partition_by("group")
        return pl.concat(it.sort("count", descending=True, maintain_order=True) for it in groups)

    def frequency(self) -> pl.DataFrame:
        """Return a row for each strategy in each period."""
        return pl.concat(
            self._counter.count_players(sides)
            .frequency()
            .select(
                pl.lit(group.name).alias("group"), pl.lit(strategy.name).alias("name"), pl.all()
            )
            for group, strategy, sides in self._chosen
        )

    def _results(self, sides: Array) -> list[int]:
        return [int((self._scores[sides] == score).sum()) for score in (1, 0.5, 0)]
