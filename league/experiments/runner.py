"""Play, train and rate as an experiment's file says. Every step resumes by itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from goleague.league.config import Settings
from goleague.league.display.live import show_progress
from goleague.league.experiments.config import BUNDLED_STEP, REFERENCE, ExperimentConfig, Table
from goleague.league.standings.standings import rate
from goleague.league.store.reader import read_league
from goleague.league.tournament.demo import SERIES
from goleague.league.tournament.match import match
from goleague.league.tournament.requested_players import (
    RequestedPlayers,
    RequiredPlayer,
    baseline_texts,
)
from goleague.league.tournament.scale import play_series
from goleague.league.training.trainer import Training, train
from goleague.ratings.units import Z95

_CHECKPOINTS = 6  # This many checkpoints of each run are rated, evenly spread after its start.


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """The result of `league experiment`."""

    title: str
    points: pl.DataFrame
    """`series`, `name`, `elo` about the mean, its 95% `error`, `games`, `group`, the training
    `cpu_hours` of a checkpoint along a run, and the measured `seconds` a move."""
    warnings: tuple[str, ...]
    league: Path


class _Point(NamedTuple):
    """One player to rate, which is one point of the figure."""

    series: str
    name: str
    player: str
    cpu_hours: float | None = None


def run_experiment(
    config: ExperimentConfig, folder: Path, machine: Table, quiet: bool = False
) -> Experiment:
    """Run every step in `folder`. `machine` has any of the settings `workers`, `device`, `ray`."""
    paths, runs = {BUNDLED_STEP: max(SERIES.glob("*.safetensors"))}, dict[str, Training]()

    def filled(value: Any) -> Any:
        is_text = isinstance(value, str)
        return REFERENCE.sub(lambda found: str(paths[found[1]]), value) if is_text else value

    for name, step in config.games.items():
        asked, paths[name] = {key: filled(value) for key, value in step.items()}, folder / name
        player = asked.pop("player")
        match(
            player,
            player,
            Settings(**config.rules | asked | machine, out=paths[name]),
            quiet=quiet,
        )
    for name, step in config.train.items():
        asked = {key: filled(value) for key, value in step.items()}
        usable = machine | {"ray": None} if "source" in step else machine
        runs[name] = train(folder / name, **config.rules | asked | usable, quiet=quiet)
        paths[name] = runs[name].checkpoint
    points = [point._replace(player=filled(point.player)) for point in _points(config, runs)]
    league = folder / "league"
    asked = {"check": _has_users_networks(config)} | config.rules | config.rate | machine
    settings = Settings(**asked, out=league)
    players = RequestedPlayers(
        required=[RequiredPlayer(point.player, point.series, point.name) for point in points],
        baselines=baseline_texts((), settings.engine or {}, settings.referee),
    )
    with show_progress(quiet) as listener:
        names, _ = play_series(settings, players, listener, league)
    standings = rate(league, anchor="mean")
    table = pl.DataFrame(points, schema_overrides={"cpu_hours": pl.Float64}, orient="row")
    table = table.with_columns(name=pl.Series(names))
    for more in (standings.players, _seconds_a_move(league)):
        table = table.join(more, "name", "left", maintain_order="left")
    table = table.select(
        "series",
        "name",
        "elo",
        (Z95 * pl.col("se")).alias("error"),
        "games",
        "group",
        "cpu_hours",
        "seconds",
    )
    return Experiment(title=config.title, points=table, warnings=standings.warnings, league=league)


def _has_users_networks(config: ExperimentConfig) -> bool:
    """Return whether any network comes from outside the experiment, and so needs `league check`.

    Its own networks have the right conventions, but one that has hardly learnt can fail by chance.
    """
    paths = [Path(text.partition("@")[0]) for texts in config.players.values() for text in texts]
    return bool({"loader", "encoding"} & config.rate.keys()) or any(
        path.expanduser().exists() for path in paths
    )


def _points(config: ExperimentConfig, runs: dict[str, Training]) -> Iterator[_Point]:
    for label, texts in config.players.items():
        for number, text in enumerate(texts, start=1):
            if not ((found := REFERENCE.search(text)) and found[2]):
                yield _Point(label, f"{label} {number}" if len(texts) > 1 else label, text)
                continue
            run = runs[found[1]]
            rows = np.linspace(0, len(run.history), _CHECKPOINTS + 1)[1:]
            for row in np.unique(np.ceil(rows).astype(int) - 1).tolist():
                checkpoint, cpu_hours = run.history.select("checkpoint", "cpu_hours").row(row)
                player = text.replace(found[0], str(run.out / f"{checkpoint}.safetensors"))
                yield _Point(label, f"{label}, {checkpoint}", player, cpu_hours)


def _seconds_a_move(league: Path) -> pl.DataFrame:
    with read_league(league) as reader:
        rows = [
            (game[side], game[f"{side}_seconds"], game["move_count"] / 2)
            for game in reader.whole_games()
            for side in ("black", "white")
        ]
    turns = pl.DataFrame(rows, ["name", "seconds", "moves"], orient="row")
    return turns.group_by("name").agg(pl.sum("seconds") / pl.sum("moves"))
