import torch

from goleague.selfplay.arena import Arena
from goleague.selfplay.capacity import Capacity
from goleague.selfplay.games import Order
from goleague.selfplay.go.game import Game


def play_all(rules, pairs, capacity=None):
    """The results of the games (black, white), in the order given."""
    orders = [Order(index, *pair, seed=index + 1) for index, pair in enumerate(pairs)]
    results = []
    with Arena(rules, capacity or Capacity(16, 16, 400), torch.device("cpu")) as arena:
        while orders or arena.is_busy:
            while orders and arena.room:
                arena.start(orders.pop(0))
            results += arena.step()
    return sorted(results, key=lambda result: result.ticket)


def score(rules, first, second, games):
    results = play_all(rules, [(first, second), (second, first)] * (games // 2))
    wins = [0.5 if r.winner == "draw" else r.winner == "BW"[r.ticket % 2] for r in results]
    return sum(wins) / games


def replay(rules, moves):
    game = Game(rules)
    for move in moves:
        assert not game.is_over
        game.play(int(move))
    return game
