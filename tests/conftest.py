import os

import pytest
import torch

from goleague.league.workers import processes

pytest.register_assert_rewrite("support")
torch.set_num_threads(1)
# Ray reads this once, in whichever test imports it first. Without it, it leaves 127.0.0.1.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
# The loggers write into the test's folder, and call no server.
os.environ |= {
    "WANDB_MODE": "offline",
    "WANDB_ERROR_REPORTING": "false",
    "WANDB_CONSOLE": "off",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ALLOW_FILE_STORE": "true",
}


@pytest.fixture(autouse=True, scope="session")
def _with_forked_workers():
    from support import forkserver

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(processes, "_spawn", forkserver.spawn)
        yield


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    """Default paths are relative, and must never reach into the checkout."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", str(tmp_path / "mlruns"))  # It caches by this text.
