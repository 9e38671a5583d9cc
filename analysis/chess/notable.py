"""The kinds of notable games that only chess has."""

from collections.abc import Iterator

import polars as pl

from goleague.analysis.formatting import SIDE_NAMES
from goleague.analysis.notable import NotableGame
from goleague.analysis.piece_games.notable import PieceGameNotableFinder
from goleague.selfplay.games.chess.rules.notation import BISHOP, KNIGHT, ROOK

_PIECES = {KNIGHT: "knight", BISHOP: "bishop", ROOK: "rook"}


class ChessNotableFinder(PieceGameNotableFinder):
    """Also finds the winners' underpromotions."""

    kinds = ("upset", "comeback", "sacrifice", "mate", "underpromotion", "stage", "surprise")
    least_sacrifice, material_unit = 2, "pawn"

    def underpromotion(self) -> Iterator[NotableGame]:
        """Those that give mate or check come first, and then those of the latest games."""
        moves = self._winners_moves.filter(pl.col("promotion").is_in(list(_PIECES)))
        moves = moves.sort("mates", "checks", "id", descending=True, maintain_order=True)
        for row in moves.filter(pl.col("id").is_first_distinct()).head(self._top).to_dicts():
            side, piece = SIDE_NAMES[row["winner"]], _PIECES[row["promotion"]]
            reason = f"{side} promotes to a {piece} with {self._name_in(row)}, and wins."
            yield NotableGame(row["id"], "underpromotion", row["move"], reason)
