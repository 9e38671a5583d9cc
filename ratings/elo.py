"""From results to Elo ratings with intervals."""

import difflib
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from goleague.ratings.likelihood import (
    Floats,
    Indices,
    NoMaximumError,
    RatingError,
    Tally,
    colour_is_identifiable,
    maximise,
)

ELO = 400 / math.log(10)
Z95 = 1.959964
MAX_GROUP = 5000

_ESTIMATES = ("elo", "se", "low", "high", "se_mean")


@dataclass(frozen=True)
class Ratings:
    players: pl.DataFrame
    """`name`, `elo`, `se`, `low`, `high`, `se_mean`, `games`, `score` and `group`.

    `se` and the 95% interval from `low` to `high` are about the group's reference, as `elo` is.
    An end of the interval is null where the games set no limit. `se_mean` is about the mean.
    """
    groups: pl.DataFrame
    """`group`, `reference`, `black_advantage` and `black_advantage_se`."""


def fit(
    results: pl.DataFrame,
    *,
    players: Sequence[str] = (),
    anchor: Mapping[str, float] | Literal["mean"] | None = None,
    mean_of: Collection[str] = (),
    prior: Literal["firth", "none"] = "firth",
    colour_term: bool = True,
) -> Ratings:
    """Fit Bradley-Terry ratings to `results`: `black`, `white`, `score`, and optionally `games`.

    `score` is Black's: 1, 0.5 or 0, or the mean of a row that stands for several `games`.
    Players whom no games link are rated in separate groups. In each, the `anchor`s are held at
    their Elo, or failing that the first player is held at 0: first in `players`, else in
    `results`. "The mean" is that of a group's members in `mean_of`, else of all of them.
    """
    if prior not in ("firth", "none"):
        raise RatingError(f"The prior must be firth or none, not {prior!r}.")
    names, tally = _tally(results, players)
    count = len(names)
    games = np.bincount(tally.black, tally.games, count) + np.bincount(
        tally.white, tally.games, count
    )
    points = np.bincount(tally.black, tally.points, count)
    points = points + np.bincount(tally.white, tally.games - tally.points, count)

    anchors = _check_anchors(anchor, [names[index] for index in np.flatnonzero(games)])
    estimates, group_of = np.full((count, len(_ESTIMATES)), np.nan), np.full(count, np.nan)
    groups: list[dict[str, Any]] = []
    core = set(mean_of)
    for number, members in enumerate(_groups(tally, games > 0, strong=prior == "none")):
        group = _Group([names[i] for i in members], tally.among(members, count), core)
        estimates[members], facts = group.rate(anchors, anchor == "mean", prior, colour_term)
        group_of[members] = number
        groups.append({"group": number, **facts})

    table = pl.DataFrame(
        {
            "name": pl.Series(names, dtype=pl.String),
            **dict(zip(_ESTIMATES, estimates.T, strict=True)),
            "games": games.astype(np.int64),
            "score": points / np.where(games > 0, games, np.nan),
            "group": group_of,
        }
    )
    schema = {"group": pl.Int64, "reference": pl.String}
    return Ratings(
        table.fill_nan(None).cast({"group": pl.Int64}),
        pl.DataFrame(
            groups, {**schema, "black_advantage": pl.Float64, "black_advantage_se": pl.Float64}
        ),
    )


def _tally(results: pl.DataFrame, players: Sequence[str]) -> tuple[list[str], Tally]:
    if absent := {"black", "white", "score"} - set(results.columns):
        raise RatingError(f"The results need the columns {', '.join(sorted(absent))}.")
    results = results.select(
        pl.col("black", "white").cast(pl.String),
        pl.col("score").cast(pl.Float64),
        games=pl.col("games").cast(pl.Float64) if "games" in results.columns else 1.0,
    )
    valid = pl.col("score").is_between(0, 1) & (pl.col("games") > 0)
    if any(results.null_count().row(0)) or not results.select(valid.all()).item():
        raise RatingError("Every result needs two players, and a score from 0 to 1.")
    rows = (
        results.filter(pl.col("black") != pl.col("white"))
        .group_by("black", "white", maintain_order=True)
        .agg(pl.col("games").sum(), points=(pl.col("score") * pl.col("games")).sum())
    )
    names = list(dict.fromkeys([*players, *rows.select("black", "white").to_numpy().ravel()]))
    number = {name: index for index, name in enumerate(names)}
    black, white = (np.array([number[n] for n in rows[c]], np.intp) for c in ("black", "white"))
    return names, Tally(black, white, rows["games"].to_numpy(), rows["points"].to_numpy())


