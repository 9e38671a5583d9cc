"""Run one of our players as a GTP engine, on two streams."""

import math
import os
from dataclasses import asdict
from functools import cache
from typing import BinaryIO

import numpy as np
import torch

from goleague.selfplay.core.machine import keep_freed_memory
from goleague.selfplay.games.go.classical.alphabeta import AlphaBeta
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.protocol.commands import Commands
from goleague.selfplay.games.go.protocol.gtp_stream import GtpStream
from goleague.selfplay.games.go.protocol.presets import located
from goleague.selfplay.games.go.rules.ruleset import MAX_SIZE, Rules
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.networks.loading import load_network
from goleague.selfplay.players.engine import command_line
from goleague.selfplay.players.mcts_searcher import MctsSearcher
from goleague.selfplay.players.player_check import check_player
from goleague.selfplay.players.searcher import Searcher
from goleague.selfplay.players.specs import AlphaBetaPlayer, EnginePlayer, NetworkPlayer, Player

_SECONDS = 3.0  # A move of a player that has neither a budget nor a clock.


def board_of(player: Player) -> int:
    """Return the size of board that a player declares, or else 19."""
    if isinstance(player, NetworkPlayer):
        return load_network(player.weights.path, player.loader).board_size or MAX_SIZE
    return MAX_SIZE


def serve(
    name: str,
    player: Player,
    rules: Rules,
    device: torch.device,
    exact: bool,
    seed: int,
    streams: tuple[BinaryIO, BinaryIO],
) -> None:
    """Raises PlayerError if it cannot play at all. An engine takes this process's place."""
    if isinstance(player, EnginePlayer):
        command = located(command_line(player, seed))
        os.execv(command[0], command)
    torch.set_num_threads(1)
    keep_freed_memory()
    seeds = np.random.default_rng(seed)

    @cache
    def checked_player(size: int) -> Player:
        return check_player(player, Go.with_rules(size=size), device, exact).player

    def searcher_for(rules: Rules) -> Searcher:
        searcher = _searcher(checked_player(rules.size), Go(**asdict(rules)), device)
        searcher.begin(GoState(rules).position)  # Compiling must not be on anyone's clock.
        searcher.think()
        searcher.decide()
        searcher.reseed(int(seeds.integers(2**63)))
        return searcher

    stream = GtpStream(*streams)
    seconds = (
        _SECONDS if isinstance(player, NetworkPlayer) and not player.search.budget else math.inf
    )
    stream.serve(Commands(name, searcher_for, rules, seconds, stream.has_input).table())


def _searcher(player: Player, game: Go, device: torch.device) -> Searcher:
    assert not isinstance(player, EnginePlayer)
    if isinstance(player, AlphaBetaPlayer):
        return AlphaBeta(player, seed=0)
    return MctsSearcher(player, game, device, seed=0)
