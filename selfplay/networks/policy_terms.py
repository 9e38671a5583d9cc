"""A large policy in which each logit is the sum of two of far fewer *terms*.

Shogi has 11,259 logits, of which a position needs about 80. Writing them all would take a small
network longer than its whole tower, so the search and the learner add up only the legal moves'.
"""

import numpy as np
from torch import Tensor, nn, tensor

from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.core.rules import legal_moves, policy_index


class PolicyTerms(nn.Module):
    """Says which two terms make each logit: one from its move's origin, and one from its target.

    The terms are [squares, 2, groups], for the groups of the game's `policy_groups`.
    """

    places: Tensor

    def __init__(self, area: int, targets: Array, groups: Array) -> None:
        super().__init__()
        planes, origins = np.divmod(np.arange(len(targets)), area)
        self.per_square = 2 * (count := int(groups.max()) + 1)
        firsts = np.array([origins * self.per_square, targets * self.per_square + count])
        self.register_buffer("places", tensor(firsts + groups[planes], device="cpu"), False)

    def forward(self, terms: Tensor, indices: Tensor | None = None) -> Tensor:
        """Return all the logits, or for each position those with its row of `indices`."""
        origins, targets = self.places
        if indices is None:
            return terms.index_select(1, origins) + terms.index_select(1, targets)
        return terms.gather(1, origins[indices]) + terms.gather(1, targets[indices])

    def for_search(self, terms: Array, positions: Array, game: Game) -> Array:
        """Return whole policies, in which only the legal moves' logits have been written."""
        logits = np.empty((len(terms), game.policy_size), np.float32)
        tables = self.places.numpy(), game.symmetries[0], np.empty(game.max_legal, np.uint16)
        game.kernels.kernel(_add_legal_terms)(positions, terms, logits, *tables)
        return logits


def _add_legal_terms(
    positions: Array, terms: Array, logits: Array, places: Array, symmetry: Array, moves: Array
) -> None:
    for row, position in enumerate(positions):
        for move in moves[: legal_moves(position, moves)]:
            index = policy_index(position, move, symmetry)
            logits[row, index] = terms[row, places[0, index]] + terms[row, places[1, index]]
