"""Try a player before the long run, so that a bad one fails in the first seconds, and time it."""

import time
from contextlib import closing
from dataclasses import replace
from functools import cache

import numpy as np
import torch

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Record
from goleague.selfplay.networks.autotune import autotune
from goleague.selfplay.networks.custom import CustomNet
from goleague.selfplay.networks.formats import EngineOnlyNetwork
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.loading import load_network
from goleague.selfplay.networks.signature import signature
from goleague.selfplay.players.specs import (
    AlphaBetaPlayer,
    EngineBudget,
    EnginePlayer,
    Mix,
    NetworkPlayer,
    Player,
    PlayerCheck,
    RolloutPlayer,
)
from goleague.selfplay.search.params import SearchParams
from goleague.selfplay.search.position_search import search_positions

_TIMED_GAMES, _TIMED_VISITS = 16, 32
_TRIAL_MOVE = 0.1  # An engine that plays by time is tried for at most this many seconds.
_LONGEST_TRIAL_SECONDS = 0.05  # Deeper alpha-beta searches are estimated from shallower ones.


def check_player(player: Player, game: Game, device: torch.device, float32: bool) -> PlayerCheck:
    """Raises PlayerError with the cause if it cannot play. With `float32`, networks use float32."""
    match player:
        case NetworkPlayer():
            return _check_network(player, game, device, float32)
        case EnginePlayer():
            return _check_engine(player, game)
        case RolloutPlayer():
            return PlayerCheck(player, _rollout_seconds(player.mix, game))
        case AlphaBetaPlayer():
            return PlayerCheck(player, player.seconds or _alphabeta_seconds(player, game))
    return PlayerCheck(player, 0.0)


def _check_network(
    player: NetworkPlayer, game: Game, device: torch.device, float32: bool
) -> PlayerCheck:
    try:
        network = load_network(player.weights.path, player.loader, game.name)
    except EngineOnlyNetwork as error:
        raise error.advised(game, player.search.visits, player.search.resign > 0) from None
    float32 = float32 or (network.is_exact_without_search and player.search.visits == 1)
    method, seconds, predicts_lead, nbytes, is_compiled = autotune(network, device, game, float32)
    search = player.search if predicts_lead else replace(player.search, score=0.0)
    loader = player.loader if isinstance(network, CustomNet) else None
    return PlayerCheck(
        replace(player, search=search, method=method, loader=loader),
        seconds + (_rollout_seconds(player.mix, game) if player.mix else 0),
        version=network.encoder.name,
        nbytes=nbytes,
        is_compiled=is_compiled,
        fixed_rules=network.fixed_rules,
        signature=signature(Backend(network, device), game) if loader else (),
    )


def _check_engine(player: EnginePlayer, game: Game, retries: int = 1) -> PlayerCheck:
    legal = game.new_state().legal_moves().tolist()
    trial = replace(player, budget=player.budget and _trial_budget(player.budget))
    with closing(game.engine_client(trial)) as engine:
        engine.new_game(seed=retries)
        version, start = engine.version(), time.perf_counter()
        try:
            engine.choose([legal[(len(legal) - 1) // 2]])
            if trial.budget:
                return PlayerCheck(player, engine.seconds / (trial.budget.nodes or 1), version)
            return PlayerCheck(player, time.perf_counter() - start, version)
        except PlayerError:
            if not retries:  # One crash is no reason to leave out an engine that has answered.
                raise
    return _check_engine(player, game, retries - 1)


def _trial_budget(budget: EngineBudget) -> EngineBudget:
    """A trial is short, and has no clock on which a slow start could lose."""
    if budget.clock or budget.seconds:
        return replace(budget, seconds=min(budget.seconds or _TRIAL_MOVE, _TRIAL_MOVE), clock=None)
    return EngineBudget(_TIMED_VISITS) if budget == EngineBudget() else budget


@cache
def _rollout_seconds(mix: Mix | None, game: Game) -> float:
    """Time one visit of a search by rollouts alone. The first search may have to compile."""
    alone = replace(mix, rollouts=1.0, priors="patterns") if mix else None
    evaluator = game.mixed_evaluator(alone, None) if alone else None
    positions = np.array([_middle_game(game)] * _TIMED_GAMES)
    for visits in (2, _TIMED_VISITS):
        start = time.thread_time()
        list(search_positions(game, positions, evaluator, SearchParams(visits), _TIMED_GAMES))
    return (time.thread_time() - start) / (_TIMED_GAMES * _TIMED_VISITS)


def _alphabeta_seconds(player: AlphaBetaPlayer, game: Game) -> float:
    """Time one move at each depth in turn, and extrapolate once that would take too long."""
    position, depth, times = _middle_game(game), player.depth or 1, list[float]()
    while len(times) < depth and (len(times) < 3 or times[-1] < _LONGEST_TRIAL_SECONDS):
        searcher = game.alphabeta(replace(player, depth=len(times) + 1), seed=0)
        start = time.thread_time()
        searcher.begin(position)
        while searcher.think():
            pass
        times.append(max(time.thread_time() - start, 1e-6))
    # Odd and even depths prune differently, so the growth is taken over two.
    growth = (times[-1] / times[-3]) ** 0.5 if len(times) < depth else 1
    return float(times[-1] * growth ** (depth - len(times)))


def _middle_game(game: Game) -> Record:
    return game.random_state(int(game.typical_moves / 2), seed=0).position
