"""Alpha-beta with iterative deepening and the history heuristic.

Its stack is an array of frames, so a search can stop after any node and go on later. Below the
root it plays under simple ko, and never fills an eye.
"""

import math
import time

import numpy as np
from scipy.special import expit

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.jit import Array, Record, blank, helper, inline, kernel, record
from goleague.selfplay.core.rng import uniform
from goleague.selfplay.games.go.classical.evaluation import TERM_COUNTS, evaluate, weights_of
from goleague.selfplay.games.go.classical.patterns import is_sensible
from goleague.selfplay.games.go.rules.area_scoring import AREA, black_margin
from goleague.selfplay.games.go.rules.board import (
    BOARD,
    NO_POINT,
    POINTS,
    Point,
    copy_board,
    move_of,
    opponent,
    place,
    point_of,
)
from goleague.selfplay.games.go.rules.position import is_legal_point, pass_would_end
from goleague.selfplay.games.go.rules.ruleset import Rules
from goleague.selfplay.games.go.rules.state import GoState, legal_mask
from goleague.selfplay.players.searcher import Candidate, Searcher
from goleague.selfplay.players.specs import MAX_DEPTH, AlphaBetaPlayer
from goleague.selfplay.search.utility import gumbel_of

_WORK_PER_CALL = (
    40_000  # One call of `think` searches this many nodes, divided by the board's area.
)
_ROOT_NOISE = 0.1  # The root's moves get this much noise, in logits. It halves every `size` moves.

_FRAME = record(
    board=BOARD,
    colour=np.int64,
    alpha=np.float64,
    beta=np.float64,
    count=np.int64,
    tried=np.int64,
    moves=(np.uint16, POINTS),  # NO_POINT stands for a pass.
)

_STATE = record(
    rng=np.uint64,
    komi=np.float64,
    depth=np.int64,
    ply=np.int64,
    nodes=np.int64,
    best=np.uint16,
    value=np.float64,  # This is the value of the best move, without its noise.
    noise=(np.float64, POINTS),
    history=(np.int64, (2, POINTS)),  # Each colour's moves gain here whenever they are the best.
    counts=TERM_COUNTS,
    area=AREA,
)


