"""Small tables and sentences from a league_view, which the dashboard and the report share."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

import polars as pl

from goleague.analysis.corpus import BLACKS_POINTS
from goleague.analysis.words import counted, duration, interval
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.selection import Selection
from goleague.league.standings.standings import Standings, current, strongest

CROSSED = 26
"""Players in a cross-table."""
_QUIET_SECONDS = 600
_ENOUGH, _MANY = 10, 10  # Games, and players.


class Chart(NamedTuple):
    """Those of one group, whose ratings share a scale."""

    checkpoints: pl.DataFrame
    baselines: pl.DataFrame
    reference: str


def groups_with_checkpoints(standings: Standings) -> list[int]:
    """The one with most first."""
    rated = standings.players.drop_nulls(["curve", "elo"]).group_by("group").len()
    return rated.sort("len", "group", descending=[True, False])["group"].to_list()


def chart_of(standings: Standings, group: int, least: int = 0, curve: str | None = None) -> Chart:
    """Of those with `least` games or more."""
    players = current(standings.players).drop_nulls("elo")
    players = players.filter(pl.col("games") >= least, group=group)
    checkpoints = players.drop_nulls("curve").sort("curve", "order")
    return Chart(
        checkpoints.filter(curve=curve) if curve else checkpoints,
        players.filter(pl.col("curve").is_null()),
        zero_of(standings, group),
    )


def zero_of(standings: Standings, group: int) -> str:
    """What the group's ratings are relative to."""
    return str(standings.groups.filter(group=group)["reference"][0])


def how_far(league_view: LeagueView) -> tuple[str, float | None]:
    """In words, and as a share if a run has games left."""
    facts = league_view.headline()
    text, outlook = f"{counted(facts['games'], 'game')}.", facts["outlook"]
    if not facts["finished_at"]:
        return text, None
    ended = datetime.fromisoformat(facts["finished_at"])
    age = max(0, (datetime.now(UTC) - ended).total_seconds())
    when = f"{duration(age)} ago" if age < 86_400 else f"on {ended:%Y-%m-%d}"
    text += f" The last ended {when}."
    if not (outlook and outlook["total"] and outlook["counted"] < outlook["total"]):
        return text, None
    total = f"{'about ' * outlook['is_estimate']}{outlook['total']:,}"
    text += f" The run is at {outlook['counted']:,} of {total}"
    if age > _QUIET_SECONDS:
        text += "; if it has stopped, repeat its command to go on"
    elif outlook["seconds_left"] is not None:
        text += f", with about {duration(outlook['seconds_left'])} left"
    return f"{text}.", outlook["counted"] / outlook["total"]


def best_of(standings: Standings, group: int | None) -> tuple[str, str, str] | None:
    """Words before a name, the name, and words after it. A `group` is that of a chart."""
    name = standings.best if group is None else strongest(chart_of(standings, group).checkpoints)
    if name is None:
        return None
    player = standings.players.row(by_predicate=pl.col("name") == name, named=True)
    where = f" in group {player['group']}" * (len(standings.groups) > 1)
    return f"The strongest confidently rated{where} is", name, f", at {_rating_text(player)}."


def _rating_text(player: Mapping[str, Any]) -> str:
    error = (
        f"95% interval {interval(player['low'], player['high'])}"
        if player["se"]
        else "the reference"
    )
    return f"{player['elo']:z,.0f} Elo ({error})"


def references_text(standings: Standings) -> str:
    groups = standings.groups
    if len(groups) > 1:
        return (
            f"There are {len(groups):,} groups that no games link. Compare ratings only within one."
        )
    return f"Elo is relative to {groups['reference'][0]}."


def enough_games(standings: Standings) -> int:
    """Where many players have a game or two, they top the table by luck. 0 if all can be listed."""
    games = standings.players["games"]
    return _ENOUGH * (min((games >= _ENOUGH).sum(), (games < _ENOUGH).sum()) >= _MANY)


def usual_anchor(standings: Standings) -> str | None:
    """The mean, if the first checkpoint has so few games that it would blur all the others."""
    in_chart = pl.col("group").is_in(groups_with_checkpoints(standings)[:1])
    reference = standings.players.filter(in_chart, se=0)
    return "mean" if (reference["games"] < enough_games(standings)).any() else None