def _check_anchors(anchor: Mapping[str, float] | str | None, names: list[str]) -> dict[str, float]:
    if isinstance(anchor, str) and anchor != "mean":
        raise RatingError(f'The anchor must be "mean" or a mapping such as {{{anchor!r}: 0}}.')
    anchors = dict(anchor) if isinstance(anchor, Mapping) else {}
    for name, elo in anchors.items():
        if name not in names:
            near = difflib.get_close_matches(name, names, n=5, cutoff=0)
            raise RatingError(
                f"The anchor {name!r} is not a player with games. Try: {', '.join(near)}."
            )
        if not math.isfinite(elo):
            raise RatingError(f"The anchor {name!r} needs a finite Elo, not {elo}.")
    return anchors


def _scored_against(tally: Tally, players: int) -> sparse.csr_array:
    """A graph with an edge from each player to everyone it has beaten or drawn with."""
    black_did, white_did = tally.points > 1e-9, tally.points < tally.games - 1e-9
    sources = np.concatenate([tally.black[black_did], tally.white[white_did]])
    targets = np.concatenate([tally.white[black_did], tally.black[white_did]])
    return sparse.csr_array((np.ones(len(sources)), (sources, targets)), (players, players))


def _groups(tally: Tally, has_played: NDArray[np.bool_], strong: bool) -> list[Indices]:
    """Without a prior, a gap is finite only if each side has scored against the other."""
    graph = _scored_against(tally, len(has_played))
    _, labels = csgraph.connected_components(graph, connection="strong" if strong else "weak")
    return [np.flatnonzero(labels == label) for label in dict.fromkeys(labels[has_played])]


class _Group:
    def __init__(self, names: list[str], tally: Tally, core: set[str]) -> None:
        if len(names) > MAX_GROUP:
            raise RatingError(
                f"{len(names):,} players are linked, and at most {MAX_GROUP:,} can be rated "
                "together. Rate a selection of them."
            )
        self.names, self.tally, self.count = names, tally, len(names)
        in_core = np.array([name in core for name in names])
        self.in_mean = in_core if in_core.any() else ~in_core

    def rate(
        self, anchors: dict[str, float], centre: bool, prior: str, colour_term: bool
    ) -> tuple[Floats, dict[str, Any]]:
        """[members, _ESTIMATES], and the group's own row."""
        if self.count == 1:
            return np.full((1, len(_ESTIMATES)), np.nan), {}
        held = {i: anchors[name] for i, name in enumerate(self.names) if name in anchors} or {0: 0}
        parameters, covariance = self._solve(held, prior == "firth", colour_term)
        elo, c = parameters[:-1] * ELO, covariance[:-1, :-1] * ELO**2
        mean = self.in_mean / self.in_mean.sum()
        se_mean = np.sqrt(np.maximum(np.diag(c) - 2 * c @ mean + mean @ c @ mean, 0))
        if centre:
            elo, se, base, reference = elo - mean @ elo, se_mean, self._largest_circle(), "mean = 0"
        else:
            elo[list(held)] = list(held.values())
            se, base = np.sqrt(np.diag(c)), list(held)
            reference = ", ".join(f"{self.names[i]} = {value:g}" for i, value in held.items())
        graph = _scored_against(self.tally, self.count)
        low = np.where(_reachable(graph.T.tocsr(), base), elo - Z95 * se, np.nan)
        high = np.where(_reachable(graph, base), elo + Z95 * se, np.nan)
        facts: dict[str, Any] = {"reference": reference}
        if covariance[-1, -1] > 0:
            facts["black_advantage"] = parameters[-1] * ELO
            facts["black_advantage_se"] = math.sqrt(covariance[-1, -1]) * ELO
        return np.column_stack([elo, se, low, high, se_mean]), facts

    def _solve(self, held: Mapping[int, float], firth: bool, colour: bool) -> tuple[Floats, Floats]:
        start = np.append(np.full(self.count, np.mean(list(held.values()))), 0) / ELO
        start[list(held)] = np.array(list(held.values())) / ELO
        free = np.setdiff1d(np.arange(self.count), list(held))
        if colour and colour_is_identifiable(self.tally, free, self.count):
            try:
                return maximise(self.tally, start, np.append(free, self.count), firth)
            except NoMaximumError:
                pass  # One colour wins whenever it could, so there is no finite advantage.
        return maximise(self.tally, start, free, firth)

    def _largest_circle(self) -> list[int]:
        """The most players of the mean who have all scored against each other, if indirectly."""
        graph = _scored_against(self.tally, self.count)
        _, labels = csgraph.connected_components(graph, connection="strong")
        return list(np.flatnonzero(labels == np.bincount(labels[self.in_mean]).argmax()))


def _reachable(graph: sparse.csr_array, sources: list[int]) -> NDArray[np.bool_]:
    return np.isfinite(csgraph.dijkstra(graph, indices=sources, min_only=True))
