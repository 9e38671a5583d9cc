"""Small tables and sentences about a league's ratings, which the dashboard and the report share."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

import polars as pl

from goleague.analysis.formatting import counted, duration, rating_interval
from goleague.analysis.results import OUTCOMES
from goleague.league.queries.game_terms import in_playing_order, side_columns, side_names
from goleague.league.queries.league_view import LeagueView, cached_in_view
from goleague.league.queries.methods import methods_of
from goleague.league.queries.rating_choice import (
    RatingChoice,
    chosen_standings,
    groups_with_checkpoints,
    zero_notes,
)
from goleague.league.queries.selection import Selection
from goleague.league.standings.standings import Standings, strongest, without_superseded
from goleague.league.standings.warnings import fault_warnings
from goleague.league.store.lock import has_writer
from goleague.league.store.reader import read_league
from goleague.league.store.schema import HANDICAP, SELF_PLAY, SUPERSEDED

CROSS_TABLE_PLAYERS = 26
CROSS_TABLE_NOTE = (
    "Each cell is the row's score in per cent, in rated games. A frame marks one that the ratings "
    "do not explain."
)
_RECENT_SECONDS = 5  # A game this new shows a run at work, even if its lock is on another machine.


class PlayerTables(NamedTuple):
    """The standings, with each player's games and score `as_black` and `as_white`.

    In a game with draws, `drawn` is their share of the player's games.
    """

    everyone: pl.DataFrame
    present: pl.DataFrame
    superseded: pl.DataFrame
    """These two have only the columns to show."""
    rated: pl.DataFrame
    """Those of the present players who have a rating."""
    notes: list[str]
    """How to read the table, and whom it leaves out."""


def run_status(league: LeagueView) -> tuple[str, float | None]:
    """Say how far the league has come, and return the share done if a run has games left."""
    facts = league.status()
    text, outlook = f"{counted(facts['games'], 'game')} in all.", facts["outlook"]
    if not facts["finished_at"]:
        return text, None
    ended = datetime.fromisoformat(facts["finished_at"])
    age = max(0, (datetime.now(UTC) - ended).total_seconds())
    when = f"{duration(age)} ago" if age < 86_400 else f"on {ended:%Y-%m-%d}"
    text += f" The last ended {when}."
    if not (outlook and outlook["total"] and outlook["counted"] < outlook["total"]):
        return text, None
    share = outlook["counted"] / outlook["total"]
    done = f"{outlook['counted']:,} of {'about ' * outlook['is_estimate']}{outlook['total']:,}"
    if age > _RECENT_SECONDS and not has_writer(league.folder):
        return f"{text} The run has stopped at {done}. Repeat its command to go on.", share
    left = (outlook["seconds_left"] or 0) - age
    return (
        f"{text} The run is at {done}{f', with about {duration(left)} left' * (left > 0)}.",
        share,
    )


@cached_in_view(4)
def rated_games_sentence(league: LeagueView, size: int | None) -> str:
    """Say how many of the league's games count in the ratings, and why the others do not."""
    source, stored = league.result_set(size), league.status()["games"]
    if source.games >= stored:
        return f"The ratings come from {counted(source.games, 'game')}."
    with read_league(league.folder) as reader:
        by_source = reader.games_by_source()
    causes = {
        "from self-play": by_source.get(SELF_PLAY, 0),
        "from handicap matches": by_source.get(HANDICAP, 0),
        "with no result": source.unknown,
    }
    others = "uneven, on another board, or " * league.game().has_sizes
    others += "not between two named players"
    causes[others] = stored - source.games - sum(causes.values())
    unrated = "; ".join(f"{count:,} {cause}" for cause, count in causes.items() if count > 0)
    return f"The ratings come from {source.games:,} of the {stored:,} games. Not rated: {unrated}."


@cached_in_view(4)
def settings_paragraph(league: LeagueView, size: int | None) -> str:
    return methods_of(league.result_set(size)).paragraph


def rated_players(standings: Standings, group: int) -> pl.DataFrame:
    """Return the present players of one group, whose ratings are on one scale."""
    return without_superseded(standings.players).drop_nulls("elo").filter(group=group)


def reference_of(standings: Standings, group: int) -> str:
    """Return what the group's ratings are relative to."""
    return str(standings.groups.filter(group=group)["reference"][0])


def strongest_in(standings: Standings, group: int) -> str | None:
    return strongest(rated_players(standings, group).drop_nulls("curve"))


def strongest_sentence(
    standings: Standings, group: int | None, run: str | None = None
) -> tuple[str, str, str] | None:
    """Name the strongest player, or a group's strongest checkpoint, between two pieces of text."""
    if (name := standings.best if group is None else strongest_in(standings, group)) is None:
        return None
    player = standings.players.row(by_predicate=pl.col("name") == name, named=True)
    where = f" of {run}" * bool(run) + f" in group {player['group']}" * (len(standings.groups) > 1)
    error = f"95% interval {rating_interval(player)}" if player["se"] else "the reference"
    rating = f", at {player['elo']:z,.0f} Elo ({error})."
    is_alike = pl.col("curve").is_null() == (player["curve"] is None)
    if (rated_players(standings, player["group"]).filter(is_alike)["elo"] > player["elo"]).any():
        rating += " Those with a higher Elo are rated less precisely."
    return f"The strongest confidently rated{where} is", name, rating