def usual_standings(league_view: LeagueView, size: int | None) -> Standings:
    """So that every page gives a player the same Elo."""
    return league_view.standings(size, usual_anchor(league_view.standings(size, None)))


def without_flags(warnings: Iterable[str]) -> list[str]:
    """Less their closing advice, which is for the command line."""
    return [re.sub(r"(?<=\.) (See )?--.*", "", warning) for warning in warnings]


def pairs_of(league_view: LeagueView, size: int | None) -> pl.DataFrame:
    pairs = league_view.standings(size, None).cross_table
    assert pairs is not None
    return pairs


def players_of(league_view: LeagueView, size: int | None, standings: Standings) -> pl.DataFrame:
    """The standings, with each player's games and score `as_black` and `as_white`."""
    results, games = league_view.source(size).results, pl.col("games")
    table = standings.players
    for seat, score in (("black", pl.col("score")), ("white", 1 - pl.col("score"))):
        figures = {
            f"games_as_{seat}": games.sum(),
            f"as_{seat}": (score * games).sum() / games.sum(),
        }
        side = results.group_by(name=seat).agg(**figures)
        table = table.join(side, "name", "left", maintain_order="left")
    return table


def repeats(league_view: LeagueView, size: int | None) -> pl.DataFrame:
    pairs = league_view.source(size).results.group_by("black", "white", maintain_order=True)
    results = pairs.agg(pl.sum("games"), repeated=pl.sum("games") - pl.sum("distinct"))
    repeated = results.filter(pl.col("repeated") > 0).select("black", "white", "games", "repeated")
    return repeated.sort("repeated", descending=True, maintain_order=True)


def find_games(
    league_view: LeagueView,
    player: str | None = None,
    opponent: str | None = None,
    result: str | None = None,
    opening: str | None = None,
    run: str | None = None,
    **equal: object,
) -> pl.DataFrame:
    """Those with evaluations first, and then the latest.

    `result` is a `winner`, or the player's `won` or `lost`.
    """
    games = league_view.catalogue().filter(
        True, **{k: v for k, v in equal.items() if v is not None}
    )
    if player and player == opponent:
        games = games.filter(black=player, white=player)
    for name in filter(None, (player, opponent)):
        games = games.filter(pl.col("black", "white").eq(name).pipe(pl.any_horizontal))
    if run:
        members = league_view.roster().filter(run=run)["name"].implode()
        games = games.filter(pl.col("black", "white").is_in(members).pipe(pl.any_horizontal))
    if result in ("won", "lost"):
        points = pl.when(pl.col("black") == player).then(BLACKS_POINTS).otherwise(1 - BLACKS_POINTS)
        games = games.filter(points == (result == "won"))
    elif result:
        games = games.filter(winner=result)
    if opening:
        games = games.filter(pl.col("id").is_in(league_view.opening_with(opening)))
    return games.sort("has_notes", "id", descending=True)


def listed(games: pl.DataFrame) -> pl.DataFrame:
    """The columns that people look at, with each `result` as SGF has it."""
    how = pl.col("ending").replace_strict(
        {"resignation": "R", "time": "T", "forfeit": "F"}, default=None
    )
    margin = pl.col("margin").abs().cast(pl.String).str.strip_suffix(".0")
    won = pl.format("{}+{}", "winner", pl.coalesce(how, margin, pl.lit("")))
    result = pl.when(winner="draw").then(pl.lit("draw")).otherwise(won).fill_null(pl.col("ending"))
    return games.select("id", "black", "white", result.alias("result"), "moves", "date", "source")


def checkpoints_behind(league_view: LeagueView, selection: Selection) -> pl.DataFrame:
    """The rated ones of the run whose steps are the time of these games, as Progress has them."""
    corpus = league_view.corpus(selection)
    runs = corpus.table.filter(corpus.timeline.periods[:, 0] >= 0)["black_run"].mode().implode()
    standings = usual_standings(league_view, corpus.size)
    for group in groups_with_checkpoints(standings):
        checkpoints = chart_of(standings, group, enough_games(standings)).checkpoints
        if len(own := checkpoints.filter(pl.col("run").is_in(runs))):
            return own
    return standings.players.clear()
