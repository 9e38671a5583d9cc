"""Who won a game that an engine ended, perhaps with dead stones on the board."""

import threading
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import replace
from functools import lru_cache

import numpy as np
import torch

from goleague.selfplay.arena.requests import SettledBy
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.go.classical.alphabeta import AlphaBeta
from goleague.selfplay.games.go.rules.life import playout_owners
from goleague.selfplay.games.go.rules.ruleset import Rules
from goleague.selfplay.games.go.rules.scoring import (
    Count,
    count_by_ownership,
    count_by_playouts,
    count_without,
)
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.networks.inference import PLAIN
from goleague.selfplay.players.engine import Engine
from goleague.selfplay.players.mcts_searcher import MctsSearcher
from goleague.selfplay.players.searcher import RESIGN, Searcher
from goleague.selfplay.players.specs import (
    AlphaBetaPlayer,
    EnginePlayer,
    NetworkPlayer,
    Player,
    RolloutPlayer,
)

_thinking = threading.Lock()  # Several threads settle games, and share one built-in referee.


def settle(
    rules: Rules, moves: Sequence[int], engines: Collection[Engine], referee: Player | None
) -> tuple[Count, SettledBy]:
    """By the two engines if they agree; else by the `referee`, or failing one by our playouts.

    Raises PlayerError if the referee fails.
    """
    game = _replayed(rules, moves)
    listed = [dead for engine in engines if (dead := engine.dead_stones(moves)) is not None]
    claims = [_count_with(game, dead) for dead in listed]
    winners = [claim.winner for claim in claims]
    agreed = len(claims) == 2 and winners[0] == winners[1]
    if agreed and any(listed):
        return min(claims, key=lambda claim: abs(claim.margin)), "engines"
    count = _ask_referee(referee, game) if referee else count_by_playouts(game, winners)
    if agreed and not count.is_sure:  # Some engines never list a stone, so that is weak evidence.
        return claims[0], "engines"
    return count, "referee" if referee else "playouts"


def _ask_referee(referee: Player, game: GoState) -> Count:
    """It is not shown the last passes, after which some engines call every stone alive."""
    moves = game.moves
    while moves and moves[-1] == game.rules.size**2:
        moves.pop()
    if isinstance(referee, EnginePlayer):
        with closing(Engine(referee, game.rules)) as engine:
            if (dead := engine.dead_stones(moves)) is None:
                raise PlayerError("it gave no answer to `final_status_list dead`.")
        return _count_with(game, dead)
    with _thinking:
        ownership = _ownership(_mind_of(referee, game.rules.size), _replayed(game.rules, moves))
    return count_by_ownership(game, ownership)


def _ownership(mind: Searcher, game: GoState) -> Array:
    """What it predicts; or if it predicts none, what is left once it has played both sides on."""
    game = game.resumed(game.to_play)
    mind.reseed(0)
    mind.begin(game.position)
    if (predicted := mind.ownership()) is not None:
        return predicted if game.to_play == BLACK else -predicted
    while not game.is_over:
        mind.begin(game.position)
        while mind.think():
            pass
        move = mind.decide()
        game.play(game.rules.size**2 if move == RESIGN else move)
    ownership: Array = playout_owners(game.position).mean(axis=0)
    return ownership


@lru_cache(1)
def _mind_of(player: Player, size: int) -> Searcher:
    """On the CPU, since the arena's own thread has the accelerator."""
    assert not isinstance(player, EnginePlayer)
    if isinstance(player, AlphaBetaPlayer):
        return AlphaBeta(player, seed=0)
    if isinstance(player, NetworkPlayer):
        player = replace(player, method=PLAIN)
    if isinstance(player, NetworkPlayer | RolloutPlayer):
        player = replace(player, search=replace(player.search, resign=0))
    return MctsSearcher(player, size, torch.device("cpu"), seed=0)


def _count_with(game: GoState, dead: Collection[int]) -> Count:
    return count_without(game, np.isin(np.arange(game.rules.size**2), list(dead)))


def _replayed(rules: Rules, moves: Sequence[int]) -> GoState:
    game = GoState(rules)
    for move in moves:
        game.play(move)
    return game
