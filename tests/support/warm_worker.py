"""What the fork server imports before it forks."""

import torch

from goleague.league.workers import worker

torch.set_num_threads(1)
worker.warm_up(lambda function: None)
