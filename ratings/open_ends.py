"""Where games set no limit on a rating, or on a gap, because one side has scored nothing."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from goleague.ratings.units import Floats, Indices, Mask

_ROUNDING = 1e-9


def reachable(graph: sparse.csr_array, sources: Indices | list[int]) -> Mask:
    return np.isfinite(csgraph.dijkstra(graph, indices=sources, min_only=True))


def largest_component(scored_against: sparse.csr_array, among: Mask) -> list[int]:
    """Return the strongly connected component that has the most of these players."""
    _, labels = csgraph.connected_components(scored_against, connection="strong")
    return list(np.flatnonzero(labels == np.bincount(labels[among]).argmax()))


def has_upper_limit(scored_against: sparse.csr_array, weights: Floats) -> bool:
    """Whether the games limit a weighted sum of ratings, whose weights add up to 0.

    A player can rise for ever together with all who have scored against it, if only by way of
    others, and can fall with all against whom it has scored.
    """
    players = np.flatnonzero(weights)
    below, above = (
        np.isfinite(csgraph.dijkstra(graph, indices=players))
        for graph in (scored_against, scored_against.T.tocsr())
    )
    gains = np.concatenate([above @ weights, -(below @ weights)])
    return bool((gains < _ROUNDING).all())
