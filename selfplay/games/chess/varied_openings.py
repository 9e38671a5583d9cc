"""Level openings of chess, for players who would otherwise repeat their games."""

from collections.abc import Iterator

import numpy as np

from goleague.selfplay.core.game import Opening
from goleague.selfplay.core.level_openings import LevelOpenings
from goleague.selfplay.games.chess.rules.notation import KING, split_move
from goleague.selfplay.games.chess.rules.state import ChessState, material_leads


class _ChessOpenings(LevelOpenings[ChessState]):
    """Reads a board of chess."""

    def _key(self, state: ChessState) -> str:
        return state.fen.split()[0]

    def _lead(self, state: ChessState) -> float:
        return float(material_leads(np.array([state.position]))[0])

    def _is_check(self, state: ChessState) -> bool:
        return state.is_check

    def _king_moves(self, state: ChessState, moves: list[int]) -> list[int]:
        kings = int(state.board["pieces"][KING])
        return [move for move in moves if kings >> split_move(move)[0] & 1]

    def _captures(self, state: ChessState, moves: list[int]) -> list[int]:
        opposing = int(state.board["sides"][0]) ^ int(state.board["sides"][state.to_play])
        return [move for move in moves if opposing >> split_move(move)[1] & 1]


def level_openings(start: str, line: Opening, seed: int) -> Iterator[Opening]:
    return _ChessOpenings().after(ChessState(start), line, seed)
