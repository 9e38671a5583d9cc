"""Tic-tac-toe behind the Game interface. What needs Numba is imported only when it is asked for."""

from dataclasses import dataclass

from goleague.selfplay.core.colours import WHITE
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game, SearchConstants
from goleague_tictactoe.records import TabLines
from goleague_tictactoe.symmetries import SYMMETRIES

SQUARES = [column + row for row in "321" for column in "abc"]


@dataclass(frozen=True)
class TicTacToe(Game):
    name, version, first_side = "tictactoe", 1, WHITE
    max_moves, typical_moves, max_legal, policy_size = 9, 8, 9, 18
    symmetries = SYMMETRIES
    search_constants = SearchConstants(
        dirichlet_alpha=2.0, temperature_half_life=3, first_resignation=9
    )

    size: int = 3

    def __post_init__(self):
        if self.size != 3:
            raise LeagueError(f"size must be 3 for tic-tac-toe, not {self.size}.")

    def __str__(self):
        return "tic-tac-toe"

    @property
    def kernels(self):
        from goleague_tictactoe.rules import COMPILED_RULES

        return COMPILED_RULES

    def new_state(self, seed=0):
        from goleague.selfplay.core.jit import blank
        from goleague.selfplay.core.state import State

        position = blank(self.kernels.position)
        position["to_play"] = self.first_side
        return State(position, self.max_moves, self.format_move, seed)

    def ending(self, position):
        return "full board" if position["move_count"] == 9 else "three in a row"

    def parse_move(self, text):
        if text.lower() not in SQUARES:
            raise ValueError(f"{text[:40]!r} is not a square from a1 to c3")
        return SQUARES.index(text.lower())

    def format_move(self, move):
        return SQUARES[move]

    def fingerprint(self, moves):
        return min(int("".join(map(str, [1, *symmetry[moves]]))) for symmetry in SYMMETRIES)

    @classmethod
    def encoders(cls):
        from goleague_tictactoe.features import MarksEncoder

        return {MarksEncoder.name: MarksEncoder()}

    @classmethod
    def records(cls):
        return TabLines(cls())
