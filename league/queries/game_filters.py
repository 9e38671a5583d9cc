"""Narrows a selection to a list of games, on every board size, and picks the notable ones."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from goleague.analysis.corpus import BLACK_SCORE, Corpus, Notice
from goleague.analysis.game_analysis import GameAnalysis, analysis_of
from goleague.analysis.named_positions import NAMED_MOVES, last_named
from goleague.analysis.notable import NotableGame
from goleague.analysis.openings.lookup import openings_called
from goleague.analysis.tokenizer import MAX_LINE_MOVES, MAX_MOVES_READ
from goleague.league.io.rateable_games import rateable_games
from goleague.league.io.result_set import from_league
from goleague.league.queries.selection import (
    OTHER_PLAYERS,
    GameSource,
    SelectedGames,
    Selection,
    dated,
    filter_games,
    has_one_of,
    league_game,
    read_corpus,
    read_moves,
)
from goleague.league.standings.standings import fit_source
from goleague.league.store.schema import IMPORTED, PLAYED
from goleague.ratings import RatingError
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import SIDES, Array, GameRecord

OTHER_OPENINGS = Notice("with other openings")


class GameFilter(NamedTuple):
    """What a list of games can ask for beyond a Selection. None means any."""

    opponent: str | None = None
    result: str | None = None
    """A `winner`, or the selected player's `won` or `lost`."""
    ending: str | None = None
    opening: str | None = None
    is_rated: bool = False
    """Whether to keep only the games that count in a rating."""


class NotableGames(NamedTuple):
    """The notable games, and the selection from which they were picked."""

    found: list[NotableGame]
    among: SelectedGames


def matching_games(source: GameSource, selection: Selection, wanted: GameFilter) -> SelectedGames:
    """Return the games that pass the filters. Only limits on time leave out those without one."""
    games = filter_games(source, selection)
    if selection.since is not None or selection.until is not None:
        games = dated(games, selection, source.name)
    if wanted.opponent:
        is_alone = pl.all_horizontal(pl.col(SIDES) == wanted.opponent)
        is_met = is_alone if wanted.opponent == selection.player else has_one_of([wanted.opponent])
        games = games.only(is_met, OTHER_PLAYERS)
    if wanted.result:
        games = games.only(_has_result(wanted.result, selection), Notice("with other results"))
    if wanted.ending:
        games = games.only(pl.col("ending") == wanted.ending, Notice("with other endings"))
    if wanted.is_rated:
        games = games.only(is_rated(source), Notice("that count in no rating"))
    if wanted.opening is not None and len(games.table):
        games = _with_opening(source, games, wanted.opening)
    return games


def notable_games(
    source: GameSource, selection: Selection, wanted: GameFilter, kinds: Sequence[str], top: int
) -> NotableGames:
    """Filter the games, and then pick the `top` of each kind on each board."""

    def records(ids: Collection[int]) -> Iterator[tuple[int, GameRecord]]:
        return ((row["id"], source.reader.record(row)) for row in source.reader.whole_games(ids))

    games, found = matching_games(source, selection, wanted), []
    if selection.by and games.timeline is None and len(games.table):
        games = dated(games, selection, source.name)
    account, notices = games.account, list(games.notices)
    for size in _sizes(games.table):
        part = replace(games.only(pl.col("size") == size, Notice("")), account=account)
        part = part if part.timeline else dated(part, selection, source.name)
        corpus = read_corpus(source, part, None)
        gaps = _elo_gaps(source, corpus) if "upset" in kinds else np.full(len(corpus.table), np.nan)
        found += analysis_of(corpus.game).notable_finder(corpus, records, gaps, top).find(kinds)
        account, notices = part.account, [*notices, *part.notices]
    among = replace(games, account=account, notices=tuple(dict.fromkeys(notices)))
    return NotableGames(found, among)


