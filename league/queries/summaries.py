"""Small tables and sentences about a league's ratings, which the dashboard and the report share."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

import polars as pl

from goleague.analysis import elo_curves
from goleague.analysis.elo_curves import AXES, crossings
from goleague.analysis.formatting import counted, duration, rating_interval
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.selection import Selection
from goleague.league.standings.standings import Standings, strongest, without_superseded
from goleague.league.standings.warnings import fault_warnings
from goleague.league.store.schema import SUPERSEDED

CROSS_TABLE_PLAYERS = 26
_QUIET_SECONDS = 600


class RatedGroup(NamedTuple):
    """The players of one group, whose ratings are on one scale."""

    checkpoints: pl.DataFrame
    baselines: pl.DataFrame
    reference: str
    """What their ratings are relative to."""

    @property
    def table(self) -> pl.DataFrame:
        players = pl.concat([self.checkpoints, self.baselines])
        return players.select("name", "curve", *AXES.values(), "elo", "low", "high", "games")

    @property
    def curves(self) -> list[str]:
        return self.checkpoints["curve"].unique(maintain_order=True).to_list()

    def baselines_passed(self, axis: str) -> pl.DataFrame:
        """Return the first checkpoint of each curve that is above each baseline."""
        passed = crossings(self.checkpoints, self.baselines)
        passed = passed.join(self.checkpoints, ["name", "curve"]).sort("curve", "order", "share")
        return passed.select("baseline", "curve", AXES[axis], first_above="name")


class PlayerTables(NamedTuple):
    """The standings, with each player's games and score `as_black` and `as_white`."""

    everyone: pl.DataFrame
    present: pl.DataFrame
    superseded: pl.DataFrame
    """These two have only the columns to show."""
    rated_names: list[str]
    """Those of the present players who have a rating."""


def run_status(league: LeagueView) -> tuple[str, float | None]:
    """Say how far the league has come, and return the share done if a run has games left."""
    facts = league.status()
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


def groups_with_checkpoints(standings: Standings) -> list[int]:
    """The group with the most checkpoints comes first."""
    rated = standings.players.drop_nulls(["curve", "elo"]).group_by("group").len()
    return rated.sort("len", "group", descending=[True, False])["group"].to_list()


def rated_group(
    standings: Standings, group: int, least_games: int = 0, curve: str | None = None
) -> RatedGroup:
    players = without_superseded(standings.players).drop_nulls("elo")
    players = players.filter(pl.col("games") >= least_games, group=group)
    checkpoints = players.drop_nulls("curve").sort("curve", "order")
    return RatedGroup(
        checkpoints.filter(curve=curve) if curve else checkpoints,
        players.filter(pl.col("curve").is_null()),
        reference_of(standings, group),
    )


def reference_of(standings: Standings, group: int) -> str:
    """Return what the group's ratings are relative to."""
    return str(standings.groups.filter(group=group)["reference"][0])


def reference_sentence(standings: Standings) -> str:
    if (count := len(standings.groups)) > 1:
        return f"There are {count:,} groups that no games link. Compare ratings only within one."
    return f"Elo is relative to {standings.groups['reference'][0]}."


def strongest_sentence(standings: Standings, group: int | None) -> tuple[str, str, str] | None:
    """Name the strongest player, or a group's strongest checkpoint, between two pieces of text."""
    name = standings.best if group is None else strongest(rated_group(standings, group).checkpoints)
    if name is None:
        return None
    player = standings.players.row(by_predicate=pl.col("name") == name, named=True)
    where = f" in group {player['group']}" * (len(standings.groups) > 1)
    error = f"95% interval {rating_interval(player)}" if player["se"] else "the reference"
    rating = f", at {player['elo']:z,.0f} Elo ({error})."
    return f"The strongest confidently rated{where} is", name, rating


def enough_games(standings: Standings) -> int:
    return elo_curves.enough_games(standings.players)


def least_games_options(standings: Standings) -> list[int]:
    """Return the thresholds that leave at least two players, or none if all can be listed."""
    usual, games = enough_games(standings), standings.players["games"]
    return [least for least in (0, usual, 10 * usual) if usual and (games >= least).sum() > 1]


def usual_anchor(standings: Standings) -> str | None:
    """Choose the mean if the first checkpoint has so few games as to widen all intervals."""
    in_chart = pl.col("group").is_in(groups_with_checkpoints(standings)[:1])
    reference = standings.players.filter(in_chart, se=0)
    return "mean" if (reference["games"] < enough_games(standings)).any() else None


