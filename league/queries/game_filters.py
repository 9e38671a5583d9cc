"""Which games `league export` writes."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from goleague.analysis.corpus import Corpus
from goleague.analysis.go.tokenizer import DEPTH, Region
from goleague.analysis.notable import NotableFinder, Pick
from goleague.league.io.result_set import from_league
from goleague.league.queries.selection import GameSource, Selection, select
from goleague.league.standings.standings import fit_source
from goleague.ratings import RatingError
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import Array, GameRecord


def matching(opened: GameSource, selection: Selection, opening: str | None) -> list[int]:
    """The ids of the games that pass the filters."""
    if selection.since is None and selection.until is None:
        selection = replace(selection, by="order")  # By steps, baselines would have no place.
    corpora = _each_size(opened, selection, opening, DEPTH)
    return sorted(game for corpus in corpora for game in corpus.table["id"])


def notable(
    opened: GameSource, selection: Selection, opening: str | None, kinds: Sequence[str], top: int
) -> list[Pick]:
    def records(ids: Collection[int]) -> Iterator[tuple[int, GameRecord]]:
        return ((game["id"], opened.reader.record(game)) for game in opened.reader.whole_games(ids))

    picks = []
    for corpus in _each_size(opened, selection, opening, None):
        gaps = _gaps(opened, corpus) if "upset" in kinds else np.full(len(corpus.table), np.nan)
        picks += NotableFinder(corpus, records, gaps, top).picks(kinds)
    return picks


def _each_size(
    opened: GameSource, selection: Selection, opening: str | None, most_moves: int | None
) -> Iterator[Corpus]:
    """A filter may fit only some boards. If it fits none, the commonest board says why."""
    sizes, errors = [selection.size] if selection.size else opened.reader.sizes(), []
    for size in sizes:
        try:
            chosen = replace(selection, size=size, source=selection.source or "all")
            corpus = select(opened, chosen, most_moves)
            opened.warnings.extend(corpus.warnings * (selection.by != "order"))
            yield corpus if opening is None else _opening_with(corpus, opening, opened.name)
        except LeagueError as error:
            errors.append(error)
    if errors and len(errors) == len(sizes):
        raise errors[0]


def _opening_with(corpus: Corpus, opening: str, name: str) -> Corpus:
    region = Region(corpus.size, is_corner=False)
    tokens = region.parse(opening)
    begins = (region.rows(corpus.games).tokens[:, : len(tokens)] == tokens).all(axis=1)
    if not (begins := begins & ~corpus.table["has_setup"].to_numpy()).any():
        raise LeagueError(f"No game of {name} opens with {opening!r}. See `league openings`.")
    return corpus.only(begins)


def _gaps(opened: GameSource, corpus: Corpus) -> Array:
    """Black's Elo less White's, for the even games between players on one scale."""
    table = corpus.table
    with suppress(RatingError):
        ratings = fit_source(from_league(opened.reader.folder, corpus.size))[0].players
        for seat in ("black", "white"):
            own = ratings.select(
                pl.col("name").alias(seat), pl.col("elo", "group").name.prefix(seat)
            )
            table = table.join(own, seat, "left", maintain_order="left")
        is_even = (pl.col("handicap") == 0) & ~pl.col("has_setup")
        gap = pl.when(is_even, pl.col("blackgroup") == pl.col("whitegroup"))
        return (
            table.select(gap.then(pl.col("blackelo") - pl.col("whiteelo"))).to_series().to_numpy()
        )
    return np.full(len(table), np.nan)
