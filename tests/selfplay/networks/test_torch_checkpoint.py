"""Checkpoints of Lightning, and others that hold objects, are read without running their code."""

import argparse
import collections
import enum
import functools
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch

from goleague.selfplay import LeagueError, evaluate, read_checkpoint
from support import library
from support.user_models import SmallNet


class CreatesFile:
    def __reduce__(self):
        return Path("unpickled").touch, ()


class Schedule(enum.Enum):
    COSINE = 1


@pytest.fixture(scope="module")
def lightning_checkpoint(tmp_path_factory):
    """Return a file that Lightning wrote after a step of training, and the trained model."""
    lightning = library("lightning")

    class Module(lightning.LightningModule):
        def __init__(self, config, folder, optimiser, trap):
            super().__init__()
            self.save_hyperparameters()
            self.net = SmallNet().train()

        def training_step(self, batch):
            return self.net(batch)[1].square().mean()

        def configure_optimizers(self):
            return self.hparams.optimiser(self.parameters())

    config = argparse.Namespace(channels=4, rate=np.float64(0.1))
    module = Module(config, Path("runs"), functools.partial(torch.optim.Adam, lr=0.1), np.arange(3))
    quiet = dict.fromkeys(["logger", "enable_progress_bar", "enable_model_summary"], False)
    folder = tmp_path_factory.mktemp("lightning")
    with warnings.catch_warnings(action="ignore"):
        trainer = lightning.Trainer(
            accelerator="cpu", max_steps=1, max_epochs=1, default_root_dir=folder, **quiet
        )
        trainer.fit(module, torch.utils.data.DataLoader(torch.rand(4, 17, 5, 5), batch_size=4))
    (path,) = folder.rglob("*.ckpt")
    return path, module.net.eval()


def test_a_lightning_checkpoint_gives_its_weights_and_plain_settings(lightning_checkpoint):
    path, trained = lightning_checkpoint
    checkpoint = read_checkpoint(path)
    weights = {name.removeprefix("net."): it for name, it in checkpoint["state_dict"].items()}
    torch.testing.assert_close(weights, dict(trained.state_dict()), rtol=0, atol=0)
    assert checkpoint["hyper_parameters"]["config"]["channels"] == 4


@pytest.mark.parametrize(
    ("read", "advice"),
    [
        (None, r'--loader.*read_checkpoint\(path\)\["state_dict"\]'),
        (functools.partial(torch.load, weights_only=True), r'read_checkpoint\(path\)\["state_'),
        (read_checkpoint, r'under "state_dict"'),
        (lambda path: read_checkpoint(path)["state_dict"], "remove the prefix"),
    ],
)
def test_each_wrong_way_to_load_it_is_told_the_next_step(lightning_checkpoint, read, advice):
    def load(path):
        return SmallNet().load_state_dict(read(path))

    with pytest.raises(LeagueError, match=rf"Lightning checkpoint.*{advice}") as caught:
        evaluate(lightning_checkpoint[0], size=5, loader=read and load)
    assert "half-written" not in str(caught.value)


def test_any_object_is_read_as_data_and_nothing_is_run():
    base = torch.arange(12.0).reshape(3, 4)
    tensors = [base.T[1:], base.bfloat16(), torch.nn.Parameter(base), base[:0], base > 3]
    objects = [
        *(CreatesFile(), Schedule.COSINE, {Schedule.COSINE: 1}, {1, 2}, b"\xff", SmallNet),
        *(collections.deque([1]), collections.defaultdict(list, a=[1]), np.random.default_rng()),
        *(torch.device("cpu"), torch.Size([1]), base.to_sparse(), base.to(torch.float8_e4m3fn)),
    ]
    torch.save({"tensors": tensors, "objects": objects, "model": SmallNet()}, "a.pt")
    found = read_checkpoint("a.pt")
    torch.testing.assert_close(found["tensors"], tensors)
    assert (len(found["objects"]), found["objects"][7]) == (len(objects), {"a": [1]})
    assert not Path("unpickled").exists()
    with pytest.raises(LeagueError, match=r"holds Python objects.*read_checkpoint"):
        evaluate("a.pt", loader=functools.partial(torch.load, weights_only=True))


@pytest.mark.parametrize("length", [0, 10, 500])
def test_a_half_written_file_is_named(length):
    torch.save(SmallNet().state_dict(), "a.pt")
    Path("a.pt").write_bytes(Path("a.pt").read_bytes()[:length])
    with pytest.raises(LeagueError, match=r"a\.pt is not a whole file"):
        read_checkpoint("a.pt")
