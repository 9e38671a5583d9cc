"""The kinds of notable games that need material or checkmate."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import ClassVar, cast

import polars as pl

from goleague.analysis.corpus import IS_PLAYED_OUT
from goleague.analysis.formatting import SIDE_NAMES, counted
from goleague.analysis.game_analysis import analysis_of
from goleague.analysis.notable import NotableFinder, NotableGame
from goleague.analysis.piece_games.analysis import PieceGameAnalysis
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.game_record import GameRecord

_MOVES_BEHIND = 4  # Moves of the winner's.
_CONFIDENT = 0.6  # An expected score.


class PieceGameNotableFinder(NotableFinder):
    """Also finds sacrifices that win, and the quickest mates."""

    least_sacrifice: ClassVar[int]
    """A side that is behind by no more than half of this is about level."""
    material_unit: ClassVar[str]

    def sacrifice(self) -> Iterator[NotableGame]:
        """Yield the wins of a side that let material be taken, and then stayed behind for a while.

        A player who did not then think itself better had lost the material, and not given it.
        """
        return islice(self._sacrifices(), self._top)

    def mate(self) -> Iterator[NotableGame]:
        """Yield the shortest games from the usual start that end in checkmate."""
        mates = self._winners_moves.filter("mates", "has_usual_start")
        for row in mates.sort("move", "id", descending=[False, True]).head(self._top).to_dicts():
            reason = f"{SIDE_NAMES[row['winner']]} mates with {self._name_in(row)}."
            yield NotableGame(row["id"], "mate", row["move"], reason)

    def _sacrifices(self) -> Iterator[NotableGame]:
        lead, least = pl.col("lead"), self.least_sacrifice
        later = [lead.shift(-step).over("id") for step in range(1, _MOVES_BEHIND + 1)]
        is_lasting = later[-1].is_not_null() | pl.col("mates").any().over("id")
        was_level = (lead >= -least / 2) & (lead.shift().over("id") >= -least)
        moves = self._winners_moves.with_columns(behind=-pl.max_horizontal(later))
        moves = moves.filter("is_answered_by_capture", was_level, is_lasting)
        moves = moves.filter(pl.col("behind") >= least)
        moves = moves.sort("behind", "id", descending=True, maintain_order=True)
        for row in moves.filter(pl.col("id").is_first_distinct()).iter_rows(named=True):
            ((_, record),) = self._records([row["id"]])
            if record.notes is None or not record.notes["win"][row["move"] + 1] < _CONFIDENT:
                reason = (
                    f"after {self._move_name(record, row['move'])} {SIDE_NAMES[row['winner']]} "
                    f"plays on at least {counted(row['behind'], self.material_unit)} down, and "
                    "wins."
                )
                yield NotableGame(row["id"], "sacrifice", row["move"], reason)

    @cached_property
    def _analysis(self) -> PieceGameAnalysis:
        return cast(PieceGameAnalysis, analysis_of(self._corpus.game))

    @cached_property
    def _winners_moves(self) -> pl.DataFrame:
        """A row for each move that the winner of a game chose, with the columns of its event."""
        table, parts = self._corpus.table, []
        facts = table.select(
            "id", "winner", "book_moves", has_usual_start=pl.col("start").is_null()
        )
        winners = table["winner"].replace_strict({"B": BLACK, "W": WHITE}, default=0).to_numpy()
        for first, games in self._corpus.games.parts():
            starts = table["start"].slice(first, len(games.lengths)).to_list()
            events, (game, turn) = self._analysis.boards.move_events(games, starts), games.places()
            kept = games.colours == winners[first + game]
            kept &= self._is_counted[first + game, games.colours - BLACK]
            moves = pl.DataFrame(events).with_columns(
                move=turn + 1, is_answered_by_capture=pl.col("captures").shift(-1)
            )
            parts.append(moves.filter(kept).hstack(facts[first + game[kept]]))
        is_won = pl.col("id").is_in(table.filter(IS_PLAYED_OUT)["id"].implode())
        return pl.concat(parts).filter(is_won, pl.col("move") > pl.col("book_moves"))

    def _name_in(self, row: dict[str, int]) -> str:
        ((_, record),) = self._records([row["id"]])
        return self._move_name(record, row["move"])

    def _move_name(self, record: GameRecord, move: int) -> str:
        text = self._analysis.move_texts(record.first(move))[-1]
        return f"{self._analysis.move_number(move - 1, record.start)} {text}"
