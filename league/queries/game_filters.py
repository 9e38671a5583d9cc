"""Finds the games that pass some filters, or are notable, on every board size of a league."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from goleague.analysis.corpus import Corpus
from goleague.analysis.game_analysis import analysis_of
from goleague.analysis.notable import NotableGame
from goleague.analysis.tokenizer import MAX_LINE_MOVES
from goleague.league.io.result_set import from_league
from goleague.league.queries.selection import GameSource, Selection, select
from goleague.league.standings.standings import fit_source
from goleague.ratings import RatingError
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import SIDES, Array, GameRecord


def matching_games(source: GameSource, selection: Selection, opening: str | None) -> list[int]:
    """Return the ids of the games that pass the filters."""
    if selection.since is None and selection.until is None:
        selection = replace(selection, by="order")  # By steps, the baselines would be left out.
    corpora = _each_size(source, selection, opening, MAX_LINE_MOVES)
    return sorted(game for corpus in corpora for game in corpus.table["id"])


def notable_games(
    source: GameSource, selection: Selection, opening: str | None, kinds: Sequence[str], top: int
) -> list[NotableGame]:
    """Return the `top` games of each kind among those that pass the filters."""

    def records(ids: Collection[int]) -> Iterator[tuple[int, GameRecord]]:
        return ((row["id"], source.reader.record(row)) for row in source.reader.whole_games(ids))

    found = []
    for corpus in _each_size(source, selection, opening, None):
        gaps = _elo_gaps(source, corpus) if "upset" in kinds else np.full(len(corpus.table), np.nan)
        found += analysis_of(corpus.game).notable_finder(corpus, records, gaps, top).find(kinds)
    return found


def _each_size(
    source: GameSource, selection: Selection, opening: str | None, most_moves: int | None
) -> Iterator[Corpus]:
    """A filter may fit only some boards. If it fits none, the commonest board's error is raised."""
    sizes, errors = [selection.size] if selection.size else source.reader.sizes(), []
    for size in sizes:
        try:
            chosen = replace(selection, size=size, source=selection.source or "all")
            corpus = select(source, chosen, most_moves)
            source.warnings.extend(corpus.warnings * (selection.by != "order"))
            yield corpus if opening is None else _with_opening(corpus, opening, source.name)
        except LeagueError as error:
            errors.append(error)
    if errors and len(errors) == len(sizes):
        raise errors[0]


def _with_opening(corpus: Corpus, opening: str, name: str) -> Corpus:
    analysis = analysis_of(corpus.game)
    tokenizer = analysis.tokenizer(in_corners=False)
    tokens = analysis.tokens_of(opening, tokenizer)
    begins = (tokenizer.rows(corpus.games).tokens[:, : len(tokens)] == tokens).all(axis=1)
    if not (begins := begins & ~corpus.table["has_setup"].to_numpy()).any():
        raise LeagueError(f"No game of {name} opens with {opening!r}.", "See `league openings`.")
    return corpus.only(begins)


def _elo_gaps(source: GameSource, corpus: Corpus) -> Array:
    """Return Black's Elo minus White's for the even games within one group, and else NaN."""
    table = corpus.table
    with suppress(RatingError):
        ratings = fit_source(from_league(source.reader.folder, corpus.size, with_costs=False))[
            0
        ].players
        for side in SIDES:
            figures = pl.col("elo", "group").name.prefix(f"{side}_")
            own = ratings.select(pl.col("name").alias(side), figures)
            table = table.join(own, side, "left", maintain_order="left")
        is_even = (pl.col("handicap") == 0) & ~pl.col("has_setup")
        is_comparable = pl.when(is_even, pl.col("black_group") == pl.col("white_group"))
        gap = is_comparable.then(pl.col("black_elo") - pl.col("white_elo"))
        return table.select(gap).to_series().to_numpy()
    return np.full(len(table), np.nan)
