"""The Elo table of a league or of files of results, with its diagnostics and warnings."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import polars as pl

from goleague.league.io.rating_sources import read_sources
from goleague.league.io.result_set import ResultSet, from_league
from goleague.league.standings import diagnostics
from goleague.league.standings.colours import BY_COLOUR, results_by_colour
from goleague.league.standings.curves import CURVES, curves_of
from goleague.league.standings.diagnostics import Diagnostics, stacked
from goleague.league.standings.played_settings import PlayedSettings, settings_of_results
from goleague.league.standings.ranks import ELO_A_RANK, with_ranks
from goleague.league.standings.warnings import (
    cycle_warnings,
    fault_warnings,
    forgetting_warnings,
    gap_warnings,
    handicap_warnings,
    link_warnings,
    regression_warnings,
    repeat_warnings,
    unscored_warnings,
)
from goleague.league.store.schema import SUPERSEDED
from goleague.ratings import RatingError, Ratings
from goleague.ratings.elo import fit_groups
from goleague.ratings.group import GroupFit
from goleague.ratings.threads import one_thread
from goleague.ratings.units import Z95
from goleague.selfplay.core.errors import LeagueError

# A rating is confident if its 95% error is within this many Elo, after at least this many games.
_CONFIDENT_ERROR, _CONFIDENT_GAMES = 300, 10


@dataclass(frozen=True, kw_only=True)
class Standings:
    """The ratings of a league or of files of results, and what the diagnostics found."""

    games: int
    players: pl.DataFrame
    """The columns of `Ratings.players`, `tier`, `se_tier` and a league's own.

    The strongest are first, and the superseded last. A league's own columns include what a move
    costs: see `store/costs.py`. Hidden players are left out.
    """
    groups: pl.DataFrame
    """The same frame as `Ratings.groups`."""
    precision: float | None = None
    """The widest 95% error of a checkpoint about its tier's mean, as `--precision` measures it."""
    best: str | None = None
    """The strongest confidently rated checkpoint: the highest `elo` less its 95% error."""
    regressions: pl.DataFrame = field(default_factory=diagnostics.REGRESSIONS.to_frame)
    """`name` is significantly below the earlier `peak` of its run, by `drop` with error `se`."""
    forgetting: pl.DataFrame = field(default_factory=diagnostics.FORGETTING.to_frame)
    """`name` loses significantly to the earlier `opponent`: `games`, `score` and `p_value`."""
    cycles: tuple[tuple[str, ...], ...] = ()
    """In each, every player beats the next significantly, and the last beats the first."""
    cross_table: pl.DataFrame | None = None
    """If asked for: `name`, `opponent`, `games`, `score`, `expected`, `p_value`, `surprising`."""
    warnings: tuple[str, ...] = ()
    repeated: int = 0
    """Games that repeat an earlier one between the same players, also turned or mirrored."""
    varied: int = 0
    """Games that started from openings of our own, because their players repeated theirs."""
    unknown: int = 0
    """Games with no known result. They are left out, and are not among `games`."""
    league: Path | None = None
    left_out: Mapping[str, str] = field(default_factory=dict)
    """After a run: why each player was left out or retired, by name."""
    cpu_hours: float | None = None
    gpu_hours: float | None = None
    """After a run: what it cost, without any earlier runs in the same league."""
    settings: PlayedSettings = field(default_factory=PlayedSettings)
    """How the games were played, as far as that is known."""
    curves: pl.DataFrame = field(default_factory=CURVES.to_frame, metadata={"json": False})
    """Each checkpoint's `name`, the `curve` of Elo that it lies on, and its `order` in that."""
    by_colour: pl.DataFrame = field(default_factory=BY_COLOUR.to_frame, metadata={"json": False})
    """`name`, `wins_as_black`, `draws_as_black`, `losses_as_black`, and the same as White."""


def rate(
    source: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    *,
    anchor: Mapping[str, float] | Literal["mean"] | None = None,
    prior: Literal["firth", "none"] = "firth",
    colour_term: bool = True,
    one_zero: Literal["black", "white"] | None = None,
    size: int | None = None,
    cross_table: bool = False,
    nash: bool = False,
    trend: bool = False,
    rank: Mapping[str, str] | None = None,
    elo_a_rank: float = ELO_A_RANK,
) -> Standings:
    """Rate leagues; SGF; or files of results: CSV, TSV, Parquet, PGN or twogtp's `.dat`.

    The first checkpoint, or a file's first player, is at 0 unless there is an `anchor`.
    `one_zero` says who won where a file has `1-0`, and `size` chooses among imported games.
    `nash` adds the columns `nash_weight` and `nash_average`, and `trend` a column of that name.
    `rank` is one player's, such as `{"gnugo@level=1": "6k"}`, and adds everyone's.
    """
    paths = [source] if isinstance(source, str | os.PathLike) else list(source)
    read = read_sources([Path(path).expanduser() for path in paths], one_zero, size)
    model = {"anchor": anchor, "prior": prior, "colour_term": colour_term}
    rated = rate_source(read, ", ".join(map(str, paths)), cross_table, nash, trend, **model)
    return replace(rated, players=with_ranks(rated.players, rank, elo_a_rank)) if rank else rated


def rate_source(
    source: ResultSet,
    name: str,
    cross_table: bool,
    nash: bool = False,
    trend: bool = False,
    **model: Any,
) -> Standings:
    """Rate results that are already read. `name` stands for them in an error message."""
    try:
        return _with_diagnostics(source, *fit_source(source, **model), cross_table, nash, trend)
    except RatingError as error:
        raise LeagueError(f"{name}: {error}") from error


def quick_standings(league: Path) -> Standings:
    """Return the ratings without diagnostics, which is fast enough to show during play."""
    source = from_league(league, with_costs=False)
    return _table(source, fit_source(source)[0])


