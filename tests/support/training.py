"""The training loop on a tiny board, in this process."""

import time
from dataclasses import replace

import torch

from goleague.selfplay.games.go.game import Go
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.training.game_runner import TrainingLimits
from goleague.selfplay.training.loop import Loop
from goleague.selfplay.training.recipes import RECIPES
from goleague.selfplay.training.self_play import SelfPlay
from support.arenas import play_requests

RULES = Go(5, 2.5)
TEACHING = Capacity(64, 64, 64, keeps_policies=True)


class Host:
    """Plays each set of orders by itself, so that every batch is the same from run to run."""

    def __init__(self):
        self.kept, self.orders = [], []

    def start(self, orders):
        self.orders += orders

    def collect(self, orders):
        return play_requests(RULES, orders, TEACHING)

    def keep(self, players, orders, results):
        self.kept += [(players[0].checkpoint, result) for result in results]

    def attend(self, losses):
        pass

    def log(self, clock, history):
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


def train(folder, recipe, games, source=None, host=None, start=None):
    host = host or Host()
    source = source or SelfPlay(recipe, RULES, 1, folder, host)
    loop = Loop(folder, recipe, RULES, 1, source, host, torch.device("cpu"), start)
    loop.run(TrainingLimits(games))
    return loop
