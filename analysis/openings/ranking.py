"""Chooses the lines to list: the most interesting ones, and those whose popularity changed most."""

import numpy as np
import polars as pl
from scipy.special import xlogy

from goleague.analysis.openings.tree import OpeningNode, OpeningTree
from goleague.analysis.tokenizer import MAX_LINE_MOVES
from goleague.selfplay.core.game_record import Array

_CANDIDATES = 20_000
_BY_CHANCE = 4  # This many repeats may be chance, and count for almost nothing.
_SIGNIFICANT = 15.1  # χ² with one degree of freedom, at 0.0001: thousands of lines are tried.


def candidates(
    tree: OpeningTree, parent: OpeningNode, length: int | None, **among: Array
) -> pl.DataFrame:
    """Return the repeated lines under a node: those of one length, or all of two moves or more."""
    lengths = (
        [length]
        if length
        else range(min(max(2, parent.length + 1), MAX_LINE_MOVES), MAX_LINE_MOVES + 1)
    )
    return pl.concat(tree.level(parent, length, least=2, **among) for length in lengths)


def most_interesting(tree: OpeningTree, lines: pl.DataFrame, top: int) -> pl.DataFrame:
    """Rank lines by their repeats times the square of their length.

    Only the moves that a line adds to those above it count, and none is the start of another.
    """
    count = pl.col("count")
    lines = lines.with_columns(repeats=pl.max_horizontal(count - _BY_CHANCE, count / 1000))
    interest = pl.col("repeats") * pl.max_horizontal(pl.col("length") - 1, 1) ** 2
    lines = lines.sort(interest, descending=True, maintain_order=True).head(_CANDIDATES)
    tokens = tree.rows.tokens[lines["start"].to_numpy()]
    repeats, lengths = lines["repeats"].to_numpy(), lines["length"].to_numpy()
    covered, chosen = np.ones(len(lines), np.int64), list[int]()
    while len(chosen) < top and repeats.any():
        best = int((repeats * (np.maximum(lengths - 1, 1) ** 2 - (covered - 1) ** 2)).argmax())
        chosen.append(best)
        shared = np.cumprod(tokens == tokens[best], axis=1).sum(axis=1).clip(max=lengths[best])
        repeats = np.where(_is_related(lines, best), 0, repeats)
        covered = np.maximum(covered, np.minimum(shared, lengths))
    return lines[chosen]


def most_changed(lines: pl.DataFrame, before: float, after: float, top: int) -> pl.DataFrame:
    """Rank lines by the G statistic of their counts `before` and `after`.

    The arguments of those names are the chances to play a line in each of the two times.
    No line is the start of another, and a change that chance would explain is left out.
    """
    counts, chances = lines.select("before", "after").to_numpy(), np.array([before, after])
    chances = np.maximum(chances, counts).clip(min=1e-9)
    pooled = (counts.sum(axis=1) / chances.sum(axis=1))[:, None]
    evidence = _log_likelihood(counts, chances, counts / chances)
    evidence -= _log_likelihood(counts, chances, pooled)
    shares = dict(zip(("before", "after"), (counts / chances).T, strict=True))
    lines = lines.with_columns(**shares, g=2 * evidence).filter(pl.col("g") > _SIGNIFICANT)
    lines = lines.sort(pl.col("g").round(6), "length", descending=True, maintain_order=True)
    is_open, chosen = np.ones(len(lines), bool), list[int]()
    while len(chosen) < top and is_open.any():
        chosen.append(int(is_open.argmax()))
        is_open &= ~_is_related(lines, chosen[-1])
    return lines[chosen]


def _is_related(lines: pl.DataFrame, index: int) -> Array:
    """Return a mask of that line, its starts and its continuations. Their rows overlap."""
    starts, ends = lines["start"].to_numpy(), lines["end"].to_numpy()
    related: Array = (starts < ends[index]) & (ends > starts[index])
    return related


def _log_likelihood(counts: Array, chances: Array, shares: Array) -> Array:
    terms: Array = (xlogy(counts, shares) + xlogy(chances - counts, 1 - shares)).sum(axis=1)
    return terms
