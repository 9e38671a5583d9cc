"""Run one of our players as a UCI or USI engine."""

from typing import Any

import torch

from goleague.selfplay.core.machine import keep_freed_memory
from goleague.selfplay.players.mcts_searcher import MctsSearcher
from goleague.selfplay.players.player_check import check_player
from goleague.selfplay.players.specs import NetworkPlayer, Player, RandomPlayer, RolloutPlayer
from goleague.selfplay.players.uci.commands import EngineCommands
from goleague.selfplay.players.uci.controller import Controller


def serve_with(
    kind: type[EngineCommands[Any]],
    player: Player,
    device: torch.device,
    float32: bool,
    seed: int,
    controller: Controller,
) -> None:
    """Answer commands until the GUI quits. Raises PlayerError if the player cannot play."""
    torch.set_num_threads(1)
    keep_freed_memory()
    player = check_player(player, kind.game, device, float32).player
    assert isinstance(player, NetworkPlayer | RolloutPlayer | RandomPlayer)
    kind(controller, MctsSearcher(player, kind.game, device, seed), seed).serve()
