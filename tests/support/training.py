"""The training loop on a tiny board, in this process."""

import time
from dataclasses import replace

import torch

from goleague.selfplay.games.go.game import Go
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.training.game_runner import TrainingLimits
from goleague.selfplay.training.recipes import RECIPES
from goleague.selfplay.training.self_play import SelfPlay
from goleague.selfplay.training.training_loop import TrainingLoop
from support.arenas import play_requests

RULES = Go(5, 2.5)
WITH_POLICIES = Capacity(64, 64, 64, keeps_policies=True)


class InProcessRunner:
    """A `GameRunner` that plays each set of requests alone, so that batches never vary."""

    def __init__(self, game=RULES):
        self._game = game
        self.stored, self.requests = [], []

    def start(self, requests):
        self.requests += requests

    def collect(self, requests):
        return play_requests(self._game, requests, WITH_POLICIES)

    def store(self, players, requests, results):
        self.stored += [(players[0].checkpoint, result) for result in results]

    def after_step(self, losses):
        pass

    def log(self, counters, history):
        pass

    def cpu_seconds(self):
        return time.process_time()

    def gpu_seconds(self):
        return 0


def tiny(name, visits=8, **changes):
    recipe = RECIPES[name]
    design = replace(recipe.design, blocks=1, channels=16)
    search = recipe.search and replace(recipe.search, visits=visits)
    usual = {"design": design, "search": search, "generation": 16, "batch": 64, "gate_games": 8}
    return replace(recipe, **usual | changes)


def train(folder, recipe, games, source=None, runner=None, start=None):
    runner = runner or InProcessRunner()
    source = source or SelfPlay(recipe, RULES, 1, folder, runner)
    loop = TrainingLoop(folder, recipe, RULES, 1, source, runner, torch.device("cpu"), start)
    loop.run(TrainingLimits(games))
    return loop
