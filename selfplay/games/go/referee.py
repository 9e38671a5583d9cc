"""Who won a game that an engine ended, perhaps with dead stones on the board."""

import threading
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import replace
from functools import lru_cache

import numpy as np
import torch

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.core.termination import SettledBy, Termination, in_doubt, winner_of
from goleague.selfplay.games.go.classical.alphabeta import AlphaBeta
from goleague.selfplay.games.go.protocol.gtp_client import GtpClient
from goleague.selfplay.games.go.rules.dead_stones import (
    FinalScore,
    count_by_ownership,
    count_by_playouts,
    count_without,
)
from goleague.selfplay.games.go.rules.life import playout_owners
from goleague.selfplay.games.go.rules.ruleset import Rules
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.networks.inference import PLAIN
from goleague.selfplay.players.mcts_searcher import MctsSearcher
from goleague.selfplay.players.searcher import RESIGN, Searcher
from goleague.selfplay.players.specs import (
    AlphaBetaPlayer,
    EnginePlayer,
    NetworkPlayer,
    Player,
    RolloutPlayer,
)

_referee_lock = (
    threading.Lock()
)  # Several threads settle games, and they share one built-in referee.


def adjudicate(
    game: Game,
    moves: Sequence[int],
    on_board: Termination,
    engines: Collection[GtpClient],
    referee: Player | None,
) -> Termination:
    """Count the game again without its dead stones. Raises PlayerError if the referee fails."""
    count, judge = settle(game, moves, engines, referee)
    if not count.is_sure:
        return in_doubt("the winner depends on stones that could live or die.")
    winner = winner_of(count.margin)
    return on_board._replace(winner=winner, margin=count.margin, settled_by=judge, dead=count.dead)


def settle(
    game: Game, moves: Sequence[int], engines: Collection[GtpClient], referee: Player | None
) -> tuple[FinalScore, SettledBy]:
    """Return the score, and who decided it.

    The two engines decide if they agree. Otherwise the `referee` does or, if there is none, our
    playouts.
    """
    state = _replayed(game, moves)
    listed = [dead for engine in engines if (dead := engine.dead_stones(moves)) is not None]
    claims = [_count_with(state, dead) for dead in listed]
    winners = [claim.winner for claim in claims]
    agreed = len(claims) == 2 and winners[0] == winners[1]
    if agreed and any(listed):
        return min(claims, key=lambda claim: abs(claim.margin)), "engines"
    count = _ask_referee(referee, game, state) if referee else count_by_playouts(state, winners)
    if agreed and not count.is_sure:  # Some engines never list a stone, so that is weak evidence.
        return claims[0], "engines"
    return count, "referee" if referee else "playouts"


def _ask_referee(referee: Player, game: Game, state: GoState) -> FinalScore:
    """Count with the referee's dead stones.

    It is not shown the last passes, after which some engines call every stone alive.
    """
    moves = state.moves
    while moves and moves[-1] == state.rules.size**2:
        moves.pop()
    if isinstance(referee, EnginePlayer):
        with closing(GtpClient(referee, state.rules, game.handicap)) as engine:
            if (dead := engine.dead_stones(moves)) is None:
                raise PlayerError("it gave no answer to `final_status_list dead`.")
        return _count_with(state, dead)
    with _referee_lock:
        ownership = _ownership(_searcher_of(referee, game), _replayed(game, moves))
    return count_by_ownership(state, ownership)


def _ownership(searcher: Searcher, state: GoState) -> Array:
    """Return the ownership that a searcher predicts, or else let it finish the game to find out."""
    state = state.resumed(state.to_play)
    searcher.reseed(0)
    searcher.begin(state.position)
    if (predicted := searcher.ownership()) is not None:
        return predicted if state.to_play == BLACK else -predicted
    while not state.is_over:
        searcher.begin(state.position)
        while searcher.think():
            pass
        move = searcher.decide()
        state.play(state.rules.size**2 if move == RESIGN else move)
    ownership: Array = playout_owners(state.position).mean(axis=0)
    return ownership


@lru_cache(1)
def _searcher_of(player: Player, game: Game) -> Searcher:
    """Return the referee's searcher. It runs on the CPU, since the arena's thread has the GPU."""
    assert not isinstance(player, EnginePlayer)
    if isinstance(player, AlphaBetaPlayer):
        return AlphaBeta(player, seed=0)
    if isinstance(player, NetworkPlayer):
        player = replace(player, method=PLAIN)
    if isinstance(player, NetworkPlayer | RolloutPlayer):
        player = replace(player, search=replace(player.search, resign=0))
    return MctsSearcher(player, game, torch.device("cpu"), seed=0)


def _count_with(state: GoState, dead: Collection[int]) -> FinalScore:
    return count_without(state, np.isin(np.arange(state.rules.size**2), list(dead)))


def _replayed(game: Game, moves: Sequence[int]) -> GoState:
    state = GoState(Rules(**game.rules), game.handicap)
    state.replay(np.array(moves))
    return state
