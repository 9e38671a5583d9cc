"""Run one of our players as a UCI engine."""

from collections.abc import Sequence
from functools import partial

from goleague.selfplay.games.chess.game import Chess
from goleague.selfplay.games.chess.protocol.greeting import OPTIONS
from goleague.selfplay.games.chess.protocol.uci_position import format_line, read_position
from goleague.selfplay.games.chess.rules.state import ChessState
from goleague.selfplay.players.uci.commands import EngineCommands
from goleague.selfplay.players.uci.server import serve_with


class UciCommands(EngineCommands[ChessState]):
    """Carries out a chess GUI's commands for one player, who never resigns."""

    game, options = Chess(), OPTIONS
    overhead_option, analysis_option = "Move Overhead", "UCI_AnalyseMode"

    def _warm_up(self) -> None:
        super()._warm_up()
        format_line(ChessState(), [self.game.parse_move("e2e4")], is_chess960=True)

    def _read_position(self, words: Sequence[str]) -> ChessState:
        return read_position(words)

    def _varies_opening(self, state: ChessState) -> bool:
        return bool(state.position["has_usual_start"])

    def _without_search(self, state: ChessState | None) -> tuple[str | None, str]:
        return f"{'mate' if state.is_check else 'cp'} 0" if state else None, "(none)"

    def _words(self, state: ChessState, line: Sequence[int]) -> list[str]:
        return format_line(state, line, self._values["UCI_Chess960"] == "true")


serve = partial(serve_with, UciCommands)
