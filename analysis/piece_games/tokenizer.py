"""Lines for the opening tree, in a game whose pieces move."""

import numpy as np

from goleague.analysis.named_positions import PositionKeys
from goleague.analysis.tokenizer import Tokenizer, TokenRows
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import Array
from goleague.selfplay.core.packed_games import PackedGames


class PositionTokenizer(Tokenizer):
    """Tells transpositions by the positions themselves."""

    def __init__(self, game: Game, position_keys: PositionKeys) -> None:
        super().__init__(game, None)
        self._position_keys = position_keys

    def positions(self, games: PackedGames, rows: TokenRows, length: int) -> Array:
        """Each position stands as the first of the lines that reach it."""
        is_listed = np.isin(np.arange(len(games.lengths)), rows.game)
        keys = self._position_keys(games.only(is_listed), None, length)[:, length]
        of_rows = keys[np.cumsum(is_listed)[rows.game] - 1]
        _, firsts, position = np.unique(of_rows, return_index=True, return_inverse=True)
        lines: Array = rows.tokens[firsts[position], :length]
        return lines
