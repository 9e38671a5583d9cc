"""What the fork server imports before it forks."""

import torch

from goleague.league.workers import worker
from goleague.selfplay.games.go.game import Go

torch.set_num_threads(1)
worker.warm_up(Go.with_rules(), lambda function: None)
