"""Compare playouts with OpenSpiel, and search without a network with mctx and pgx."""

import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from goleague.league.bench.harness import VISITS, Case, Options, say
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.go.bench_kernels import FixedPolicySearch, light_playouts
from goleague.selfplay.games.go.game import Go

_TURNS, _SECONDS = 5, 3.0
_OUR_GAMES = 128
_THEIR_GAMES = (16, 64, 256)  # The fastest of these counts.

Job = Callable[[], int]
"""A job does some work and returns how many units it did."""


def measure(options: Options) -> list[Case]:
    if absent := [name for name in ("pyspiel", "mctx", "pgx") if not find_spec(name)]:
        raise LeagueError(
            f"The peers {', '.join(absent)} are missing. In a clone: pip install '.[bench]'"
        )
    boards = [Go.with_rules(size=size) for size in options.sizes or (9, 19)]
    batches = [options.games] if options.games else _THEIR_GAMES
    seconds = options.seconds or _SECONDS
    playouts = [_playouts(game, seconds) for game in boards]
    return playouts + [_search(game, batches, seconds) for game in boards]


def _playouts(game: Go, seconds: float) -> Case:
    name = f"{game.size}×{game.size} playouts"
    say(name)
    ours, theirs = _speeds(seconds, lambda: light_playouts(game, 500), _open_spiel(game, 50))
    return Case(name, "OpenSpiel", "playouts per CPU second", ours, theirs)


def _search(game: Go, batches: Sequence[int], seconds: float) -> Case:
    name = f"{game.size}×{game.size} search"
    say(name)
    logits = np.random.default_rng(0).normal(0, 2, game.size**2 + 1).astype(np.float32)
    search = FixedPolicySearch(game, logits, VISITS, _OUR_GAMES)
    peers = [_mctx(game, logits, games) for games in batches]
    ours, *theirs = _speeds(seconds, search.step, *peers)
    return Case(name, "mctx with pgx", "leaves per CPU second", ours, max(theirs))


def _speeds(seconds_each: float, *jobs: Job) -> list[float]:
    """Return each job's work per CPU second. They take turns, so that noise affects all alike."""
    work, seconds = np.zeros(len(jobs)), np.zeros(len(jobs))
    for job in jobs:
        job()  # The first call compiles.
    for _ in range(_TURNS):
        for index, job in enumerate(jobs):
            start = time.process_time()
            while time.process_time() < start + seconds_each / _TURNS:
                work[index] += job()
            seconds[index] += time.process_time() - start
    return list(map(float, work / seconds))


def _open_spiel(game: Go, count: int) -> Job:
    """The job is a search of one simulation, which plays `count` rollouts entirely in C++."""
    import pyspiel

    peer = pyspiel.load_game("go", {"board_size": game.size, "komi": game.komi})
    evaluator = pyspiel.RandomRolloutEvaluator(count, 0)
    bot = pyspiel.MCTSBot(peer, evaluator, 2.0, 1, 100, False, 0, False)

    def job() -> int:
        bot.mcts_search(peer.new_initial_state())
        return count

    return job


def _mctx(game: Go, logits: Array, games: int) -> Job:
    """The job searches and plays one move in each of `games` games, as one compiled function."""
    import jax
    import jax.numpy as jnp
    import mctx
    from pgx.go import Go

    go = Go(size=game.size, komi=game.komi)
    step, zeros = jax.vmap(go.step), jnp.zeros(games)

    def priors(state: Any) -> Any:
        return jnp.where(state.legal_action_mask, logits, -1e9)

    def expand(_: None, __: Any, action: Any, state: Any) -> tuple[Any, Any]:
        after = step(state, action)
        reward = after.rewards[jnp.arange(games), state.current_player]
        discount = jnp.where(after.terminated, 0.0, -1.0)
        return mctx.RecurrentFnOutput(
            reward=reward, discount=discount, prior_logits=priors(after), value=zeros
        ), after

    def move(state: Any, key: Any) -> tuple[Any, Any]:
        key, fresh = jax.random.split(key)
        root = mctx.RootFnOutput(prior_logits=priors(state), value=zeros, embedding=state)
        invalid = ~state.legal_action_mask
        choice = mctx.muzero_policy(None, fresh, root, expand, VISITS, invalid)
        return step(state, choice.action), key

    compiled, key = jax.jit(move), jax.random.PRNGKey(0)
    carried = [jax.vmap(go.init)(jax.random.split(key, games)), key]

    def job() -> int:
        carried[:] = jax.block_until_ready(compiled(*carried))
        return games * VISITS

    return job
