"""Accelerators that are wrong, settings that round, and memory that runs out. All are mocked."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from goleague.league import Settings, games, run, train
from goleague.selfplay import AlphaGoZeroNet, LeagueError
from goleague.selfplay.arena.arena import Arena
from goleague.selfplay.core.errors import OutOfMemory
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks import devices
from goleague.selfplay.networks.autotune import autotune
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.resnet import ResNet
from goleague.selfplay.players import network_cache
from goleague.selfplay.players.specs import NetworkPlayer
from goleague.selfplay.search.capacity import plan_capacity
from goleague.selfplay.search.params import SearchParams
from goleague.selfplay.training.examples import TrainingBatch
from goleague.selfplay.training.learner import Learner
from support.accelerator import CPU, FakeMps
from support.leagues import save_network, weights
from support.training import tiny

pytestmark = pytest.mark.gpu

MPS, GAME = torch.device("mps"), Go(5, 0.5)


@pytest.fixture
def mac(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    devices._fault_of.cache_clear()
    yield
    devices._fault_of.cache_clear()


@pytest.mark.parametrize(
    ("fault", "trains", "warning"),
    [
        (None, True, None),
        ("outputs", False, "outputs differ"),
        ("raises", False, "not implemented"),
        ("gradients", False, None),
        ("gradients", True, "gradients differ"),
    ],
)
def test_auto_takes_an_accelerator_only_if_it_agrees_with_the_cpu(fault, trains, warning, mac):
    warnings, state = [], torch.get_rng_state()
    with FakeMps(fault):
        chosen = devices.choose_device("auto", trains=trains, warn=warnings.append)
        assert devices.choose_device("mps", trains=trains) == MPS
    assert chosen == (CPU if warning else MPS)
    assert [warning in text for text in warnings] == [True] * bool(warning)
    assert torch.equal(torch.get_rng_state(), state)


def test_each_network_is_compared_with_the_cpu_too(monkeypatch):
    monkeypatch.setenv("LEAGUE_CACHE", str(Path("cache").absolute()))
    network = AlphaGoZeroNet(5, 1, 8)
    with FakeMps():
        assert autotune(network, MPS, GAME, float32=True).method.startswith("float32")
    with FakeMps("outputs"), pytest.raises(LeagueError, match=r"differ from the CPU's.*--device"):
        autotune(network, MPS, GAME)


def test_training_on_mps_keeps_clear_of_the_layout_that_it_gets_wrong():
    rng, recipe = np.random.default_rng(0), tiny("alphazero")
    planes = rng.integers(2, size=(8, 5, 5, 17)).transpose(0, 3, 1, 2)  # As the encoders give them.
    value = rng.uniform(-1, 1, 8)
    batch = TrainingBatch((planes,), np.full((8, 26), 1 / 26), value, value, np.zeros((8, 25)))
    learnt = []
    for device in (CPU, MPS):
        with FakeMps() if device == MPS else torch.device(CPU):
            learner = Learner(recipe, GAME, device, seed=0)
            learner.step(batch, rate_share=1)
        learnt.append(learner.state()["network"])
    torch.testing.assert_close(*learnt, atol=1e-6, rtol=1e-4)


def test_mps_is_used_from_one_thread():
    capacity = plan_capacity(Go(5, 7), 4, on_gpu=True)
    with Arena(GAME, capacity, MPS) as on_mps, Arena(GAME, capacity, CPU) as elsewhere:
        assert elsewhere._cpu._batcher._thread
        assert not on_mps._cpu._batcher._thread


PRECISION = """
import sys, torch
from goleague.selfplay.networks.precision import full_precision

backends = torch.backends
backends.cudnn.benchmark = True
def settings():
    if not hasattr(backends, "fp32_precision"):
        return {torch.get_float32_matmul_precision(), backends.cudnn.allow_tf32}
    each = backends.cuda.matmul, backends.cudnn.conv, backends.mkldnn.matmul, backends.mkldnn.conv
    return [setting.fp32_precision for setting in each]

for line in sys.argv[1:]:
    if "fp32_precision" in line and not hasattr(backends, "fp32_precision"):
        continue
    exec(line)
    before = settings()
    for device in ("cuda", "cpu"):
        with full_precision(torch.device(device)):
            assert set(settings()) <= {"ieee", "highest", False}, (line, device, settings())
            assert not (backends.cudnn.allow_tf32 or backends.cuda.matmul.allow_tf32)
            assert not backends.cudnn.benchmark or device == "cpu"
        assert settings() == before and backends.cudnn.benchmark, line
