"""Choose the games from elsewhere that can be rated on one Elo scale."""

from typing import NamedTuple

import polars as pl

from goleague.league.store.handicap_books import handicaps_among, handicaps_in
from goleague.league.store.reader import Reader
from goleague.league.store.repeats import SCORES, OpeningKind

_KOMI_RANGE = 3.0  # Komi may be this many points from the median: 4.5 is kept, and 0 is not.


class RateableGames(NamedTuple):
    """The imported games that are rated, and what is said about the others."""

    results: pl.DataFrame
    """It has the columns of `Reader.results`."""
    unknown: int
    """The number of games with no known result."""
    warnings: list[str]
    ids: pl.Series
    handicaps: set[str]
    """The names of those that the rated games began from."""


def rateable_games(games: pl.DataFrame, size: int | None, league: Reader) -> RateableGames:
    """Sum up the even games of a `Reader.catalogue` on one board, by default the commonest."""
    size, is_decided = size or commonest_size(games), pl.col("winner").is_not_null()
    unknown = len(games.filter(~is_decided, size=size or 0))
    other_boards, *uneven = causes_of_unevenness(games, size).items()
    games, counts = drop_games(
        games,
        dict([other_boards, ("with no known result", ~is_decided), *uneven])
        | {
            "without both names": pl.col("black").is_null() | pl.col("white").is_null(),
            "with one player on both sides": pl.col("black") == pl.col("white"),
        },
    )
    games, others = drop_games(games, _on_another_scale(games, league))
    counts = "; ".join(filter(None, [counts, others]))
    # A record without moves never counts as a repeat.
    line = pl.when(pl.col("moves") > 0).then("fingerprint").otherwise("id")
    score = pl.col("winner").replace_strict(SCORES, return_dtype=pl.Float64)
    results = as_results(games.with_columns(score=score), distinct=line.n_unique())
    warnings = [f"Imported games left out of the ratings: {counts}."] * bool(counts)
    return RateableGames(results, unknown, warnings, games["id"], _handicaps(games, league))


def _on_another_scale(games: pl.DataFrame, league: Reader) -> dict[str, pl.Expr]:
    """Games that a league played from a handicap are rated with each other, never with even ones.

    This league's own games decide which kind it rates. If it has none, even games go first.
    """
    own, starts = handicaps_in(league.settings()), games["start"].drop_nulls().unique()
    if not (own or _handicaps(games, league)):
        return {}
    uneven = list(filter(league.game.with_rules().handicap_of, starts))
    is_uneven = pl.col("start").is_in(uneven).fill_null(False)
    if own if len(league.results()) else games.filter(~is_uneven).is_empty():
        return {"that are even, in a league of handicap games": ~is_uneven}
    return {"from a handicap, in a league of even games": is_uneven}


def _handicaps(games: pl.DataFrame, league: Reader) -> set[str]:
    starts = games["start"].drop_nulls()
    return handicaps_among(starts, league.game.with_rules()) if len(starts) else set()


def commonest_size(games: pl.DataFrame) -> int | None:
    return games["size"].drop_nulls().mode().max()  # type: ignore[return-value]


def causes_of_unevenness(games: pl.DataFrame, size: int | None) -> dict[str, pl.Expr]:
    """Handicap and komi are given to cancel a gap in strength, so they would shrink every gap."""
    komi = pl.col("komi")
    has_starts = "start" in games and games["start"].count()
    handicap = "with a handicap" if has_starts else "with handicap or set-up stones"
    return {
        f"on boards other than {size}×{size} (see --size)": pl.col("size") != (size or 0),
        handicap: (pl.col("handicap") > 0) | pl.col("has_setup"),
        "with an unusual komi": (komi - komi.quantile(0.5, "higher")).abs() > _KOMI_RANGE,
    }


def drop_games(games: pl.DataFrame, causes: dict[str, pl.Expr]) -> tuple[pl.DataFrame, str]:
    """Return the games to which no cause applies, and a text that counts the others by cause."""
    counts = []
    for cause, applies in causes.items():
        kept = games.filter(~applies.fill_null(False))
        counts += [f"{len(games) - len(kept):,} {cause}"] * (len(kept) < len(games))
        games = kept
    return games, "; ".join(counts)


def as_results(games: pl.DataFrame, distinct: pl.Expr) -> pl.DataFrame:
    """Make the table of `Reader.results` from a row for each game, with Black's `score`."""
    return games.group_by("black", "white", maintain_order=True).agg(
        score=pl.col("score").mean(),
        games=pl.len().cast(pl.Int64),
        distinct=distinct.cast(pl.Int64),
        opening_kind=pl.lit(OpeningKind.INITIAL_POSITION.value, pl.Int64),
        draws=(pl.col("score") == 0.5).sum().cast(pl.Int64),
    )
