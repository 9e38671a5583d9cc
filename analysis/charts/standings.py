"""The charts of a table of ratings: Elo over training, and a ranking."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from goleague.analysis.charts.chart import Chart, CurvePanel, DotPanel, omitted
from goleague.analysis.charts.elo import (
    HIGH,
    LOW,
    TRAINING_TITLES,
    baseline_levels,
    on_one_scale,
    open_end_notes,
    rating_curves,
)
from goleague.analysis.charts.x_axis import XAxis
from goleague.analysis.elo_curves import AXES, axes_of, enough_games
from goleague.analysis.formatting import some_of
from goleague.analysis.results import StandingsLike
from goleague.selfplay.core.errors import LeagueError

_MOST_RANKED = 30


def has_curve(standings: StandingsLike) -> bool:
    """Tell whether some run has two rated checkpoints."""
    rated = standings.curves.join(standings.players.drop_nulls("elo"), "name", "semi")
    return rated["curve"].is_duplicated().any()


def elo_chart(
    standings: StandingsLike,
    against: str | None = None,
    log: bool | None = None,
    runs: Sequence[str] = (),
) -> Chart:
    """Chart a curve for each run, or for each of `runs`, with the other players as baselines."""
    chosen = _of_runs(standings, runs)
    scale = on_one_scale(standings, chosen["name"])
    checkpoints = chosen.join(scale.players, "name", maintain_order="left")
    if checkpoints.is_empty():
        raise LeagueError("No checkpoint is rated, so there is no curve.", "Try --kind ranking.")
    axis = _training_axis(checkpoints, against)
    unplaced = checkpoints.filter(pl.col(AXES[axis]).is_null())["name"]
    placed = checkpoints.drop_nulls(AXES[axis])
    curves, dropped = rating_curves(placed, "curve", AXES[axis])
    baselines = scale.players.join(standings.curves, "name", "anti", maintain_order="left")
    levels, far = baseline_levels(baselines, curves)
    panel = CurvePanel(
        x_axis=XAxis.of(pl.concat(it.points["x"] for it in curves), TRAINING_TITLES[axis], log),
        y_title="Elo",
        curves=curves if placed["curve"].n_unique() > 1 else [replace(curves[0], label="")],
        levels=levels,
    )
    return Chart(
        title="Elo over training",
        panels=[panel],
        notes=[scale.note, *open_end_notes(scale.players)],
        omissions=[*dropped, *omitted(unplaced, f"{axis} unknown"), *far, *scale.omissions],
    )


def ranking_chart(standings: StandingsLike) -> Chart:
    """Chart the strongest players, each in a row."""
    scale = on_one_scale(standings)
    least = enough_games(scale.players)
    is_listed = pl.col("games") >= least
    listed = scale.players.filter(is_listed).sort("elo", descending=True, maintain_order=True)
    shown = listed.head(_MOST_RANKED)
    return Chart(
        title="Ratings",
        panels=[DotPanel(rows=shown.select(LOW, HIGH, label="name", value="elo"), x_title="Elo")],
        notes=[scale.note, *open_end_notes(shown)],
        omissions=[
            *omitted(listed["name"][_MOST_RANKED:], f"below the first {_MOST_RANKED}"),
            *omitted(scale.players.filter(~is_listed)["name"], f"fewer than {least} games"),
            *scale.omissions,
        ],
    )


def _of_runs(standings: StandingsLike, runs: Sequence[str]) -> pl.DataFrame:
    """Return the rows of `curves` for these runs, and for the runs in folders of these names."""
    curves = standings.curves.sort("curve", "order")
    names = curves["curve"].unique(maintain_order=True).to_list()
    chosen = [] if runs else names
    for run in (run.removesuffix("/") for run in runs):
        if not (found := [n for n in names if n == run or n.startswith((f"{run}/", f"{run}, "))]):
            raise LeagueError(f"There is no run {run!r}. The runs are: {some_of(names) or 'none'}.")
        chosen += found
    return curves.filter(pl.col("curve").is_in(chosen))


def _training_axis(checkpoints: pl.DataFrame, against: str | None) -> str:
    if against is None:
        return axes_of(checkpoints)[0]
    known = [a for a, name in AXES.items() if name in checkpoints and checkpoints[name].count()]
    if against not in known:
        raise LeagueError(
            f"The checkpoints cannot be drawn against {against}.",
            f"Give --against one of {', '.join(known)}.",
        )
    return against
