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
    """Return the position of a diagram in which X is Black and O is White."""
    rows = [row.replace(" ", "") for row in text.strip().splitlines()]
    state = GoState(Go(len(rows), komi, **rules))
    stones = np.array([".XO".index(point) for row in rows for point in row])
    _fill(state.position, stones, BLACK if to_play == "X" else WHITE)
    return state


def play(state, vertices):
    for vertex in vertices.split():
        state.play(from_vertex(vertex, state.rules.size))
    return state


def is_legal(state, vertex):
    return legal_mask(state.position)[from_vertex(vertex, state.rules.size)]


def vertices(mask):
    return {to_vertex(int(move), len(mask)) for move in np.flatnonzero(mask)}


def wander(game, seed, reckless=0.1):
    """Yield a random game after each move. Reckless moves fill eyes, commit suicide and pass."""
    state, rng = GoState(game, seed=seed), np.random.default_rng(seed)
    while not state.is_over:
        is_reckless = rng.random() < reckless
        state.play(
            int(rng.choice(np.flatnonzero(legal_mask(state.position))))
            if is_reckless
            else state.random_move()
        )
        yield state


def last_move_as_gtp(state):
    return f"play {'wb'[len(state.moves) % 2]} {to_vertex(state.moves[-1], state.rules.size)}"
