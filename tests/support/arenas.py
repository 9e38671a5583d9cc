import torch

from goleague.selfplay.arena.arena import Arena
from goleague.selfplay.arena.requests import GameRequest
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.search.capacity import Capacity


def play_all(rules, pairs, capacity=None):
    """The results of the games (black, white), in the order given."""
    requests = [GameRequest(index, *pair, seed=index + 1) for index, pair in enumerate(pairs)]
    return play_requests(rules, requests, capacity)


def play_requests(rules, requests, capacity=None):
    with Arena(rules, capacity or Capacity(16, 16, 400), torch.device("cpu")) as arena:
        return play_in(arena, requests)


def play_in(arena, requests):
    waiting, results = list(requests), {}
    while waiting or arena.is_busy:
        while waiting and arena.room:
            arena.start(waiting.pop(0))
        results |= {result.id: result for result in arena.step()}
    return [results[order.id] for order in requests]


def score(rules, first, second, games):
    results = play_all(rules, [(first, second), (second, first)] * (games // 2))
    wins = [0.5 if r.winner == "draw" else r.winner == "BW"[r.id % 2] for r in results]
    return sum(wins) / games


def replay(rules, moves):
    game = GoState(rules)
    for move in moves:
        assert not game.is_over
        game.play(int(move))
    return game
