"""Play, train and rate as an experiment's file says. Every step resumes by itself."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from goleague.analysis.comparison import Comparison
from goleague.league.config import Settings
from goleague.league.display.live import show_progress
from goleague.league.experiments.config import BUNDLED_STEP, ExperimentConfig, Table
from goleague.league.experiments.points import ExperimentPoint, filled, points_of
from goleague.league.io.result_set import from_league
from goleague.league.standings.comparison import compare_methods
from goleague.league.standings.method_runs import LAST, MethodRuns
from goleague.league.standings.standings import rate
from goleague.league.store.reader import read_league
from goleague.league.store.run_entries import save_run_entries
from goleague.league.tournament.compare import scheduler_for
from goleague.league.tournament.demo import SERIES
from goleague.league.tournament.match import match
from goleague.league.tournament.requested_players import (
    RequestedPlayers,
    RequiredPlayer,
    baseline_texts,
)
from goleague.league.tournament.tournament import Tournament
from goleague.league.training.trainer import Training, train
from goleague.ratings.units import Z95
from goleague.selfplay.core.errors import LeagueError

_ONE_SEED = (
    "Each network was trained once, so the errors leave out the luck of training, and cannot say "
    "which method is better. Add --seeds 3."
)


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """The result of `league experiment`."""

    title: str
    points: pl.DataFrame
    """`series`, `name`, `elo` about the mean, its 95% `error`, `games`, `group`, the training
    `cpu_hours` of a checkpoint along a run, the measured `seconds` a move, and the `seed`."""
    comparison: Comparison | None = None
    """The trained players over their seeds, if there are several."""
    warnings: tuple[str, ...]
    league: Path


def run_experiment(
    config: ExperimentConfig, folder: Path, machine: Table, seeds: int = 1, quiet: bool = False
) -> Experiment:
    """Run every step in `folder`. `machine` has any of the settings `workers`, `device`, `ray`.

    The training is done once for each of the `seeds`, and the rating gets as many times the games.
    """
    if seeds > 1 and not config.has_trained_players:
        raise LeagueError("This experiment rates no network that it trains. Leave out --seeds.")
    paths = _play_steps(config, folder, machine, quiet)
    points = [
        point
        for seed in range(1, seeds + 1)
        for point in _train_steps(config, folder, machine, dict(paths), seed, quiet)
    ]
    league = folder / "league"
    asked: Table = {"check": _has_users_networks(config), **config.rules, **config.rate, **machine}
    if "games" in asked:
        asked["games"] *= seeds
    names, methods = _play_league(points, Settings(**asked, out=league), seeds > 1, quiet)
    standings = rate(league, anchor="mean")
    comparison = compare_methods(methods, from_league(league), anchor="mean") if methods else None
    return Experiment(
        title=config.title,
        points=_table(points, names, standings.players, league),
        comparison=comparison,
        warnings=(*standings.warnings, *[_ONE_SEED] * (seeds == 1 and config.has_trained_players)),
        league=league,
    )


def _play_steps(
    config: ExperimentConfig, folder: Path, machine: Table, quiet: bool
) -> dict[str, Path]:
    """Make the games to learn from, which all seeds share. Return each step's path."""
    paths = {BUNDLED_STEP: max(SERIES.glob("*.safetensors"))}
    for name, step in config.games.items():
        asked = {key: filled(value, paths) for key, value in step.items()}
        player, paths[name] = asked.pop("player"), folder / name
        settings = Settings(**config.rules | asked | machine, out=paths[name])
        match(player, player, settings, quiet=quiet)
    return paths


def _train_steps(
    config: ExperimentConfig,
    folder: Path,
    machine: Table,
    paths: dict[str, Path],
    seed: int,
    quiet: bool,
) -> Iterator[ExperimentPoint]:
    """Train one seed's networks, add them to `paths`, and return the players to rate."""
    runs: dict[str, Training] = {}
    for name, step in config.train.items():
        asked = {key: filled(value, paths) for key, value in step.items()}
        if "seed" in asked:
            asked["seed"] += seed - 1
        usable = machine | {"ray": None} if "source" in step else machine
        out = folder / (name if seed == 1 else f"{name}.seed-{seed}")
        runs[name] = train(out, **config.rules | asked | usable, quiet=quiet)
        paths[name] = runs[name].checkpoint
    return points_of(config, paths, runs, seed)


def _play_league(
    points: Sequence[ExperimentPoint], settings: Settings, has_seeds: bool, quiet: bool
) -> tuple[list[str], MethodRuns | None]:
    """Return the points' names in the league, and with seeds, the runs of each method."""
    players = RequestedPlayers(
        required=[RequiredPlayer(point.player, point.series, point.name) for point in points],
        baselines=baseline_texts((), settings.engine or {}, settings.referee),
    )
    assert settings.out
    with (
        show_progress(quiet) as listener,
        Tournament.open(settings, players, listener, Path(settings.out)) as tournament,
    ):
        names = tournament.store.names()
        identities = [player.identity for player in tournament.players[: len(points)]]
        entries = [
            {**point.entry, "identity": identity}
            for point, identity in zip(points, identities, strict=True)
            if point.entry
        ]
        save_run_entries(tournament.store, entries, replacing=names)
        methods = None
        if has_seeds:
            axis = "cpu_hours" if all("cpu_hours" in entry for entry in entries) else LAST
            named = [entry | {"name": names[entry["identity"]]} for entry in entries]
            methods = MethodRuns.of(named, None, axis, None)
        scheduler = scheduler_for(methods, tournament) if methods else None
        tournament.play(tournament.participants, scheduler).require_two_players()
    return [names[identity] for identity in identities], methods


def _table(
    points: Sequence[ExperimentPoint], names: Sequence[str], ratings: pl.DataFrame, league: Path
) -> pl.DataFrame:
    rows = [
        (it.series, name, it.cpu_hours, it.seed) for it, name in zip(points, names, strict=True)
    ]
    schema = {"series": pl.String, "name": pl.String, "cpu_hours": pl.Float64, "seed": pl.Int64}
    table = pl.DataFrame(rows, schema, orient="row")
    for more in (ratings.select("name", "elo", "se", "games", "group"), _seconds_a_move(league)):
        table = table.join(more, "name", "left", maintain_order="left")
    error = (Z95 * pl.col("se")).alias("error")
    return table.select(
        "series", "name", "elo", error, "games", "group", "cpu_hours", "seconds", "seed"
    )


def _has_users_networks(config: ExperimentConfig) -> bool:
    """Return whether any network comes from outside the experiment, and so needs `league check`.

    Its own networks have the right conventions, but one that has hardly learnt can fail by chance.
    """
    paths = [Path(text.partition("@")[0]) for texts in config.players.values() for text in texts]
    return bool({"loader", "encoding"} & config.rate.keys()) or any(
        path.expanduser().exists() for path in paths
    )


def _seconds_a_move(league: Path) -> pl.DataFrame:
    with read_league(league) as reader:
        rows = [
            (game[side], game[f"{side}_seconds"], game["move_count"] / 2)
            for game in reader.whole_games()
            for side in ("black", "white")
        ]
    turns = pl.DataFrame(rows, ["name", "seconds", "moves"], orient="row")
    return turns.group_by("name").agg(pl.sum("seconds") / pl.sum("moves"))
