"""Lines of chess for the opening tree."""

import numpy as np

from goleague.analysis.tokenizer import Tokenizer, TokenRows
from goleague.selfplay.core.game_record import Array
from goleague.selfplay.core.packed_games import PackedGames


class ChessTokenizer(Tokenizer):
    """Tells transpositions by the positions themselves."""

    def positions(self, games: PackedGames, rows: TokenRows, length: int) -> Array:
        """Each position stands as the first of the lines that reach it."""
        from goleague.analysis.chess.boards import position_keys

        is_listed = np.isin(np.arange(len(games.lengths)), rows.game)
        keys = position_keys(games.only(is_listed), None, length)[:, length]
        of_rows = keys[np.cumsum(is_listed)[rows.game] - 1]
        _, firsts, position = np.unique(of_rows, return_index=True, return_inverse=True)
        lines: Array = rows.tokens[firsts[position], :length]
        return lines
