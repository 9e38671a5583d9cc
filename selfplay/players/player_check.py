"""Try a player before the long run, so that a bad one fails in the first seconds."""

import time
from contextlib import closing
from dataclasses import replace

import torch

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.networks.katago.engine import UnsupportedNetwork
from goleague.selfplay.networks.autotune import autotune
from goleague.selfplay.networks.custom import CustomNet
from goleague.selfplay.networks.inference import METHODS, Backend
from goleague.selfplay.networks.loading import load_network
from goleague.selfplay.networks.network import Network
from goleague.selfplay.networks.signature import signature
from goleague.selfplay.players.engine import Engine
from goleague.selfplay.players.specs import (
    AlphaBetaPlayer,
    EnginePlayer,
    Mix,
    NetworkPlayer,
    Player,
    PlayerCheck,
    RolloutPlayer,
)

# These are only for choosing defaults.
_PLAYOUT_SECONDS_A_POINT, _PATTERN_SECONDS_A_POINT, _NODE_SECONDS_A_POINT = 1.5e-7, 6e-7, 2e-8
_EMPTY_SHARE, _BRANCHING = 0.6, 0.6


def check_player(player: Player, rules: Go, device: torch.device, exact: bool) -> PlayerCheck:
    """Raises PlayerError with the cause if it cannot play."""
    match player:
        case NetworkPlayer():
            network = _load(player, rules)
            method, seconds, predicts_lead = autotune(network, device, rules, exact)
            search = player.search if predicts_lead else replace(player.search, score=0.0)
            seconds += _playout_seconds(player.mix, rules) if player.mix else 0
            nbytes = network._nbytes(METHODS[method])
            loader = player.loader if isinstance(network, CustomNet) else None
            tuned = replace(player, search=search, method=method, loader=loader)
            outputs = signature(Backend(network, device), rules) if loader else ()
            return PlayerCheck(tuned, seconds, network.encoder.name, nbytes, network._komi, outputs)
        case EnginePlayer():
            return _rehearse_engine(player, rules)
        case RolloutPlayer():
            return PlayerCheck(player, _playout_seconds(player.mix, rules))
        case AlphaBetaPlayer():
            return PlayerCheck(
                player, player.seconds or _alphabeta_seconds(player.depth or 1, rules)
            )
    return PlayerCheck(player, 0.0)


def _load(player: NetworkPlayer, rules: Go) -> Network:
    try:
        return load_network(player.weights.path, player.loader)
    except UnsupportedNetwork as error:  # Its advice is fitted to this league.
        search = player.search
        raise UnsupportedNetwork(error.what, rules, search.visits, search.resign > 0) from None


def _playout_seconds(mix: Mix | None, rules: Go) -> float:
    return (_PATTERN_SECONDS_A_POINT if mix else _PLAYOUT_SECONDS_A_POINT) * rules.size**2


def _alphabeta_seconds(depth: int, rules: Go) -> float:
    moves = _EMPTY_SHARE * rules.size**2
    return float(_NODE_SECONDS_A_POINT * rules.size**2 * moves ** (_BRANCHING * (depth + 1)))


def _rehearse_engine(player: EnginePlayer, rules: Go, retries: int = 1) -> PlayerCheck:
    with closing(Engine(player, rules)) as engine:
        engine.new_game(seed=retries)
        version, start = engine.version(), time.perf_counter()
        try:
            engine.choose([rules.size**2 // 2])
            return PlayerCheck(player, time.perf_counter() - start, version)
        except PlayerError:
            if not retries:  # One crash is no reason to leave out an engine that speaks GTP.
                raise
    return _rehearse_engine(player, rules, retries - 1)
