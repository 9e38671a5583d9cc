"""From results to Elo ratings with intervals."""

import difflib
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl
from scipy.sparse import csgraph

from goleague.ratings.errors import RatingError
from goleague.ratings.group import GroupFit
from goleague.ratings.pair_counts import PairCounts
from goleague.ratings.threads import one_thread
from goleague.ratings.units import Indices, Mask

_ESTIMATES = ("elo", "se", "low", "high", "se_mean")
_ROUNDING = 0.01  # A mean score may have been rounded to two decimal places.
_GROUP_COLUMNS = {
    "group": pl.Int64,
    "reference": pl.String,
    "black_advantage": pl.Float64,
    "black_advantage_se": pl.Float64,
}


@dataclass(frozen=True)
class Ratings:
    """The result of `fit`: a row for each player, and a row for each group of linked players."""

    players: pl.DataFrame
    """`name`, `elo`, `se`, `low`, `high`, `se_mean`, `games`, `score` and `group`.

    `se` and the 95% interval from `low` to `high` are relative to the group's reference, as
    `elo` is. An end of the interval is null where the games set no limit. `se_mean` is the standard
    error of the distance from the mean.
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
    """Fit Bradley-Terry ratings to `results`: `black`, `white` and `score`.

    `score` is Black's: 1, 0.5 or 0. With a column `games`, a row stands for that many games, and
    `score` is their mean. A mean does not show how many were drawn, so a column `draws` may say
    that. Draws narrow the intervals, and without that column only single games count as drawn.

    Players whom no games link are rated in separate groups. In each, the `anchor`s are held at
    their Elo, or failing that the first player is held at 0: first in `players`, else in
    `results`. "The mean" is that of a group's members in `mean_of` if there are two or more,
    else of all of them.
    """
    return fit_groups(results, players, anchor, mean_of, prior, colour_term)[0]


@one_thread
def fit_groups(
    results: pl.DataFrame,
    players: Sequence[str] = (),
    anchor: Mapping[str, float] | Literal["mean"] | None = None,
    mean_of: Collection[str] = (),
    prior: Literal["firth", "none"] = "firth",
    colour_term: bool = True,
) -> tuple[Ratings, list[GroupFit]]:
    """Return what `fit` does, and also the fitted groups of two or more players."""
    if prior not in ("firth", "none"):
        raise RatingError(f"The prior must be firth or none, not {prior!r}.")
    names, counts = _count_pairs(results, players)
    games = counts.by_player(counts.games, counts.games)
    points = counts.by_player(counts.points, counts.games - counts.points)
    options: dict[str, Any] = {
        "anchors": _check_anchors(anchor, [names[index] for index in np.flatnonzero(games)]),
        "centred": anchor == "mean",
        "mean_of": set(mean_of),
        "firth": prior == "firth",
        "colour": colour_term,
    }
    columns = {column: np.full(len(names), np.nan) for column in _ESTIMATES}
    group_of, groups, summaries = np.full(len(names), np.nan), [], []
    for number, members in enumerate(_linked_groups(counts, games > 0, strong=prior == "none")):
        group_of[members] = number
        summaries.append({"group": number})
        if len(members) > 1:
            groups.append(GroupFit([names[i] for i in members], counts.among(members), **options))
            summaries[-1] |= groups[-1].summary()
            for column, values in groups[-1].estimates().items():
                columns[column][members] = values

    table = pl.DataFrame(
        {
            "name": pl.Series(names, dtype=pl.String),
            **columns,
            "games": games.astype(np.int64),
            "score": points / np.where(games > 0, games, np.nan),
            "group": group_of,
        }
    )
    table = table.fill_nan(None).cast({"group": pl.Int64})
    return Ratings(table, pl.DataFrame(summaries, _GROUP_COLUMNS)), groups


def _count_pairs(results: pl.DataFrame, players: Sequence[str]) -> tuple[list[str], PairCounts]:
    results = _checked(results).filter(pl.col("black") != pl.col("white"))
    sides = pl.concat([results["black"], results["white"]])
    known = sides.unique()
    codes = sides.cast(pl.Enum(known)).to_physical().to_numpy().reshape(2, -1)
    by_appearance = known.gather(pl.Series(codes.T.ravel()).unique(maintain_order=True))
    names = list(dict.fromkeys([*players, *by_appearance]))
    black, white = known.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.intp)[codes]
    games, score, draws = (results[column].to_numpy() for column in ("games", "score", "draws"))
    return names, PairCounts(len(names), black, white, games, games * score, draws).summed()


def _checked(results: pl.DataFrame) -> pl.DataFrame:
    """Return the five columns that the fit uses, with defaults for `games` and `draws`."""
    if absent := {"black", "white", "score"} - set(results.columns):
        raise RatingError(f"The results need the columns {', '.join(sorted(absent))}.")
    score = pl.col("score").cast(pl.Float64)
    games = pl.col("games").cast(pl.Float64) if "games" in results.columns else pl.lit(1.0)
    draws = pl.col("draws") if "draws" in results.columns else (score == 0.5) & (games == 1)
    results = results.select(
        pl.col("black", "white").cast(pl.String), score, games=games, draws=draws.cast(pl.Float64)
    )
    if not results.select((games > 0).fill_null(False).all()).item():
        raise RatingError("The column games must be above 0 in every row. Leave the others out.")
    is_valid = score.is_between(0, 1)
    if any(results.drop("draws").null_count().row(0)) or not results.select(is_valid.all()).item():
        raise RatingError("Every result needs two players, and a score from 0 to 1.")
    most_draws = games * (1 - (2 * score - 1).abs() + _ROUNDING)
    is_possible = pl.col("draws").is_between(0, most_draws).fill_null(False)
    if len(impossible := results.filter(~is_possible)):
        row = impossible.row(0, named=True)
        raise RatingError(
            f"{row['black']} cannot score {row['score']:g} against {row['white']} in "
            f"{row['games']:g} games with {row['draws']} draws. The column draws must count the "
            "drawn games of its row."
        )
    return results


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


def _linked_groups(counts: PairCounts, has_played: Mask, strong: bool) -> list[Indices]:
    """Split the players into groups.

    In a `strong` group all have scored against each other, if indirectly. Without a prior, only
    such a group has finite ratings.
    """
    connection: Literal["strong", "weak"] = "strong" if strong else "weak"
    _, labels = csgraph.connected_components(counts.scored_against, connection=connection)
    return [np.flatnonzero(labels == label) for label in dict.fromkeys(labels[has_played])]
