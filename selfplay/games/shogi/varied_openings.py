"""Level openings of shogi, for players who would otherwise repeat their games."""

from collections.abc import Iterator

import numpy as np

from goleague.selfplay.core.game import Opening
from goleague.selfplay.core.level_openings import LevelOpenings
from goleague.selfplay.games.shogi.rules.notation import EMPTY, split_move
from goleague.selfplay.games.shogi.rules.state import ShogiState, material_leads


class _ShogiOpenings(LevelOpenings[ShogiState]):
    """Reads a board of shogi."""

    def _key(self, state: ShogiState) -> str:
        return state.sfen.rpartition(" ")[0]

    def _lead(self, state: ShogiState) -> float:
        return float(material_leads(np.array([state.position]))[0])

    def _is_check(self, state: ShogiState) -> bool:
        return state.is_check

    def _king_moves(self, state: ShogiState, moves: list[int]) -> list[int]:
        king = int(state.board["kings"][state.to_play])
        return [move for move in moves if split_move(move)[0] == king]

    def _captures(self, state: ShogiState, moves: list[int]) -> list[int]:
        squares = state.board["squares"].tolist()
        return [move for move in moves if squares[split_move(move)[1]] != EMPTY]


def level_openings(start: str, line: Opening, seed: int) -> Iterator[Opening]:
    return _ShogiOpenings().after(ShogiState(start), line, seed)