class AlphaBeta(Searcher):
    """Searches one position at a time, to a depth or for a time, over a linear evaluation."""

    def __init__(self, player: AlphaBetaPlayer, seed: int) -> None:
        self._player, self._weights = player, weights_of(player.evaluation)
        self._state = blank(_STATE)
        # A first search compiles the kernels, so that no timed move pays for that.
        self.begin(GoState(Rules(5, 0.5)).position)
        self.decide()
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self._state["rng"] = seed % 2**64

    def begin(
        self, position: Record, is_endless: bool = False, avoided: Array | None = None
    ) -> None:
        self._size = int(position["board"]["width"])
        self._depth = MAX_DEPTH if is_endless else self._player.depth or MAX_DEPTH
        self._seconds = math.inf if is_endless else self._player.seconds or math.inf
        self._frames = np.zeros(self._depth + 1, _FRAME)
        _begin(self._state, self._frames[0], position)
        if avoided is not None:
            self._restrict_root(position, avoided[position["to_play"] - BLACK] == 0)

    def _restrict_root(self, position: Record, is_allowed: Array) -> None:
        """Keep only the allowed moves at the root. If it would consider none of them, keep all."""
        root, legal = self._frames[0], np.flatnonzero(legal_mask(position) & is_allowed).tolist()
        points = [_as_point(root["board"], move) for move in legal]
        usual = [point for point in root["moves"][: root["count"]].tolist() if point in points]
        kept = usual or points or [NO_POINT]
        root["moves"][: len(kept)], root["count"], self._state["best"] = kept, len(kept), kept[0]

    def think(self) -> bool:
        state, start = self._state, time.thread_time()
        _search(state, self._frames, self._weights, self._depth, _WORK_PER_CALL // self._size**2)
        self._seconds -= time.thread_time() - start
        is_forced = self._frames[0]["count"] == 1
        may_stop = state["depth"] > 1 and (self._seconds <= 0 or is_forced)
        return not (may_stop or state["depth"] > self._depth)

    def candidates(self) -> list[Candidate]:
        win, nodes = float(expit(self._state["value"])), int(self._state["nodes"])
        return [Candidate(nodes, win, lead=None, prior=1.0, line=[self._best()])]

    def decide(self) -> int:
        while self._state["depth"] == 1:
            self.think()
        return self._best()

    def _best(self) -> int:
        return _as_move(self._frames[0]["board"], self._state["best"])


@kernel
def _as_move(board: Record, point: Point) -> int:
    return int(board.width**2) if point == NO_POINT else move_of(board, point)


@kernel
def _as_point(board: Record, move: int) -> int:
    return int(NO_POINT) if move == board.width**2 else int(point_of(board, move))


@kernel
def _begin(state: Record, root: Record, position: Record) -> None:
    """List the root's moves.

    A pass is among them only if the mover leads on the board or has no other move. A pass that wins
    at once is the only move.
    """
    board, colour = root.board, position.to_play
    copy_board(board, position.board)
    margin = black_margin(state.area, position)
    is_ahead = margin > 0 if colour == BLACK else margin < 0
    root.colour, root.count = colour, 0
    noise_scale = _ROOT_NOISE * 0.5 ** (position.move_count / board.width) + 1e-4
    for slot in range(0 if is_ahead and pass_would_end(position) else board.empty_count):
        point = board.empties[slot]
        if is_sensible(board, point, colour) and is_legal_point(position, point):
            _add_move(root, point)
    if is_ahead or root.count == 0:
        _add_move(root, np.uint16(NO_POINT))
    for point in range(board.span):
        state.noise[point] = noise_scale * gumbel_of(uniform(state))
        state.history[0, point] = state.history[1, point] = 0
    state.komi, state.best, state.depth, state.ply = position.komi, root.moves[0], 1, 0
    root.alpha, root.beta, root.tried, state.nodes = -math.inf, math.inf, 0, 0


@kernel
def _search(state: Record, frames: Array, weights: Array, deepest: int, steps: int) -> None:
    """Take this many steps of the search. `state.depth` is the depth of the iteration under way."""
    for _ in range(steps):
        frame = frames[state.ply]
        if state.depth > deepest:
            return
        if frame.tried < frame.count and frame.alpha < frame.beta:
            _try_next(state, frames, weights)
        elif state.ply:
            state.ply -= 1
            _back_up(state, frames[state.ply], -frame.alpha)
        else:
            state.depth += 1
            frame.alpha, frame.tried = -math.inf, 0


@helper
def _try_next(state: Record, frames: Array, weights: Array) -> None:
    frame, child = frames[state.ply], frames[state.ply + 1]
    point, board = _pick(state, frame), child.board
    copy_board(board, frame.board)
    if point == NO_POINT:
        board.ko = NO_POINT
    else:
        place(board, point, frame.colour)
    state.nodes += 1
    child.colour = opponent(frame.colour)
    if state.ply + 1 == state.depth:
        _back_up(state, frame, -evaluate(state.counts, weights, board, child.colour, state.komi))
        return
    child.alpha, child.beta = -frame.beta, _noise(state, point) - frame.alpha
    child.count = child.tried = 0
    for slot in range(board.empty_count):
        reply = board.empties[slot]
        if reply != board.ko and is_sensible(board, reply, child.colour):
            _add_move(child, reply)
    _add_move(child, np.uint16(NO_POINT))
    state.ply += 1


@inline
def _pick(state: Record, frame: Record) -> Point:
    """Return the next move to try, by the history heuristic.

    At the root the last iteration's best move goes first, so that an unfinished iteration can only
    improve on it.
    """
    history, moves, first = state.history[frame.colour - BLACK], frame.moves, frame.tried
    chosen = first
    for index in range(first, frame.count):
        if state.ply == 0 and first == 0 and moves[index] == state.best:
            chosen = index
            break
        if history[moves[index]] > history[moves[chosen]]:
            chosen = index
    moves[first], moves[chosen] = moves[chosen], moves[first]
    frame.tried += 1
    return np.uint16(moves[first])


@inline
def _back_up(state: Record, frame: Record, value: float) -> None:
    """Update a frame with the value of the move that it tried last."""
    point = frame.moves[frame.tried - 1]
    if value + _noise(state, point) > frame.alpha:
        frame.alpha = value + _noise(state, point)
        state.history[frame.colour - BLACK, point] += (state.depth - state.ply) ** 2
        if state.ply == 0:
            state.best, state.value = point, value


@inline
def _noise(state: Record, point: Point) -> float:
    return float(state.noise[point]) if state.ply == 0 else 0.0


@inline
def _add_move(frame: Record, point: Point) -> None:
    frame.moves[frame.count] = point
    frame.count += 1
