"""The dashboard's lists of games, and the filters that it can offer for them."""

from typing import NamedTuple

import polars as pl

from goleague.analysis.corpus import BLACK_SCORE
from goleague.analysis.notable import NotableGame
from goleague.analysis.timeline import axes_with_times
from goleague.league.queries.export import NOTABLE_COLUMNS
from goleague.league.queries.league_view import LeagueView, cached_in_view
from goleague.selfplay.core.game_record import SIDES

NOTABLE_PER_KIND = 10


class SelectionOptions(NamedTuple):
    """The values of a Selection's `source`, `run` and `by` that leave some games."""

    sources: list[str]
    runs: list[str]
    axes: list[str]


@cached_in_view(8)
def selection_options(league: LeagueView, size: int | None, source: str | None) -> SelectionOptions:
    games = _with_values(league.catalogue(), size=size, source=source)
    names = pl.concat([games["black"], games["white"]]).unique().implode()
    players = league.players().filter(pl.col("name").is_in(names))
    return SelectionOptions(
        games["source"].unique().sort().to_list(),
        players.filter(pl.col("run") != "")["run"].unique().sort().to_list(),
        axes_with_times(games, has_steps=players["steps"].count() > 0),
    )


@cached_in_view()
def filter_options(league: LeagueView) -> dict[str, list[object]]:
    """Return the values that `name`, `run`, `ending`, `source` and `size` have in the league."""
    games = league.catalogue()
    columns = {name: games[name] for name in ("ending", "source", "size")}
    columns["name"] = pl.concat([games["black"], games["white"]])
    columns["run"] = league.players().filter(pl.col("run") != "")["run"]
    return {name: values.drop_nulls().unique().sort().to_list() for name, values in columns.items()}


def find_games(
    league: LeagueView,
    player: str | None = None,
    opponent: str | None = None,
    result: str | None = None,
    opening: str | None = None,
    run: str | None = None,
    **values: object,
) -> pl.DataFrame:
    """Return the games that pass the filters: those with evaluations first, and then the latest.

    `result` is a `winner`, or the player's `won` or `lost`. `values` are by column.
    """
    games = _with_values(league.catalogue(), **values)
    if player and player == opponent:
        games = games.filter(black=player, white=player)
    for name in filter(None, (player, opponent)):
        games = games.filter(pl.any_horizontal(pl.col(SIDES) == name))
    if run:
        members = league.players().filter(run=run)["name"].implode()
        games = games.filter(pl.any_horizontal(pl.col(SIDES).is_in(members)))
    if result in ("won", "lost"):
        score = pl.when(pl.col("black") == player).then(BLACK_SCORE).otherwise(1 - BLACK_SCORE)
        games = games.filter(score == (result == "won"))
    elif result:
        games = games.filter(winner=result)
    if opening:
        games = games.filter(pl.col("id").is_in(league.games_with_opening(opening)))
    return games.sort("has_notes", "id", descending=True)


def for_display(games: pl.DataFrame) -> pl.DataFrame:
    """Return the columns that people look at, with a `result` such as `B+R`, `B` or `draw`."""
    how = pl.col("ending").replace_strict(
        {"resignation": "R", "time": "T", "forfeit": "F"}, default=None
    )
    margin = pl.col("margin").abs().cast(pl.String).str.strip_suffix(".0")
    won = pl.coalesce(pl.format("{}+{}", "winner", pl.coalesce(how, margin)), "winner")
    result = pl.when(winner="draw").then(pl.lit("draw")).otherwise(won).fill_null(pl.col("ending"))
    return games.select("id", "black", "white", result.alias("result"), "moves", "date", "source")


def notable_among(
    league: LeagueView, games: pl.DataFrame, kind: str | None
) -> tuple[list[NotableGame], pl.DataFrame]:
    """Return the league's notable games of one kind or all among these, and a row for each."""
    notable = [it for it in league.notable(NOTABLE_PER_KIND) if kind in (it.kind, None)]
    games = for_display(games.filter(pl.col("id").is_in([it.game for it in notable])))
    table = pl.DataFrame(notable, NOTABLE_COLUMNS, orient="row")
    ids = set(games["id"])
    return [it for it in notable if it.game in ids], table.join(games, "id", maintain_order="left")


def reasons_for(league: LeagueView, game: int) -> list[NotableGame]:
    return [notable for notable in league.notable(NOTABLE_PER_KIND) if notable.game == game]


def _with_values(games: pl.DataFrame, **values: object) -> pl.DataFrame:
    """Keep the games with these values. None stands for any."""
    return games.filter(True, **{name: it for name, it in values.items() if it is not None})
