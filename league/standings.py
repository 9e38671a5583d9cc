"""The Elo table of a league or of a file of results, and what to beware of in it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import polars as pl

from goleague.league.results_file import read_results
from goleague.league.store.reader import locate, read_league
from goleague.ratings import RatingError, Ratings, fit
from goleague.selfplay.errors import LeagueError

_REPEATS_WORTH_A_WARNING = 0.02


@dataclass(frozen=True)
class Standings:
    games: int
    players: pl.DataFrame
    """The columns of `Ratings.players`, strongest first in each group, and a league's own."""
    groups: pl.DataFrame
    """As `Ratings.groups`."""
    warnings: tuple[str, ...] = ()
    repeated: int = 0
    """Games that repeat an earlier one between the same players, also turned or mirrored."""
    league: Path | None = None
    left_out: Mapping[str, str] = field(default_factory=dict)
    """After a run: why each player was left out or retired, by name."""


def rate(
    source: str | os.PathLike[str],
    *,
    anchor: Mapping[str, float] | Literal["mean"] | None = None,
    prior: Literal["firth", "none"] = "firth",
    colour_term: bool = True,
) -> Standings:
    """Rate a league, or a CSV file with the columns black, white and result.

    The first checkpoint, or a file's first player, is at 0 unless there is an `anchor`.
    """
    options: dict[str, Any] = {"anchor": anchor, "prior": prior, "colour_term": colour_term}
    try:
        if Path(source).expanduser().is_file() and not locate(source):
            results, warnings = read_results(Path(source).expanduser())
            ratings = fit(results, **options)
            warnings += _cautions(ratings)
            return Standings(len(results), _ranked(ratings.players), ratings.groups, (*warnings,))
        return _rate_league(source, options)
    except RatingError as error:
        raise LeagueError(f"{source}: {error}") from error


def _rate_league(source: str | os.PathLike[str], options: dict[str, Any]) -> Standings:
    with read_league(source) as league:
        results, faults, players = league.results(), league.faults(), league.players()
    checkpoints = players.filter(pl.col("role") == "checkpoint")["name"].to_list()
    ratings = fit(results, players=players["name"].to_list(), mean_of=checkpoints, **options)
    games = int(results["games"].sum())
    repeated = games - int(results["distinct"].sum())
    warnings = _cautions(ratings)
    if repeated > _REPEATS_WORTH_A_WARNING * games:
        warnings.append(
            f"{repeated:,} of {games:,} games repeat an earlier one, so the intervals are too "
            "narrow. Vary the play: --search temperature=1, or {seed} in an engine's command."
        )
    for name, ending, count, cause in faults:
        verb = "voided" if ending == "void" else "forfeited"
        warnings.append(f"{name} {verb} {count:,} of its games. The last time, {cause}")
    table = _ranked(ratings.players.join(players, "name", maintain_order="left"))
    return Standings(games, table, ratings.groups, (*warnings,), repeated, league.folder)


def _ranked(players: pl.DataFrame) -> pl.DataFrame:
    return players.sort(
        "group", "elo", descending=[False, True], nulls_last=True, maintain_order=True
    )


def _cautions(ratings: Ratings) -> list[str]:
    cautions = []
    played = ratings.players.filter(pl.col("games") > 0)
    if (groups := ratings.groups["reference"].count()) > 1:
        cautions.append(
            f"The results do not link these {groups} groups. Ratings compare only within a group."
        )
    if names := _some(played.filter(pl.col("elo").is_null())):
        cautions.append(
            f"Without a prior there is no finite rating for {names}. Use --prior firth."
        )
    open_ended = pl.col("elo").is_not_null() & (pl.col("low").is_null() | pl.col("high").is_null())
    if names := _some(played.filter(open_ended)):
        cautions.append(
            f"Only clean sweeps link {names} to the reference, so those ratings are bounds. "
            "More games, or a player of a strength in between, would close the intervals."
        )
    return cautions


def _some(players: pl.DataFrame) -> str:
    names = players["name"].to_list()
    return ", ".join(names if len(names) <= 4 else [*names[:3], f"and {len(names) - 3} more"])
