"""Positions from diagrams and from seeded random play."""

import numpy as np
from numba import njit

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.board import place, point_of
from goleague.selfplay.games.go.rules.coords import from_vertex, to_vertex
from goleague.selfplay.games.go.rules.position import forget_history
from goleague.selfplay.games.go.rules.state import GoState, legal_mask


@njit
def _fill(position, stones, to_play):
    for move, colour in enumerate(stones):
        if colour:
            place(position.board, point_of(position.board, move), colour)
    position.to_play = to_play
    forget_history(position)


def diagram(text, to_play="X", komi=0.0, **rules):
    """X is Black and O is White."""
    rows = [row.replace(" ", "") for row in text.strip().splitlines()]
    game = GoState(Go(len(rows), komi, **rules))
    stones = np.array([".XO".index(point) for row in rows for point in row])
    _fill(game.position, stones, BLACK if to_play == "X" else WHITE)
    return game


def play(game, vertices):
    for vertex in vertices.split():
        game.play(from_vertex(vertex, game.rules.size))
    return game


def is_legal(game, vertex):
    return legal_mask(game.position)[from_vertex(vertex, game.rules.size)]


def vertices(mask):
    return {to_vertex(int(move), len(mask)) for move in np.flatnonzero(mask)}


def wander(rules, seed, reckless=0.1):
    """Yield a random game after each move. Reckless moves fill eyes, commit suicide and pass."""
    game, rng = GoState(rules, seed=seed), np.random.default_rng(seed)
    while not game.is_over:
        careless = rng.random() < reckless
        game.play(
            int(rng.choice(np.flatnonzero(legal_mask(game.position))))
            if careless
            else game.random_move()
        )
        yield game


def last_move_as_gtp(game):
    return f"play {'wb'[len(game.moves) % 2]} {to_vertex(game.moves[-1], game.rules.size)}"
