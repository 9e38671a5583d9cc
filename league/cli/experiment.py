"""`league experiment`."""

from pathlib import Path
from typing import Annotated

import typer

from goleague.league.cli import options
from goleague.league.cli.output import Json, show, stopped, write_figure
from goleague.league.config import Settings, folder_named_after
from goleague.league.experiments.config import BUNDLED, read_experiment
from goleague.selfplay.core.checks import require_range


def experiment(
    context: typer.Context,
    name: Annotated[
        str, typer.Argument(help=f"{', '.join(BUNDLED)}; or a settings file.", show_default=False)
    ],
    folder: Annotated[
        Path | None,
        typer.Option("--out", metavar="DIR", help="Default: data/games/NAME-experiment."),
    ] = None,
    scale: Annotated[float, typer.Option(metavar="X", help="Times its games and hours.")] = 1,
    workers: options.Workers = None,
    device: options.Device = None,
    ray: options.Ray = None,
    as_json: Json = False,
) -> None:
    """Repeat one of the AlphaGo papers' comparisons at a small size, and draw it."""
    require_range("scale", scale, 0.001, 100_000)
    Settings(**(machine := options.flags_of(context)))
    protocol = read_experiment(name, scale)

    from goleague.analysis.figures.experiments import experiment_figure
    from goleague.league.display.matches import print_experiment
    from goleague.league.experiments.runner import run_experiment
    from goleague.selfplay.core.machine import keep_freed_memory

    keep_freed_memory()
    folder = (folder or folder_named_after(Path(name).stem, "experiment")).expanduser()
    try:
        result = run_experiment(protocol, folder, machine)
    except KeyboardInterrupt:
        stopped("Every step so far is kept: repeat the command to go on.")
    show(result, print_experiment, None, as_json)
    write_figure(experiment_figure(result.points, result.title), folder / "figure.html")