def is_rated(source: GameSource) -> pl.Expr:
    """Return the condition that a game of this league counts in the ratings of its board."""
    imported = source.games().filter(source=IMPORTED)
    ids = [rateable_games(imported, size, source.reader).ids for size in _sizes(imported)]
    is_own = (pl.col("source") == PLAYED) & pl.col("winner").is_not_null()
    return is_own | pl.col("id").is_in(pl.concat([imported["id"].clear(), *ids]).implode())


def _sizes(games: pl.DataFrame) -> list[int]:
    """The commonest comes first."""
    return games["size"].value_counts().sort("count", "size", descending=True)["size"].to_list()


def _has_result(result: str, selection: Selection) -> pl.Expr:
    if result not in ("won", "lost"):
        return pl.col("winner") == result
    is_black = pl.col("black") == selection.player
    return pl.when(is_black).then(BLACK_SCORE).otherwise(1 - BLACK_SCORE) == (result == "won")


def _with_opening(source: GameSource, games: SelectedGames, opening: str) -> SelectedGames:
    """A line may fit only some boards. If it fits none, the commonest board's error is raised."""
    if (is_named := _is_named(source, games.table, opening)) is not None:
        if not is_named.any():
            raise _no_such_opening(source, games, opening)
        return games.only(is_named, OTHER_OPENINGS)
    table, errors = games.table, []
    begins, sizes = np.zeros(len(table), bool), _sizes(table)
    for size in sizes:
        analysis = analysis_of(league_game(source.reader, size))
        tokenizer = analysis.tokenizer(in_corners=False)
        try:
            tokens = analysis.tokens_of(opening, tokenizer)
        except LeagueError as error:
            errors.append(error)
            continue
        is_here = (table["size"] == size).to_numpy()
        boards = read_moves(source, table.filter(is_here), MAX_LINE_MOVES)
        begins[is_here] = (tokenizer.rows(boards).tokens[:, : len(tokens)] == tokens).all(axis=1)
    if len(errors) == len(sizes):
        raise errors[0]
    if not (begins := begins & (~table["has_setup"] & table["start"].is_null()).to_numpy()).any():
        raise _no_such_opening(source, games, opening)
    return games.only(begins, OTHER_OPENINGS)


def _is_named(source: GameSource, table: pl.DataFrame, text: str) -> Array | None:
    """Return a mask of the games named under a code or a name, or None if the text is neither.

    A strategy's whole name goes before a part of an opening's.
    """
    analysis = analysis_of(league_game(source.reader, table["size"][0]))
    if not analysis.has_named_positions:
        return None
    with suppress(LeagueError):
        analysis.read_line(text)
        return None
    named = analysis.named_positions()
    name = text.strip().lower()
    is_line = any(name == opening.name.lower() for opening in named.openings)
    if not is_line and (has_it := _has_strategy(source, table, analysis, name)) is not None:
        return has_it
    if not (fitting := openings_called(named.openings, text)):
        return None
    keys = named.keys_along(read_moves(source, table, NAMED_MOVES), table["start"].to_list())
    return np.isin(last_named(named.find(keys))[0], fitting)


def _has_strategy(
    source: GameSource, table: pl.DataFrame, analysis: GameAnalysis, name: str
) -> Array | None:
    """Return a mask of the games in which either player chose it, or None if there is no such."""
    if not analysis.has_strategies:
        return None
    is_usual = table["start"].is_null().to_numpy()
    for group in analysis.strategies(read_moves(source, table, MAX_MOVES_READ).only(is_usual)):
        for index, strategy in enumerate(group.strategies):
            if strategy.name.lower() == name:
                has_it = np.zeros(len(table), bool)
                has_it[is_usual] = group.is_chosen[..., index].any(axis=1)
                return has_it
    return None


def _no_such_opening(source: GameSource, games: SelectedGames, opening: str) -> LeagueError:
    others_too = " and passes the other filters" * bool(games.account.left_out)
    return LeagueError(
        f"No game of {source.name} opens with {opening!r}{others_too}.", "See `league openings`."
    )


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
