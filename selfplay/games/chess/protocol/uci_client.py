"""Play chess and Chess960 against a UCI engine."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.games.chess.rules.fen import is_chess960
from goleague.selfplay.games.chess.rules.notation import START_FEN, format_uci
from goleague.selfplay.games.chess.rules.state import ChessState
from goleague.selfplay.players.specs import EnginePlayer
from goleague.selfplay.players.uci.client import UciEngine

_CHESS960 = "uci_chess960"


class UciClient(UciEngine):
    """Under `UCI_Chess960` the king castles onto its rook, even from the usual squares."""

    usual_options: ClassVar = {"OwnBook": "false", "Ponder": "false", "UCI_ShowWDL": "true"}

    def __init__(self, player: EnginePlayer) -> None:
        super().__init__(player)
        chosen = {name.lower(): value.lower() for name, value in player.options}
        self._is_always_960 = self._is_960 = chosen.get(_CHESS960) == "true"

    def _options_for_game(self) -> Mapping[str, str]:
        self._state, self._words = ChessState(self._start or START_FEN), list[str]()
        self._is_960 = self._is_always_960 or is_chess960(self._state.board)
        if _CHESS960 in self._declared:
            return {_CHESS960: str(self._is_960)}
        if self._is_960:
            raise PlayerError(
                "it cannot play Chess960, since it has no option UCI_Chess960.",
                "Give it a book of ordinary chess.",
            )
        return {}

    def _follow(self, moves: Sequence[int]) -> tuple[str, int]:
        for move in moves[len(self._words) :]:
            self._words.append(format_uci(self._state.onto_rook(move) if self._is_960 else move))
            self._state.play(move)
        start = f"fen {self._start}" if self._start else "startpos"
        played = f" moves {' '.join(self._words)}" if moves else ""
        return f"position {start}{played}", self._state.to_play

    def _read_move(self, text: str) -> int:
        return self._state.read_move(text)
