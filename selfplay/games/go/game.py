"""Go behind the Game interface."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.game import Game, Opening
from goleague.selfplay.core.programs import find_program
from goleague.selfplay.games.go import players
from goleague.selfplay.games.go.rules import coords
from goleague.selfplay.games.go.rules.ruleset import MAX_SIZE, Rules, default_komi

if TYPE_CHECKING:
    from goleague.selfplay.core.record_format import RecordFormat

_MOVES_A_POINT = 0.8
_OPENING_WORD = re.compile(r"([BW])\[([a-z])([a-z])\]|[^\s,;]+")


@dataclass(frozen=True)
class Go(Rules, Game):
    """Its fields are those of `Rules`. `coords` says how moves are numbered."""

    name = "go"
    version = 1
    first_side = BLACK

    @classmethod
    def _complete(cls, rules: dict[str, Any]) -> dict[str, Any]:
        size = rules.get("size", MAX_SIZE)
        return rules | {"size": size, "komi": float(rules.get("komi", default_komi(size)))}

    @property
    def max_moves(self) -> int:
        return self.move_cap

    @property
    def typical_moves(self) -> float:
        return _MOVES_A_POINT * self.size**2

    @property
    def max_legal(self) -> int:
        return self.size**2 + 1

    @property
    def policy_size(self) -> int:
        return self.size**2 + 1

    @property
    def symmetries(self) -> NDArray[np.uint16]:
        return coords.symmetries(self.size)

    def parse_move(self, text: str) -> int:
        return coords.from_vertex(text, self.size)

    def format_move(self, move: int) -> str:
        return coords.to_vertex(move, self.size)

    def fingerprint(self, moves: NDArray[np.uint16]) -> int:
        return coords.fingerprint(moves, self.size)

    @classmethod
    def records(cls) -> "RecordFormat":
        from goleague.selfplay.games.go.records.sgf import Sgf

        return Sgf(cls.with_rules())

    @classmethod
    def default_baselines(cls) -> list[str]:
        return super().default_baselines() + ["gnugo@level=1"] * bool(find_program("gnugo"))

    @classmethod
    def player_options(cls) -> Mapping[str, Sequence[str]]:
        return players.OPTIONS

    def make_player(
        self, kind: str, options: Mapping[str, str], timeout: float, resigns: bool
    ) -> tuple[Any, dict[str, object]]:
        return players.make_player(self, kind, options, timeout, resigns)

    def customise_player(self, player: Any, options: Mapping[str, str]) -> Any:
        return players.with_patterns(player, options)

    @property
    def opening_moves(self) -> int:
        return self.size**2 // 4

    def parse_opening(self, text: str) -> Opening:
        """Read vertices as in `D4 C3`, or SGF's moves as in `B[dd];W[cc]`. A pass is refused."""
        moves: list[int] = []
        for word in _OPENING_WORD.finditer(text):
            if not word[1]:
                moves.append(self.parse_move(word[0]))
                continue
            column, row = ord(word[2]) - ord("a"), ord(word[3]) - ord("a")
            if word[1] != "BW"[len(moves) % 2] or max(column, row) >= self.size:
                raise ValueError(f"{word[0]} is out of turn, or off the board")
            moves.append(row * self.size + column)
        if self.size**2 in moves:
            raise ValueError("an opening cannot have a pass")
        return tuple(moves)
