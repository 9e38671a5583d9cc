"""Search on the GPU, beside trees on the CPU and mctx on the same GPU, and in a large pool."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path

import torch

from goleague.league.bench import mctx_peer
from goleague.league.bench.harness import (
    VISITS,
    Case,
    Options,
    TimedRun,
    say,
    timed_league,
    warm_caches,
)
from goleague.league.bench.noisy_pools import noisy_series
from goleague.league.bench.steady_play import Workload, full_arena, speed_of_workers
from goleague.league.config import Settings
from goleague.selfplay.core.errors import LeagueError, describe
from goleague.selfplay.core.machine import cores
from goleague.selfplay.games.go.alphago_zero_net import AlphaGoZeroNet
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.ruleset import default_komi
from goleague.selfplay.networks.checkpoint_files import digest
from goleague.selfplay.players.player_check import check_player
from goleague.selfplay.players.specs import NetworkPlayer, Weights
from goleague.selfplay.search.capacity import Capacity, plan_capacity
from goleague.selfplay.search.params import SearchParams

_SECONDS, _SPEED = 30.0, "moves a second"
_DEVICE_BYTES = 2 << 30  # This is the default of --gpu-memory.
_BLOCKS, _CHANNELS = 6, 96
_POOL, _POOL_GAMES, _POOL_VISITS = 200, 4000, 16


def measure(options: Options) -> list[Case]:
    """A part that fails is left out with a message, and the others still run."""
    if not torch.cuda.is_available():
        raise LeagueError(f"This needs a CUDA device, and torch {torch.__version__} finds none.")
    cases = []
    for part in (trees, mctx, pool):
        try:
            for case in part(options, torch.device("cuda")):
                cases.append(case)
        except Exception as error:
            say(f"The part `{part.__name__}` failed ({describe(error)}).")
    if not cases:
        raise LeagueError("Every part failed.")
    return cases


def trees(options: Options, device: torch.device) -> Iterator[Case]:
    """One worker with trees on the GPU, beside one and beside one a core with trees on the CPU."""
    for size in options.sizes or (9, 19):
        with _workload(options, size, device) as work:
            name, on_gpu = f"{size}×{size}", _capacity(options, work)
            on_cpu = on_gpu.on_cpu or on_gpu
            with full_arena(work, on_cpu, "cpu") as arena:
                theirs = arena.moves_a_second(work.seconds)
                details = {"their_leaves_a_batch": arena.leaves_a_batch}
            with full_arena(work, on_gpu, "gpu") as arena:
                ours = arena.moves_a_second(work.seconds)
                details |= {"our_leaves_a_batch": arena.leaves_a_batch, "our_games": on_gpu.games}
                yield Case(f"{name}, one core", "CPU trees", _SPEED, ours, theirs, details)
                busy = arena.network_seconds()
            yield Case(f"{name}, the network's time on the GPU", "all the time", "seconds", *busy)
            # Two batches keep a worker busy. With more games, few would move in the time.
            on_cpu = replace(on_cpu, games=min(on_cpu.games, 2 * on_cpu.batch))
            theirs = speed_of_workers(work, on_cpu, cores())
            yield Case(f"{name}, {cores()} cores", "CPU trees", _SPEED, ours, theirs)


def mctx(options: Options, device: torch.device) -> Iterator[Case]:
    """Both have the same weights, arithmetic, visits and games in play. Only we reuse subtrees."""
    if absent := [name for name in ("jax", "mctx", "pgx") if not find_spec(name)]:
        raise LeagueError(f"It needs {', '.join(absent)}. In a clone: pip install '.[bench]'")
    for size in options.sizes or (9, 19):
        # pgx has no other input planes than AlphaGo Zero's, so it cannot run a KataGo network.
        with _workload(replace(options, networks=[]), size, device) as work:
            capacity, player = _capacity(options, work), work.requests[0].black
            assert isinstance(player, NetworkPlayer)
            with full_arena(work, capacity, "gpu") as arena:
                ours = arena.moves_a_second(work.seconds)
            arithmetic = player.method.partition("/")[0]
            platform = "gpu" if device.type == "cuda" else device.type
            arguments = player.weights.path, work.game, capacity.games, arithmetic, platform
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                theirs = process.submit(mctx_peer.moves_a_second, *arguments, work.seconds).result()
        yield Case(f"{size}×{size} in {arithmetic}", "mctx with pgx", _SPEED, ours, theirs)


def pool(options: Options, device: torch.device) -> Iterator[Case]:
    """Whole leagues of copies of the last bundled checkpoint, with their start-up.

    The two play a round robin, since adaptive pairing would start with too few games to fill a GPU.
    """
    runs: list[TimedRun] = []
    for count, schedule in ((2, "round-robin"), (_POOL, "adaptive")):
        say(f"{count} checkpoints")
        with tempfile.TemporaryDirectory() as folder:
            noisy_series(Path(folder), count)
            settings = Settings(
                pool=folder,
                baseline=["none"],
                schedule=schedule,
                visits=_POOL_VISITS,
                games=options.games or _POOL_GAMES,
                device=device.type,
                float32=options.float32,
                seed=1,
            )
            if not runs:
                warm_caches(settings)
            runs.append(timed_league(settings))
    theirs, ours = (run.moves / run.wall_seconds for run in runs)
    details = {
        f"{whose}_moves_a_second_after_start_up": run.moves / run.play.wall
        for whose, run in zip(("their", "our"), runs, strict=True)
    }
    yield Case(f"{_POOL} checkpoints", "2 checkpoints", _SPEED, ours, theirs, details)


@contextmanager
def _workload(options: Options, size: int, device: torch.device) -> Iterator[Workload]:
    """Without --network, an untrained AlphaGo Zero network of b6c96's size plays itself."""
    say(f"{size}×{size}")
    torch.set_num_threads(1)  # As in a worker.
    game, players = Go(size, default_komi(size)), []
    with tempfile.TemporaryDirectory() as folder:
        torch.manual_seed(0)
        AlphaGoZeroNet(size, _BLOCKS, _CHANNELS).save(untrained := Path(folder, "net.safetensors"))
        for path in options.network_pair() if options.networks else [untrained]:
            player = NetworkPlayer(Weights(path, digest(path)), SearchParams(VISITS, resign=0))
            tuned = check_player(player, game, device, options.float32).player
            assert isinstance(tuned, NetworkPlayer)
            players.append(tuned)
        yield Workload.of(game, players, device, options.seconds or _SECONDS)


def _capacity(options: Options, work: Workload) -> Capacity:
    capacity = plan_capacity(work.game, VISITS, on_gpu=True, device_bytes=_DEVICE_BYTES)
    assert capacity.on_cpu
    on_cpu = replace(capacity.on_cpu, games=options.games or capacity.on_cpu.games)
    return replace(capacity, games=options.games or capacity.games, on_cpu=on_cpu)
