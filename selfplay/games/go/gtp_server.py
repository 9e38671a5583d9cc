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
from goleague.selfplay.games.go.protocol.commands import GtpCommands
from goleague.selfplay.games.go.protocol.gtp_stream import GtpStream
from goleague.selfplay.games.go.protocol.presets import with_local_paths
from goleague.selfplay.games.go.rules.ruleset import MAX_SIZE, Rules
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.networks.loading import load_network
from goleague.selfplay.players.engine import command_line
from goleague.selfplay.players.mcts_searcher import MctsSearcher
from goleague.selfplay.players.player_check import check_player
from goleague.selfplay.players.searcher import Searcher
from goleague.selfplay.players.specs import AlphaBetaPlayer, EnginePlayer, NetworkPlayer, Player

_SECONDS = 3.0  # A move takes this long if the player has neither a budget nor a clock.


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
    float32: bool,
    seed: int,
    streams: tuple[BinaryIO, BinaryIO],
) -> None:
    """Answer GTP commands until the controller quits.

    If the player is itself an engine, its program replaces this process. Raises PlayerError if the
    player cannot play.
    """
    if isinstance(player, EnginePlayer):
        command = with_local_paths(command_line(player, seed))
        os.execv(command[0], command)
    torch.set_num_threads(1)
    keep_freed_memory()
    seeds = np.random.default_rng(seed)

    @cache
    def checked_player(size: int) -> Player:
        return check_player(player, Go.with_rules(size=size), device, float32).player

    def searcher_for(rules: Rules) -> Searcher:
        searcher = _searcher(checked_player(rules.size), Go(**asdict(rules)), device)
        searcher.begin(GoState(rules).position)  # A first search compiles the kernels.
        searcher.think()
        searcher.decide()
        searcher.reseed(int(seeds.integers(2**63)))
        return searcher

    stream = GtpStream(*streams)
    has_no_budget = isinstance(player, NetworkPlayer) and not player.search.budget
    seconds = _SECONDS if has_no_budget else math.inf
    stream.serve(GtpCommands(name, searcher_for, rules, seconds, stream.has_input).handlers())


def _searcher(player: Player, game: Go, device: torch.device) -> Searcher:
    assert not isinstance(player, EnginePlayer)
    if isinstance(player, AlphaBetaPlayer):
        return AlphaBeta(player, seed=0)
    return MctsSearcher(player, game, device, seed=0)
