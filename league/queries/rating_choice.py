"""The choice of a zero and of a run, which every page of ratings and the report follow."""

from dataclasses import replace
from typing import NamedTuple

import polars as pl

from goleague.analysis.elo_curves import enough_games
from goleague.analysis.formatting import some_of
from goleague.league.queries.league_view import LeagueView, cached_in_view
from goleague.league.standings.standings import Standings, without_superseded
from goleague.league.standings.warnings import forgetting_warnings, regression_warnings
from goleague.selfplay.core.errors import LeagueError

MEAN = "mean"
_RUN = pl.when(pl.col("curve").is_not_null()).then(
    pl.col("run").fill_null("").replace("", "checkpoints")
)


class RatingChoice(NamedTuple):
    """Which ratings to show. None stands for the usual choice."""

    size: int | None = None
    anchor: str | None = None
    """The player at 0, or `mean`."""
    run: str | None = None
    least_games: int | None = None
    """A player with fewer games is not listed, and is on no line."""

    def least(self, league: LeagueView) -> int:
        usual = enough_games(league.standings(self.size, None).players)
        return usual if self.least_games is None else self.least_games


class RatingOptions(NamedTuple):
    """The values that a RatingChoice can have in a league."""

    anchors: list[str]
    usual_zero: str
    """The player at 0, or `mean`, if there is no choice."""
    runs: list[str]
    least_games: list[int]
    """These leave at least two players. There are none if all players can be listed."""


@cached_in_view(4)
def rating_options(league: LeagueView, size: int | None) -> RatingOptions:
    standings = league.standings(size, None)
    rated = standings.players.drop_nulls("elo").sort("curve", "order", maintain_order=True)
    usual, games = enough_games(standings.players), standings.players["games"]
    main = [*groups_with_checkpoints(standings), *rated["group"].mode().sort()][:1]
    references = rated.filter(pl.col("group").is_in(main), se=0)
    is_weak = references["curve"].count() and references["games"][0] < usual
    return RatingOptions(
        [MEAN, *rated["name"]],
        MEAN if is_weak or references.is_empty() else references["name"][0],
        rated.select(_RUN).to_series().drop_nulls().unique(maintain_order=True).to_list(),
        [least for least in (0, usual, 10 * usual) if usual and (games >= least).sum() > 1],
    )


def anchor_of(league: LeagueView, choice: RatingChoice) -> str | None:
    """Unless a zero is chosen, a first checkpoint with very few games gives way to the mean.

    It would widen all intervals.
    """
    options = rating_options(league, choice.size)
    if choice.anchor in options.anchors:
        return choice.anchor
    return MEAN if options.usual_zero == MEAN else None


def zero_notes(league: LeagueView, choice: RatingChoice) -> list[str]:
    """Say why, if the usual zero is not that of `league rate`."""
    if choice.anchor == MEAN or anchor_of(league, choice) != MEAN:
        return []
    if not league.standings(choice.size, None).players.filter(se=0)["curve"].count():
        return []
    return [
        "The first checkpoint has too few games to be the zero. The same numbers come from "
        "“league rate --anchor mean”."
    ]


def require_offered(league: LeagueView, choice: RatingChoice) -> None:
    options, name = rating_options(league, choice.size), league.folder.name
    if choice.anchor not in (None, *options.anchors):
        raise LeagueError(
            f"{name} has no rated player {choice.anchor!r}.",
            f"Give --zero one of {some_of(options.anchors)}.",
        )
    if choice.run not in (None, *options.runs):
        raise LeagueError(
            f"{name} has no rated run {choice.run!r}.",
            f"Give --run one of {some_of(options.runs)}." if options.runs else "Leave out --run.",
        )


@cached_in_view(8)
def chosen_standings(league: LeagueView, choice: RatingChoice) -> Standings:
    """With a run, other runs' checkpoints are left out, as is what was found about them.

    Their games still count, so no rating changes.
    """
    whole = league.standings(choice.size, anchor_of(league, choice))
    if choice.run is None:
        return whole
    players = whole.players.filter(_RUN.is_null() | _RUN.eq(choice.run))
    regressions = whole.regressions.join(players, "name", "semi")
    forgetting = whole.forgetting.join(players, "name", "semi", maintain_order="left")
    of_all = {*regression_warnings(whole.regressions), *forgetting_warnings(whole.forgetting)}
    warnings = [it for it in whole.warnings if it not in of_all]
    return replace(
        whole,
        players=players,
        regressions=regressions,
        forgetting=forgetting,
        warnings=(*warnings, *regression_warnings(regressions), *forgetting_warnings(forgetting)),
    )


def with_chosen_zero(league: LeagueView, choice: RatingChoice, table: pl.DataFrame) -> pl.DataFrame:
    """Replace the ratings in a table that has players by `name`."""
    players = chosen_standings(league, choice._replace(run=None)).players
    columns = [name for name in ("name", "elo", "se", "low", "high") if name in table]
    return table.update(players.select(columns), "name", include_nulls=True)


def groups_with_checkpoints(standings: Standings) -> list[int]:
    """The group with the most checkpoints comes first."""
    rated = without_superseded(standings.players).drop_nulls(["curve", "elo"])
    sizes = rated.group_by("group").len()
    return sizes.sort("len", "group", descending=[True, False])["group"].to_list()
