"""Self-play by mctx on pgx's Go, with the weights of one of our AlphaGo Zero networks in JAX."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import nn

from goleague.league.bench.harness import VISITS
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.networks.resnet import ResNet, read_resnet


def moves_a_second(
    path: Path, game: Game, games: int, arithmetic: str, platform: str, seconds: float
) -> float:
    """Call this in a process of its own, since JAX never gives a GPU's memory back."""
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax
    import jax.numpy as jnp
    import mctx
    from pgx.go import Go

    if jax.default_backend() != platform:
        raise LeagueError(f"This JAX runs on the {jax.default_backend()}, and not the {platform}.")
    go, network = Go(size=game.size, komi=game.rules["komi"]), in_jax(read_resnet(path), arithmetic)
    step, key = jax.vmap(go.step), jax.random.PRNGKey(0)
    fresh = jax.vmap(go.init)(jax.random.split(key, games))

    def evaluate(state: Any) -> tuple[Any, Any]:
        logits, value = network(state.observation)
        return jnp.where(state.legal_action_mask, logits, -1e9), value * ~state.terminated

    def expand(_: None, __: Any, action: Any, state: Any) -> tuple[Any, Any]:
        logits, value = evaluate(after := step(state, action))
        reward = after.rewards[jnp.arange(games), state.current_player]
        discount = jnp.where(after.terminated, 0.0, -1.0)
        return mctx.RecurrentFnOutput(
            reward=reward, discount=discount, prior_logits=logits, value=value
        ), after

    def restart(state: Any, new: Any) -> Any:
        return jax.tree.map(lambda a, b: jnp.where(state.terminated, b, a), state, new)

    def move(state: Any, key: Any, fresh: Any) -> tuple[Any, Any]:
        (key, now), (logits, value) = jax.random.split(key), evaluate(state)
        root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=state)
        # Our visits count the root's own evaluation, and mctx's simulations do not.
        choice = mctx.muzero_policy(None, now, root, expand, VISITS - 1, ~state.legal_action_mask)
        return jax.vmap(restart)(step(state, choice.action), fresh), key

    compiled, carried = jax.jit(move), (fresh, key)
    for _ in range(2):  # The first call compiles, and so does the second if a type has changed.
        carried = jax.block_until_ready(compiled(*carried, fresh))
    start, moves = time.perf_counter(), 0
    while time.perf_counter() < start + seconds:
        carried, moves = jax.block_until_ready(compiled(*carried, fresh)), moves + games
    return moves / (time.perf_counter() - start)


def in_jax(network: ResNet, arithmetic: str) -> Callable[[Any], tuple[Any, Any]]:
    """Return a function from pgx's observations to logits and values.

    The network must be of the default design. As in torch, only its trunk is in `arithmetic`.
    """
    import jax
    import jax.numpy as jnp

    network.eval().requires_grad_(False).fold_layers()
    layers: Any = network

    def like(x: Any, tensor: torch.Tensor) -> Any:
        return jnp.asarray(tensor.detach().numpy(), x.dtype)

    def convolve(unit: Any, x: Any, skip: Any = 0) -> Any:
        kernel, layout = like(x, unit.conv.weight.permute(2, 3, 1, 0)), ("NHWC", "HWIO", "NHWC")
        y = jax.lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=layout)
        return jax.nn.relu(y + like(x, unit.conv.bias) + skip)

    def linear(layer: nn.Linear, x: Any) -> Any:
        return x @ like(x, layer.weight.T) + like(x, layer.bias)

    def head(parts: Any, x: Any) -> Any:
        return linear(parts[2], convolve(parts[0], x).transpose(0, 3, 1, 2).reshape(len(x), -1))

    def forward(observation: Any) -> tuple[Any, Any]:
        planes = observation ^ (jnp.arange(17) == 16)  # pgx's last plane is set for White.
        x = convolve(layers.trunk[0].stem, planes.astype(arithmetic))
        for block in layers.trunk[0].blocks:
            x = convolve(block.second, convolve(block.first, x), x)
        x = x.astype("float32")
        hidden = jax.nn.relu(head(layers.value.hidden, x))
        return head(layers.policy, x), jnp.tanh(linear(layers.value.outputs, hidden)[:, 0])

    return forward