def player_tables(league: LeagueView, choice: RatingChoice) -> PlayerTables:
    standings, least = chosen_standings(league, choice), choice.least(league)
    everyone = _with_colours(league, choice.size, standings)
    players = everyone.filter(pl.col("games") >= least)
    columns = ["name", *["group"] * (len(standings.groups) > 1), "elo", "low", "high", "games"]
    columns += ["score", *["drawn"] * league.game().has_draws]
    columns += [*side_columns(league.game(), "as_{}"), *["steps"] * bool(players["steps"].count())]
    present, superseded = without_superseded(players), players.filter(role=SUPERSEDED)
    notes = [_zero_sentence(standings, choice.anchor), *zero_notes(league, choice)]
    notes.append(rated_games_sentence(league, choice.size))
    if len(players.drop_nulls("elo")) > len(players.drop_nulls(["low", "high"])):
        notes[0] += " Where an end of an interval is missing, the games set no limit."
    if few := len(everyone) - len(players):
        notes.append(f"Not listed: {counted(few, 'player')} with fewer than {least} games.")
    if choice.run:
        notes.append(f"The checkpoints of runs other than {choice.run} are not listed.")
    tables = present.select(columns), superseded.select(columns), present.drop_nulls("elo")
    return PlayerTables(everyone, *tables, notes)


def _zero_sentence(standings: Standings, anchor: str | None) -> str:
    if not (count := len(standings.groups)):
        return "No player is rated."
    if count == 1:
        return f"Elo is relative to {standings.groups['reference'][0]}."
    groups = standings.players.filter(pl.col("name").eq_missing(anchor))["group"]
    group = [*groups, *standings.players["group"].drop_nulls().mode().sort()][0]
    return (
        f"There are {count:,} groups that no games link. Compare ratings only within one. In group "
        f"{group}, Elo is relative to {reference_of(standings, group)}."
    )


def player_row(
    league: LeagueView, size: int | None, standings: Standings, name: str
) -> dict[str, Any] | None:
    return next(
        _with_colours(league, size, standings).filter(name=name).iter_rows(named=True), None
    )


def results_by_colour(league: LeagueView, standings: Standings, name: str) -> pl.DataFrame:
    """Return a player's `wins`, `draws` and `losses`, with a row for each `colour`."""
    counts = standings.by_colour.row(by_predicate=pl.col("name") == name, named=True)
    return pl.DataFrame(
        {"colour": side}
        | {it: counts[f"{it}_as_{side.lower()}"] for it in map(str.lower, OUTCOMES)}
        for side in side_names(league.game())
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


def diagnostics(
    league: LeagueView, size: int | None, run: str | None = None
) -> dict[str, pl.DataFrame]:
    """Return, by title, the tables of what the ratings do not explain or do not count.

    With a run, they have nothing about the checkpoints of other runs.
    """
    source, whole = league.result_set(size), league.standings(size, None)
    chosen = chosen_standings(league, RatingChoice(size, run=run)).players
    others = {*whole.players["name"]} - {*chosen["name"]}
    surprises = pair_results(league, size).filter(
        "surprising", pl.col("score") > pl.col("expected")
    )
    cycles = [" beats ".join([*it, it[0]]) for it in whole.cycles if others.isdisjoint(it)]
    pairs = source.results.group_by("black", "white", maintain_order=True)
    repeats = pairs.agg(pl.sum("games"), repeated=pl.sum("games") - pl.sum("distinct"))
    repeats = in_playing_order(repeats.filter(pl.col("repeated") > 0), league.game())
    faults = [fault for fault in source.faults if fault[0] not in others]
    names_another = pl.any_horizontal(pl.col(pl.String).is_in(list(others)))
    return {
        "Surprises": surprises.filter(~names_another).drop("p_value", "surprising"),
        "Cycles": pl.DataFrame({"cycle": cycles}),
        "Repeated games": repeats.filter(~names_another).sort(
            "repeated", descending=True, maintain_order=True
        ),
        "Engine failures": pl.DataFrame(
            faults, ["name", "ending", "games", "latest_cause"], orient="row"
        ),
    }


def checkpoints_behind(
    league: LeagueView, selection: Selection, anchor: str | None = None
) -> pl.DataFrame:
    """Return the rated checkpoints of the run whose steps date the selected games."""
    corpus = league.corpus(selection)
    runs = corpus.table.filter(corpus.timeline.periods[:, 0] >= 0)["black_run"].mode().implode()
    standings = chosen_standings(league, choice := RatingChoice(corpus.size, anchor))
    is_wanted = pl.col("run").is_in(runs) & (pl.col("games") >= choice.least(league))
    for group in groups_with_checkpoints(standings):
        if len(own := rated_players(standings, group).drop_nulls("curve").filter(is_wanted)):
            return own.sort("curve", "order")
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
    if league.game().has_draws:
        draws = standings.by_colour.select("name", drawn=pl.sum_horizontal("^draws_as_.*$"))
        table = table.join(draws, "name", "left", maintain_order="left")
        table = table.with_columns(drawn=pl.when(games > 0).then(pl.col("drawn") / games))
    return table
