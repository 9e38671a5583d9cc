import pytest
import torch

pytest.register_assert_rewrite("support")
torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    """Default paths are relative, and must never reach into the checkout."""
    monkeypatch.chdir(tmp_path)
