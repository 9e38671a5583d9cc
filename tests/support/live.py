"""A user's own tiny model, and TensorBoard's view of a folder."""

from pathlib import Path

import torch
from torch import nn

from support import missing


class TinyNet(nn.Module):
    board_size = 5

    def __init__(self, seed=0, planes=17):
        super().__init__()
        torch.manual_seed(seed)
        self.policy, self.value = nn.Linear(25 * planes, 26), nn.Linear(25 * planes, 1)

    def forward(self, planes):
        return self.policy(planes.flatten(1)), self.value(planes.flatten(1)).tanh()


def tensorboard_reader(directory):
    """Return the reader behind TensorBoard's page. It keeps what it has read, as the page does."""
    try:
        from tensorboard.backend.event_processing.plugin_event_multiplexer import EventMultiplexer
    except ImportError:
        missing("TensorBoard")
    reader = EventMultiplexer(tensor_size_guidance={"scalars": 0})

    def read(tag="elo"):
        """Return the steps and values of each run that has the tag."""
        reader.AddRunsFromDirectory(str(Path(directory).resolve())).Reload()
        return {
            run: [(it.step, it.tensor_proto.float_val[0]) for it in reader.Tensors(run, tag)]
            for run, tags in reader.Runs().items()
            if tag in tags["tensors"] and reader.Tensors(run, tag)
        }

    return read
