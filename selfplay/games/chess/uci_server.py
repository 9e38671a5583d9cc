"""Run one of our players as a UCI engine."""

import torch

from goleague.selfplay.core.machine import keep_freed_memory
from goleague.selfplay.games.chess.game import Chess
from goleague.selfplay.games.chess.protocol.uci_commands import UciCommands
from goleague.selfplay.games.chess.protocol.uci_position import format_line, read_position
from goleague.selfplay.players.mcts_searcher import MctsSearcher
from goleague.selfplay.players.player_check import check_player
from goleague.selfplay.players.specs import NetworkPlayer, Player, RandomPlayer, RolloutPlayer
from goleague.selfplay.players.uci.controller import Controller


def serve(
    player: Player, device: torch.device, float32: bool, seed: int, controller: Controller
) -> None:
    """Answer commands until the GUI quits. Raises PlayerError if the player cannot play."""
    torch.set_num_threads(1)
    keep_freed_memory()
    player = check_player(player, Chess(), device, float32).player
    assert isinstance(player, NetworkPlayer | RolloutPlayer | RandomPlayer)
    searcher = MctsSearcher(player, Chess(), device, seed)
    _compile(searcher)
    UciCommands(controller, searcher, seed).serve()


def _compile(searcher: MctsSearcher) -> None:
    """Use every kernel once before `readyok`, so that no move has to wait for one."""
    for moves in ([], ["e2e4"]):  # The second search takes over the tree of the first.
        state = read_position(["startpos", "moves", *moves])
        searcher.begin(state.position)
        searcher.think()
        searcher.candidates()
    format_line(state, searcher.decide_with_estimate().line, is_chess960=True)
