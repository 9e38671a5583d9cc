"""The dashboard's lists of games, and the filters that it can offer for them."""

from dataclasses import replace
from typing import NamedTuple

import polars as pl

from goleague.analysis.formatting import counted
from goleague.analysis.timeline import axes_with_times, natural_order
from goleague.league.queries import game_filters
from goleague.league.queries.export import NOTABLE_COLUMNS
from goleague.league.queries.game_filters import GameFilter, NotableGames
from goleague.league.queries.league_view import LeagueView, cached_in_view
from goleague.league.queries.selection import SelectedGames, Selection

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


def notable_table(notable: NotableGames) -> pl.DataFrame:
    """Return a row for each reason, with the columns `for_display` of its game."""
    reasons = pl.DataFrame(notable.found, NOTABLE_COLUMNS, orient="row")
    games = notable.among.table.filter(pl.col("id").is_in(reasons["id"].implode()))
    return reasons.join(for_display(games), "id", maintain_order="left")


@cached_in_view()
def _is_rated(league: LeagueView) -> pl.Expr:
    with league.open_games() as source:
        return game_filters.is_rated(source.games())