def anchored_standings(
    league: LeagueView, size: int | None, anchor: str | None = None
) -> Standings:
    """Anchor at a rated player or the mean, or else as usual, so that all pages agree on Elo."""
    unanchored = league.standings(size, None)
    if anchor not in ("mean", *unanchored.players.drop_nulls("elo")["name"]):
        anchor = usual_anchor(unanchored)
    return league.standings(size, anchor)


def player_tables(
    league: LeagueView, size: int | None, standings: Standings, least_games: int
) -> PlayerTables:
    players = _with_colours(league, size, standings).filter(pl.col("games") >= least_games)
    columns = ["name", "elo", "low", "high", "games", "score", "as_black", "as_white"]
    columns += ["steps"] * bool(players["steps"].count()) + ["group"] * (len(standings.groups) > 1)
    present, superseded = without_superseded(players), players.filter(role=SUPERSEDED)
    names = present.drop_nulls("elo")["name"].to_list()
    return PlayerTables(players, present.select(columns), superseded.select(columns), names)


def player_row(
    league: LeagueView, size: int | None, standings: Standings, name: str
) -> dict[str, Any] | None:
    return next(
        _with_colours(league, size, standings).filter(name=name).iter_rows(named=True), None
    )


def faults_of(league: LeagueView, size: int | None, name: str) -> list[str]:
    """Describe the games that a player's engine failed to finish."""
    return list(fault_warnings([it for it in league.result_set(size).faults if it[0] == name]))


def opponents_of(
    league: LeagueView, size: int | None, standings: Standings, name: str
) -> pl.DataFrame:
    """Return a player's results against each opponent, the strongest first."""
    elos = standings.players.select("elo", opponent="name")
    met = pair_results(league, size).filter(name=name).join(elos, "opponent")
    columns = "opponent", "elo", "games", "score", "expected", "surprising"
    return met.sort("elo", descending=True).select(columns)


def pair_results(league: LeagueView, size: int | None) -> pl.DataFrame:
    pairs = league.standings(size, None).cross_table
    assert pairs is not None
    return pairs


def regressions(standings: Standings) -> pl.DataFrame:
    return standings.regressions.sort("drop", descending=True).rename({"se": "error"})


def diagnostics(league: LeagueView, size: int | None) -> dict[str, pl.DataFrame]:
    """Return, by title, the tables of what the ratings do not explain or do not count."""
    source, cycles = league.result_set(size), league.standings(size, None).cycles
    surprises = pair_results(league, size).filter(
        "surprising", pl.col("score") > pl.col("expected")
    )
    pairs = source.results.group_by("black", "white", maintain_order=True)
    repeats = pairs.agg(pl.sum("games"), repeated=pl.sum("games") - pl.sum("distinct"))
    repeats = repeats.filter(pl.col("repeated") > 0)
    return {
        "Surprises": surprises.select("name", "opponent", "games", "score", "expected"),
        "Cycles": pl.DataFrame({"cycle": [" beats ".join([*it, it[0]]) for it in cycles]}),
        "Repeated games": repeats.sort("repeated", descending=True, maintain_order=True),
        "Engine failures": pl.DataFrame(
            source.faults, ["name", "ending", "games", "latest_cause"], orient="row"
        ),
    }


def checkpoints_behind(league: LeagueView, selection: Selection) -> pl.DataFrame:
    """Return the rated checkpoints of the run whose steps date the selected games."""
    corpus = league.corpus(selection)
    runs = corpus.table.filter(corpus.timeline.periods[:, 0] >= 0)["black_run"].mode().implode()
    standings = anchored_standings(league, corpus.size)
    for group in groups_with_checkpoints(standings):
        checkpoints = rated_group(standings, group, enough_games(standings)).checkpoints
        if len(own := checkpoints.filter(pl.col("run").is_in(runs))):
            return own
    return standings.players.clear()


def _with_colours(league: LeagueView, size: int | None, standings: Standings) -> pl.DataFrame:
    results, games, table = league.result_set(size).results, pl.col("games"), standings.players
    for side, score in (("black", pl.col("score")), ("white", 1 - pl.col("score"))):
        figures = {
            f"games_as_{side}": games.sum(),
            f"as_{side}": (score * games).sum() / games.sum(),
        }
        table = table.join(
            results.group_by(name=side).agg(**figures), "name", "left", maintain_order="left"
        )
    return table
