"""The kinds of notable games that only shogi has."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from goleague.analysis.formatting import SIDE_NAMES, counted
from goleague.analysis.notable import NotableGame
from goleague.analysis.piece_games.notable import PieceGameNotableFinder


class ShogiNotableFinder(PieceGameNotableFinder):
    """Also finds wins by declaration, by an entering king, and by the loser's perpetual check."""

    kinds = (
        *("upset", "comeback", "sacrifice", "mate"),
        *("declaration", "entering", "perpetual", "stage", "surprise"),
    )
    least_sacrifice, material_unit = 8, "point"  # A knight, which is also the opponent's gain.

    def declaration(self) -> Iterator[NotableGame]:
        """Yield the shortest games that were won by declaring."""
        for row in self._shortest("declaration"):
            winner, moves = SIDE_NAMES[row["winner"]], counted(row["moves"], "move")
            reason = f"{winner} wins by declaration after {moves}."
            yield NotableGame(row["id"], "declaration", row["moves"], reason)

    def entering(self) -> Iterator[NotableGame]:
        """Yield the other wins of a side whose king entered, the furthest behind first."""
        declared = self._corpus.table.filter(ending="declaration")["id"]
        moves = self._winners_moves.filter("enters", ~pl.col("id").is_in(declared.implode()))
        moves = moves.filter(pl.col("id").is_first_distinct())
        for row in moves.sort("lead", "id", descending=[False, True]).head(self._top).to_dicts():
            behind = f", {counted(-row['lead'], self.material_unit)} down" * (row["lead"] < 0)
            side, move = SIDE_NAMES[row["winner"]], self._name_in(row)
            reason = f"{side}'s king enters with {move}{behind}, and {side} wins."
            yield NotableGame(row["id"], "entering", row["move"], reason)

    def perpetual(self) -> Iterator[NotableGame]:
        """Yield the shortest games that were lost by perpetual check."""
        for row in self._shortest("perpetual check"):
            loser = "White" if row["winner"] == "B" else "Black"
            reason = f"{loser} repeats the position with checks, and so loses."
            yield NotableGame(row["id"], "perpetual", row["moves"], reason)

    def _shortest(self, ending: str) -> list[dict[str, Any]]:
        games = self._corpus.table.filter(self._is_counted.any(axis=1))
        games = games.filter(pl.col("winner").is_in(["B", "W"]), pl.col("moves") > 0, ending=ending)
        return games.sort("moves", "id", descending=[False, True]).head(self._top).to_dicts()
