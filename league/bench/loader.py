"""Compare a user's torch model and encoding with the same weights in a built-in format."""

import tempfile
from pathlib import Path

import torch

from goleague.league.bench import user_model
from goleague.league.bench.harness import Case, Options, say
from goleague.league.bench.timed_command import timed_command
from goleague.selfplay.games.go.alphago_zero_net import AlphaGoZeroNet

_CHECKPOINTS, _GAMES = 20, 100


def measure(options: Options) -> list[Case]:
    with tempfile.TemporaryDirectory() as folder:
        _save_pools(ours := Path(folder, "ours"), theirs := Path(folder, "theirs"))

        def speed(loader: str | None) -> float:
            say(loader or "the built-in format")
            flags = ["--baseline=none", "--workers=2", *["--float32"] * options.float32]
            flags += [f"--loader={user_model.__name__}:{loader}"] if loader else []
            pool = theirs if loader else ours
            timed_command(pool, *flags, "--every=20", "--visits=1", "--games=2")  # It compiles.
            games = options.games or _GAMES
            return timed_command(pool, *flags, "--visits=16", f"--games={games}").speed

        built_in, named = speed(None), speed("load")
        own, batched = speed("load_with_own_encoding"), speed("load_with_batch_encoding")
    unit = "moves per CPU second"
    return [
        Case("a loader", "the built-in format", unit, named, built_in),
        Case("an encoding of one position", "a named encoding", unit, own, named),
        Case("an encoding of a batch", "a named encoding", unit, batched, named),
    ]


def _save_pools(ours: Path, theirs: Path) -> None:
    """Write the same untrained networks in our format, and as state dicts of the user's model."""
    ours.mkdir()
    theirs.mkdir()
    torch.manual_seed(0)
    names = list(user_model.UserNet().state_dict())
    for step in range(_CHECKPOINTS):
        network = AlphaGoZeroNet(user_model.SIZE, user_model.BLOCKS, user_model.CHANNELS)
        network.save(ours / f"step-{step}.safetensors")
        weights = dict(zip(names, network.state_dict().values(), strict=True))
        torch.save(weights, theirs / f"step-{step}.pt")
