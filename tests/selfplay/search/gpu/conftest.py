import sys
from importlib.util import find_spec

import pytest
import torch

from goleague.selfplay.search.gpu import startup
from support import missing, mock_gpu


@pytest.fixture(autouse=True)
def _with_numba_cuda(monkeypatch):
    monkeypatch.delenv("LEAGUE_CPU_TREES", raising=False)
    monkeypatch.setenv("LEAGUE_GPU_TREES", "1")
    monkeypatch.setattr(sys, "path", [*sys.path])  # Loaders add to it.
    find_spec("numba_cuda") or missing("numba-cuda")


@pytest.fixture
def mock(monkeypatch, tmp_path):
    """Another process would have no mock, so the first check, which runs in one, does nothing."""
    if torch.cuda.is_available():
        pytest.skip("kernels that are bound to the mock could not run on this machine's GPU")
    mock_gpu.install(monkeypatch)
    monkeypatch.setattr(startup, "_CHECK", ["true"])
    monkeypatch.setattr(startup, "cache_folder", lambda *_: tmp_path)
    return torch.device("cpu")


@pytest.fixture
def cuda():
    if not torch.cuda.is_available():
        pytest.skip("there is no CUDA device")
    return torch.device("cuda")


@pytest.fixture
def device(request):
    """The GPU if there is one, and else the mock."""
    return request.getfixturevalue("cuda" if torch.cuda.is_available() else "mock")
