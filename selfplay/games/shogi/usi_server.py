"""Run one of our players as a USI engine."""

from collections.abc import Sequence
from functools import partial

from goleague.selfplay.games.shogi.game import Shogi
from goleague.selfplay.games.shogi.protocol.greeting import OPTIONS
from goleague.selfplay.games.shogi.rules.notation import START_SFEN, UNFINISHED, parse_usi
from goleague.selfplay.games.shogi.rules.state import ShogiState
from goleague.selfplay.players.uci.commands import EngineCommands
from goleague.selfplay.players.uci.position_command import PositionNotation, follow_position
from goleague.selfplay.players.uci.server import serve_with

_SFEN = PositionNotation(
    "sfen", START_SFEN, ShogiState, lambda state: state.sfen, lambda _, word: parse_usi(word)
)


class UsiCommands(EngineCommands[ShogiState]):
    """Carries out a shogi GUI's commands for one player, who resigns only when it has no move."""

    game, options = Shogi(), OPTIONS
    overhead_option, analysis_option = "MoveOverhead", "USI_AnalyseMode"

    def _carry_out(self, command: Sequence[str]) -> None:
        match command:
            case ["go", "mate", *_]:  # This asks for a mate by checks alone.
                self._controller.send("checkmate notimplemented")
            case ["setoption", "name", "USI_Hash", *_]:
                pass  # GUIs send it to every engine, and our tree has a fixed size.
            case _:
                super()._carry_out(command)

    def _read_position(self, words: Sequence[str]) -> ShogiState:
        """Ending a game by repetition or by its length is the GUI's business."""
        state = follow_position(words, _SFEN)
        is_usual = list(words[1:4]) == START_SFEN.split()[:3]
        self._has_usual_start = words[0] == "startpos" or is_usual
        if not state.can_declare and len(state.legal_moves()):
            state.position["ending"] = UNFINISHED
        return state

    def _varies_opening(self, state: ShogiState) -> bool:
        return self._has_usual_start

    def _without_search(self, state: ShogiState | None) -> tuple[str | None, str]:
        if state and state.can_declare:
            return "mate +", "win"
        return "mate -" if state else None, "resign"


serve = partial(serve_with, UsiCommands)
