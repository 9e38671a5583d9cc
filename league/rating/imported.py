"""Which imported games can share one scale of Elo."""

from typing import NamedTuple

import polars as pl

from goleague.league.ledger import SCORES

_KOMI_RANGE = 3.0  # Points from the median. Old komi of 4.5 is in, and none at all is out.


class Comparable(NamedTuple):
    results: pl.DataFrame
    """As a reader's."""
    unknown: int
    warnings: list[str]


def comparable(games: pl.DataFrame, size: int | None) -> Comparable:
    """The even games of a catalogue on one board, by default the commonest.

    Handicap and komi are given to cancel a gap in strength, so such games would shrink every gap.
    """
    size = size or games["size"].mode().sort().last() or 0  # type: ignore[assignment]
    komi, is_decided = pl.col("komi"), pl.col("winner").is_not_null()
    causes = {
        f"on boards other than {size}×{size} (see --size)": pl.col("size") != size,
        "with no known result": ~is_decided,
        "with handicap or set-up stones": (pl.col("handicap") > 0) | pl.col("has_setup"),
        "with an unusual komi": (komi - komi.quantile(0.5, "higher")).abs() > _KOMI_RANGE,
        "without both names": pl.col("black").is_null() | pl.col("white").is_null(),
        "with one player on both sides": pl.col("black") == pl.col("white"),
    }
    unknown, counts = len(games.filter(~is_decided, size=size)), []
    for cause, applies in causes.items():
        kept = games.filter(~applies.fill_null(False))
        counts += [f"{len(games) - len(kept):,} {cause}"] * (len(kept) < len(games))
        games = kept
    results = games.group_by("black", "white", maintain_order=True).agg(
        score=pl.col("winner").replace_strict(SCORES, return_dtype=pl.Float64).mean(),
        games=pl.len().cast(pl.Int64),
        # Records without moves repeat nothing.
        distinct=pl.when(pl.col("moves") > 0).then("fingerprint").otherwise("id").n_unique(),
    )
    warnings = [f"Imported games left out of the ratings: {'; '.join(counts)}."] * bool(counts)
    return Comparable(results.cast({"distinct": pl.Int64}), unknown, warnings)
