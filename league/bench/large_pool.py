"""Leagues of very many small checkpoints: their peak memory, and the coordinator's overhead."""

import tempfile
import time
from pathlib import Path

from goleague.league.bench.harness import Case, Options, say, timed_league
from goleague.league.bench.timed_command import timed_command
from goleague.league.config import Settings

_MEMORY_CHECKPOINTS, _MEMORY_GAMES = 200, 1200
_OVERHEAD_CHECKPOINTS, _OVERHEAD_GAMES = 1000, 4000
_VISITS = 4  # More visits would only make the coordinator's share smaller.


def measure_memory(options: Options) -> list[Case]:
    """Compare a league's peak memory with that of a league with a tenth of the games."""
    return [_memory(size, options.games or _MEMORY_GAMES) for size in options.sizes or (9,)]


def measure_overhead(options: Options) -> list[Case]:
    """Measure the coordinator's share of the CPU time. Its hashing and its commits count too."""
    games = options.games or _OVERHEAD_GAMES
    return [_overhead(size, games, options.float32) for size in options.sizes or (9,)]


def _memory(size: int, games: int) -> Case:
    with tempfile.TemporaryDirectory() as folder:
        _save_untrained_pool(Path(folder, "pool"), _MEMORY_CHECKPOINTS, size)
        _peak_megabytes(Path(folder), 2)  # Compiling takes memory too, but only once.
        few, many = (_peak_megabytes(Path(folder), count) for count in (games, 10 * games))
    name = f"{size}×{size}, {_MEMORY_CHECKPOINTS} checkpoints, {10 * games:,} games"
    return Case(name, f"the memory of {games:,} games", "peak MB", many, few, better="lower")


def _peak_megabytes(folder: Path, games: int) -> float:
    say(f"{games:,} games")
    flags = f"--games={games}", f"--visits={_VISITS}", "--workers=2", "--schedule=offset"
    return timed_command(folder / "pool", "--baseline=none", *flags).peak_megabytes


def _overhead(size: int, games: int, float32: bool) -> Case:
    say(f"{size}×{size}: {games:,} games among {_OVERHEAD_CHECKPOINTS:,} checkpoints")
    with tempfile.TemporaryDirectory() as folder:
        _save_untrained_pool(Path(folder), _OVERHEAD_CHECKPOINTS, size)
        settings = Settings(
            pool=folder, baseline=["none"], visits=_VISITS, games=games, float32=float32
        )
        start = time.process_time()
        total = timed_league(settings).cpu_seconds
        coordinator = time.process_time() - start
    details = {"coordinator_milliseconds_a_game": 1000 * coordinator / games}
    name = f"{size}×{size}, {_OVERHEAD_CHECKPOINTS:,} checkpoints, {games:,} games, the coordinator"
    return Case(name, "the whole run", "CPU seconds", coordinator, total, details, better="lower")


def _save_untrained_pool(folder: Path, checkpoints: int, size: int) -> None:
    """Write networks of 2 blocks and 32 channels with random weights."""
    import torch

    from goleague.selfplay.games.go.alphago_zero_net import AlphaGoZeroNet

    torch.manual_seed(0)
    for step in range(checkpoints):
        AlphaGoZeroNet(size, 2, 32).save(folder / f"{step}.safetensors", steps=step)
