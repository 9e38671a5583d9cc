"""The dashboard's lists of games, and the filters that it can offer for them."""

from dataclasses import replace
from typing import NamedTuple

import polars as pl

from goleague.analysis.formatting import counted
from goleague.analysis.named_positions import NAMED_MOVES
from goleague.analysis.timeline import axes_with_times, natural_order
from goleague.league.queries import game_filters
from goleague.league.queries.export import NOTABLE_COLUMNS
from goleague.league.queries.game_filters import GameFilter, NotableGames
from goleague.league.queries.game_terms import in_playing_order, move_unit, own_results
from goleague.league.queries.league_view import LeagueView, cached_in_view
from goleague.league.queries.selection import SelectedGames, Selection, read_moves

NOTABLE_PER_KIND, MOST_LISTED = 10, 1000


class SelectionOptions(NamedTuple):
    """The values of a Selection and a GameFilter that leave some games."""

    sources: list[str]
    runs: list[str]
    players: list[str]
    axes: list[str]
    endings: list[str]


@cached_in_view(8)
def selection_options(league: LeagueView, size: int | None, source: str | None) -> SelectionOptions:
    values = {"size": size, "source": None if source == "all" else source}
    games = league.catalogue().filter(True, **{name: it for name, it in values.items() if it})
    names = pl.concat([games["black"], games["white"]]).unique().implode()
    players = league.players().filter(pl.col("name").is_in(names))
    return SelectionOptions(
        games["source"].unique().sort().to_list(),
        players.filter(pl.col("run") != "")["run"].unique().sort().to_list(),
        players.sort(natural_order(pl.col("name")))["name"].to_list(),
        axes_with_times(games, has_steps=players["steps"].count() > 0),
        games["ending"].unique().sort().to_list(),
    )


@cached_in_view(4)
def find_games(league: LeagueView, selection: Selection, wanted: GameFilter) -> SelectedGames:
    with league.open_games() as source:
        return in_listed_order(game_filters.matching_games(source, selection, wanted))


@cached_in_view(8)
def find_notable(
    league: LeagueView, selection: Selection, wanted: GameFilter, kind: str | None
) -> NotableGames:
    """Pick the notable games of one kind, or of all, as `league export` does."""
    kinds = [it for it in league.notable_kinds() if kind in (it, None)]
    with league.open_games() as source:
        return game_filters.notable_games(source, selection, wanted, kinds, NOTABLE_PER_KIND)


def in_listed_order(games: SelectedGames) -> SelectedGames:
    """Put the games with evaluations first, and then the latest."""
    table = games.table.sort("has_notes", "date", "id", descending=True, nulls_last=True)
    return replace(games, table=table, timeline=None)


def describe_list(league: LeagueView, games: pl.DataFrame, listed: int) -> str:
    """Say how many games there are, in which order, and how many of them are rated."""
    some = f", {listed:,} of them listed" * (listed < len(games))
    evaluated = "those with evaluations and then " * (games["has_notes"].n_unique() > 1)
    text = f"{counted(len(games), 'game')}{some}, {evaluated}the latest first."
    first, last = (str(day)[:10] for day in (games["date"].min(), games["date"].max()))
    if first != last:
        text += f" Their dates go from {first} to {last}."
    if (rated := len(games.filter(_is_rated(league)))) < len(games):
        text += f" The ratings count {f'{rated:,}' if rated else 'none'} of them."
    return text


def for_display(games: pl.DataFrame) -> pl.DataFrame:
    """Return the columns that people look at, with a `result` such as `B+R`, `B` or `draw`."""
    how = pl.col("ending").replace_strict(
        {"resignation": "R", "time": "T", "forfeit": "F"}, default=None
    )
    margin = pl.col("margin").abs().cast(pl.String).str.strip_suffix(".0")
    won = pl.coalesce(pl.format("{}+{}", "winner", pl.coalesce(how, margin)), "winner")
    result = pl.when(winner="draw").then(pl.lit("draw")).otherwise(won).fill_null(pl.col("ending"))
    return games.select("id", result.alias("result"), "black", "white", "moves", "date", "source")


def listed(league: LeagueView, games: pl.DataFrame) -> pl.DataFrame:
    """Return the games `for_display` in the terms of their game, with any names of openings."""
    analysis, table = league.analysis(None), for_display(games)
    if results := own_results(analysis.game):
        table = table.with_columns(result=games["winner"].replace_strict(results, default=None))
        table.insert_column(table.get_column_index("moves") + 1, games["ending"])
    if analysis.has_named_positions:
        table.insert_column(table.get_column_index("date"), _opening_names(league, games))
    return in_playing_order(table, analysis.game).rename({"moves": move_unit(analysis)[1]})


def _opening_names(league: LeagueView, games: pl.DataFrame) -> pl.Series:
    in_order = games.sort("id")
    with league.open_games() as source:
        moves = read_moves(source, in_order, NAMED_MOVES)
    openings = league.analysis(None).openings_of(moves, in_order["start"].to_list())
    names = {game: it and str(it) for game, it in zip(in_order["id"], openings, strict=True)}
    return pl.Series("opening", [names[game] for game in games["id"]], pl.String)


def notable_table(notable: NotableGames) -> pl.DataFrame:
    """Return a row for each reason, with the columns `for_display` of its game."""
    reasons = pl.DataFrame(notable.found, NOTABLE_COLUMNS, orient="row")
    games = notable.among.table.filter(pl.col("id").is_in(reasons["id"].implode()))
    return reasons.join(for_display(games), "id", maintain_order="left")


@cached_in_view()
def _is_rated(league: LeagueView) -> pl.Expr:
    with league.open_games() as source:
        return game_filters.is_rated(source)
