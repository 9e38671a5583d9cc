"""The check of a chess network: how it sees the board, its policy's layout, and its value."""

import numpy as np

from goleague.selfplay.core.diagnosis import Diagnosis
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.chess.conventions.positions import MOVES, RESULTS, chess_probes
from goleague.selfplay.games.chess.features import alphazero, lc0
from goleague.selfplay.games.chess.features.move_tables import step_logits
from goleague.selfplay.games.chess.rules.notation import POLICY_PLANES, join_move, split_move
from goleague.selfplay.games.chess.rules.position import HISTORY
from goleague.selfplay.networks.board_views import BoardLayout
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.piece_probe import KnownAnswers, PieceProbe, usual_move_orders
from goleague.selfplay.networks.probe import diagnose_with

_WHITE_AND_BLACK = np.arange(2 * (MOVES + RESULTS)).reshape(2, -1)


def diagnose(backend: Backend, game: Game) -> Diagnosis:
    """Look for the usual mistakes of a loader. Raises PlayerError if the network does not run."""
    return diagnose_with(_ChessProbe(backend, game))


def _turned_logits(images: Array) -> Array:
    """An under-promotion keeps its own logit."""
    order, image = np.arange(64 * POLICY_PLANES), images.tolist()
    for step, logit in step_logits().items():
        origin, target, _ = split_move(step)
        order[logit] = step_logits()[join_move(image[origin], image[target])]
    return order


class _ChessProbe(PieceProbe):
    """Runs one network on chess's probe positions."""

    layout = BoardLayout(
        size=8,
        turns=("", "ranks", "files", "both", "diagonal"),
        kinds=6,
        plies={
            it.PLANES: range(0, HISTORY * it.PLANES_A_PLY, it.PLANES_A_PLY)
            for it in (alphazero, lc0)
        },
        turned_logits=_turned_logits,
    )
    move_orders = tuple(usual_move_orders(POLICY_PLANES, 64))
    sides = "White", "Black"
    misplaced_board = "board is turned: row 0 should be the mover's rank, and column 0 file a"
    mirrored_board = (
        "board_rotated",
        "board is rotated for Black where it should be mirrored, or the reverse",
    )

    @staticmethod
    def positions(game: Game) -> Array:
        return chess_probes().positions

    @property
    def captures(self) -> KnownAnswers:
        return KnownAnswers(_WHITE_AND_BLACK[:, :MOVES], chess_probes().moves)

    @property
    def results(self) -> KnownAnswers:
        return KnownAnswers(_WHITE_AND_BLACK[:, MOVES:], chess_probes().results)