"""


@pytest.mark.parametrize(
    "lines",
    [
        ["torch.set_float32_matmul_precision('high')", "backends.fp32_precision = 'tf32'"],
        ["backends.fp32_precision = 'tf32'", "torch.set_float32_matmul_precision('medium')"],
    ],
)
def test_float32_is_exact_whatever_a_models_file_has_set_and_that_is_restored(lines):
    subprocess.run([sys.executable, "-c", PRECISION, *lines], check=True)


def test_a_backend_computes_under_that_guard():
    network, seen = AlphaGoZeroNet(5, 1, 8), []
    network.register_forward_hook(lambda *_: seen.append(torch.get_float32_matmul_precision()))
    torch.set_float32_matmul_precision("medium")
    try:
        Backend(network, CPU).forward(torch.zeros(1, 17, 5, 5))
        seen.append(torch.get_float32_matmul_precision())
    finally:
        torch.set_float32_matmul_precision("highest")
    assert seen == ["highest", "medium"]


ERRORS = {
    "CUDA": "torch.OutOfMemoryError('CUDA out of memory. Tried to allocate 2.00 GiB')",
    "MPS": "RuntimeError('MPS backend out of memory (MPS allocated: 17 GB)')",
    "cuBLAS": "RuntimeError('CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling cublasCreate')",
    "the CPU": "torch.empty(2**60, dtype=torch.uint8)",
    "Python": "MemoryError()",
}
LOADER = """
import os, signal, torch
from goleague.selfplay import AlphaGoZeroNet

def run_out_of_memory(module, inputs):
    if len(inputs[0]) > {room}:
        raise {error}

def load(path):
    if {room} < 0:
        raise {error}
    torch.manual_seed(int(path.stem))
    network = AlphaGoZeroNet(5, 1, 8)
    network.register_forward_pre_hook(run_out_of_memory)
    return network, "alphago-zero"
"""


def play_with(room, error, out="out"):
    Path("pool").mkdir(exist_ok=True)
    for seed in "12":
        Path(f"pool/{seed}.pt").write_text(seed)
    Path("mine.py").write_text(LOADER.format(room=room, error=error))
    asked = {"baseline": ["none"], "size": 5, "visits": 2, "games": 20, "workers": 1, "seed": 1}
    asked |= {"float32": True, "schedule": "round-robin"}
    return run(Settings(pool="pool", loader="mine.py:load", out=out, **asked), quiet=True)


@pytest.mark.parametrize("error", ERRORS.values(), ids=ERRORS)
def test_a_batch_that_does_not_fit_is_split(error):
    standings = play_with(3, error)
    assert (standings.games, standings.left_out, len(games("out"))) == (20, {}, 20)


def test_a_split_batch_gives_the_same_outputs():
    def run_out_of_memory(module, inputs):
        if len(inputs[0]) > 3:
            raise torch.OutOfMemoryError

    network, planes = AlphaGoZeroNet(5, 1, 8, auxiliary=True), torch.rand(11, 17, 5, 5)
    whole = Backend(network, CPU).forward(planes)
    network.register_forward_pre_hook(run_out_of_memory)
    torch.testing.assert_close(Backend(network, CPU).forward(planes), whole)


def test_batches_grow_again_once_there_is_memory():
    def run_out_of_memory(module, inputs):
        batches.append(len(inputs[0]))
        if len(batches) <= 2:
            raise torch.OutOfMemoryError

    network, planes, batches = AlphaGoZeroNet(5, 1, 8), torch.rand(8, 17, 5, 5), []
    network.register_forward_pre_hook(run_out_of_memory)
    backend = Backend(network, CPU)
    for _ in range(201):
        backend.forward(planes)
    assert (batches[:3], batches[-1]) == ([8, 4, 2], 8)


@pytest.mark.parametrize(
    ("room", "error"),
    [(0, ERRORS["CUDA"]), (-1, ERRORS["the CPU"]), (-1, "os.kill(os.getpid(), signal.SIGKILL)")],
    ids=["running", "loading", "killed"],
)
def test_where_nothing_fits_the_run_fails_and_blames_no_checkpoint(room, error):
    with pytest.raises(LeagueError, match=r"(Memory ran|memory runs) out.*fewer --workers"):
        play_with(room, error)


@pytest.mark.parametrize("owner", [Learner, ResNet])
def test_training_out_of_memory_has_not_diverged(owner, monkeypatch):
    def run_out_of_memory(*_):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.setattr(owner, "step" if owner is Learner else "heads", run_out_of_memory)
    with pytest.raises(OutOfMemory, match="Memory ran out"):
        train("run", games=4, size=5, blocks=1, channels=8, visits=2, workers=1, quiet=True)


def test_a_worker_is_held_to_its_share_beside_the_weights(monkeypatch):
    limits = []
    monkeypatch.setattr(network_cache, "limit_memory", lambda device, nbytes: limits.append(nbytes))
    networks = network_cache.NetworkCache(Go(5, 7), CPU, device_bytes=1000)
    number = networks.borrow(NetworkPlayer(weights(save_network(Path("net"))), SearchParams(1)))
    nbytes = networks[number].nbytes
    networks.close()
    assert limits == [None, 1000 + nbytes, None]
