"""`league run --tensorboard`: keep each run's curve of Elo up to date while games are played."""

import os
import time
from pathlib import Path

import polars as pl

from goleague.league.display.tensorboard_log import ELO_TAGS, TensorBoardLog, require_tensorboard
from goleague.league.io.result_set import ResultSet, from_league
from goleague.league.standings.curves import curves_of
from goleague.league.standings.standings import fit_source

_UNNAMED_CURVE = "checkpoints"
_PAUSE_SECONDS = 30  # TensorBoard's page looks for new figures this often.
_PAUSE_FACTOR = 50  # A pause is at least this many times as long as the writing took.


class EloLog:
    """Writes a league's ratings for TensorBoard. Without a directory, it does nothing."""

    def __init__(self, directory: str | os.PathLike[str] | None, league: Path) -> None:
        if directory:
            require_tensorboard(directory)
        self._directory, self._league = directory, league
        self._due = time.monotonic() + _PAUSE_SECONDS

    def write(self) -> None:
        start = time.monotonic()
        if self._directory and (source := from_league(self._league, with_costs=False)).games:
            log = TensorBoardLog(self._directory, "elo", self._league.resolve().name, self._league)
            log.write(_elo_curves(source))
        self._due = start + max(_PAUSE_SECONDS, _PAUSE_FACTOR * (time.monotonic() - start))

    def write_if_due(self) -> None:
        if time.monotonic() > self._due:
            self.write()


def _elo_curves(source: ResultSet) -> dict[str, pl.DataFrame]:
    """Return a frame for each run, of its checkpoints that games link to the league's zero.

    A run that has no steps goes by its games, or else by its order.
    """
    assert source.players is not None
    players = fit_source(source)[0].players
    times = source.players.select("name", "steps", "training_games")
    table = curves_of(source).join(times, "name").join(players.filter(group=0), "name")
    curves = {}
    for (curve,), rows in table.sort("order").partition_by("curve", as_dict=True).items():
        axis = next(it for it in ("steps", "training_games", "order") if rows[it].count())
        rows = rows.rename({axis: "step", **ELO_TAGS}).drop_nulls("step")
        # A network and its moving average have the same steps, and need a curve each.
        rows = rows.with_columns(copy=pl.col("step").cum_count().over("step"))
        for (copy,), part in rows.partition_by("copy", as_dict=True).items():
            folder = ("" if curve == _UNNAMED_CURVE else str(curve)) + f"/{copy}" * (copy != 1)
            curves[folder] = part.select("step", *ELO_TAGS.values())
    return curves