def fit_source(source: ResultSet, **options: Any) -> tuple[Ratings, list[GroupFit]]:
    """Fit the ratings. Repeats add no weight, but the table's `games` and `score` count all."""
    names = () if source.players is None else source.players["name"].to_list()
    evidence = source.results.with_columns(
        games="distinct", draws=pl.col("draws") * pl.col("distinct") / pl.col("games")
    )
    ratings, groups = fit_groups(evidence, names, mean_of=source.targets, **options)
    if source.repeated:
        games, score = pl.col("games"), pl.col("score")
        sides = pl.concat(
            source.results.select("games", name=side, score=points)
            for side, points in (("black", score), ("white", 1 - score))
        )
        played = sides.group_by("name").agg(games.sum(), (score * games).sum() / games.sum())
        ratings = replace(ratings, players=ratings.players.update(played, on="name"))
    return ratings, groups


def _table(source: ResultSet, ratings: Ratings, more: Iterable[pl.DataFrame] = ()) -> Standings:
    players = ratings.players
    for columns in (*more, *(it for it in (source.players, source.costs) if it is not None)):
        players = players.join(columns, "name", "left", maintain_order="left")
    order = pl.col("name").is_in(source.superseded), pl.col("group"), -pl.col("elo")
    players = source.without_hidden(players.sort(order, nulls_last=True, maintain_order=True))
    return Standings(
        games=source.games,
        players=players,
        groups=ratings.groups.join(players, "group", "semi", maintain_order="left"),
        repeated=source.repeated,
        varied=source.varied,
        unknown=source.unknown,
        league=source.league,
    )


@one_thread
def _with_diagnostics(
    source: ResultSet,
    ratings: Ratings,
    groups: list[GroupFit],
    cross_table: bool,
    nash: bool,
    trend: bool,
) -> Standings:
    by_group = [Diagnostics(group, source.sequences, source.hidden) for group in groups]
    columns = [stacked(diagnostics.TIERS, map(Diagnostics.tiers, by_group))]
    columns += [stacked(diagnostics.NASH, map(Diagnostics.nash, by_group))] if nash else []
    columns += [stacked(diagnostics.TREND, map(Diagnostics.trend, by_group))] if trend else []
    regressions = stacked(diagnostics.REGRESSIONS, map(Diagnostics.regressions, by_group))
    forgetting = stacked(diagnostics.FORGETTING, map(Diagnostics.forgetting, by_group))
    is_current = {*source.superseded, *source.hidden}.isdisjoint
    cycles = [cycle for found in by_group for cycle in found.cycles() if is_current(cycle[0])]
    gaps = [gap for found in by_group for gap in found.gaps() if is_current(gap)]
    standings = _table(source, ratings, columns)
    precision, best = _precision_and_best(standings.players, source.targets)
    warnings = [
        *source.warnings,
        *handicap_warnings(source.handicaps),
        *repeat_warnings(source.repeated, source.varied, source.games),
        *unscored_warnings(source.unscored),
        *fault_warnings([fault for fault in source.faults if is_current(fault[:1])]),
        *link_warnings(without_superseded(standings.players), standings.groups),
        *gap_warnings(gaps, source),
        *regression_warnings(regressions),
        *forgetting_warnings(forgetting),
        *cycle_warnings(cycles),
    ]
    if trend and not standings.players["trend"].count():
        warnings.append("A trend needs a run of four checkpoints or more, and there is none.")
    pairs = (
        source.without_hidden(
            stacked(diagnostics.CROSS_TABLE, map(Diagnostics.cross_table, by_group))
        )
        if cross_table
        else None
    )
    return replace(
        standings,
        precision=precision,
        best=best,
        regressions=regressions,
        forgetting=forgetting,
        cycles=tuple(names for names, _ in cycles),
        cross_table=pairs,
        warnings=tuple(warnings),
        settings=settings_of_results(source),
        curves=curves_of(source),
        by_colour=results_by_colour(source.results, standings.players),
    )


def _precision_and_best(
    players: pl.DataFrame, targets: list[str]
) -> tuple[float | None, str | None]:
    """Return `precision` and `best`. Neither is known unless games link all the targets."""
    wanted = (
        players.filter(pl.col("name").is_in(targets)) if targets else without_superseded(players)
    )
    if wanted["elo"].null_count() or wanted["group"].n_unique() != 1:
        return None, None
    widest = wanted.select(Z95 * pl.col("se_tier").max()).item()
    if "role" in players.columns and "checkpoint" in wanted["role"]:  # A deleted one can be best.
        wanted = players.filter(role="checkpoint", group=wanted["group"][0])
    return widest, strongest(wanted)


def strongest(players: pl.DataFrame) -> str | None:
    """Return the player of one group with the highest rating less its error, if that is confident.

    It is confident if its error is small, or if it leads each other player by more than their
    combined error.
    """
    error = Z95 * pl.col("se_mean")
    ranked = players.sort(error - pl.col("elo"), maintain_order=True)
    best, others = ranked.row(0, named=True), ranked[1:]
    its_error = Z95 * (best["se_tier"] or best["se_mean"])
    is_precise = its_error <= _CONFIDENT_ERROR and best["games"] >= _CONFIDENT_GAMES
    combined = (error**2 + (Z95 * best["se_mean"]) ** 2).sqrt()
    leads = len(others) and others.select((best["elo"] - pl.col("elo") > combined).all()).item()
    return best["name"] if is_precise or leads else None


def without_superseded(players: pl.DataFrame) -> pl.DataFrame:
    """Return the players who are not superseded."""
    return players.filter(pl.col("role").ne_missing(SUPERSEDED)) if "role" in players else players
