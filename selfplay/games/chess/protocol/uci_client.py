"""Play chess and Chess960 against a UCI engine."""

from collections.abc import Mapping

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.game import Game
from goleague.selfplay.games.chess.rules.fen import is_chess960
from goleague.selfplay.games.chess.rules.notation import format_uci
from goleague.selfplay.games.chess.rules.state import ChessState
from goleague.selfplay.players.specs import EnginePlayer
from goleague.selfplay.players.uci.client import UciEngine

_CHESS960 = "uci_chess960"
_USUAL_OPTIONS = {"OwnBook": "false", "Ponder": "false", "UCI_ShowWDL": "true"}


class UciClient(UciEngine):
    """Under `UCI_Chess960` the king castles onto its rook, even from the usual squares."""

    _state: ChessState

    def __init__(self, player: EnginePlayer, game: Game) -> None:
        super().__init__(player, game)
        chosen = {name.lower(): value.lower() for name, value in player.options}
        self._is_always_960 = self._is_960 = chosen.get(_CHESS960) == "true"

    def _usual_options(self) -> Mapping[str, str]:
        return {name: it for name, it in _USUAL_OPTIONS.items() if name.lower() in self._declared}

    def _options_for_game(self) -> Mapping[str, str]:
        self._is_960 = self._is_always_960 or is_chess960(self._state.board)
        if _CHESS960 in self._declared:
            return {_CHESS960: str(self._is_960)}
        if self._is_960:
            raise PlayerError(
                "it cannot play Chess960, since it has no option UCI_Chess960.",
                "Give it a book of ordinary chess.",
            )
        return {}

    def _write_move(self, move: int) -> str:
        return format_uci(self._state.onto_rook(move) if self._is_960 else move)
