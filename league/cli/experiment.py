"""`league experiment`, which runs one of the papers' comparisons."""

from pathlib import Path
from typing import Annotated

import typer

from goleague.league.cli import options
from goleague.league.cli.help import argument, output
from goleague.league.cli.output import Json, show, stopped, write_figure, write_plot
from goleague.league.config import Settings, folder_named_after
from goleague.league.experiments.config import BUNDLED, read_experiment
from goleague.selfplay.core.validation import Range, check


@options.with_flags(options.WORKER_FLAGS)
def experiment(
    context: typer.Context,
    name: Annotated[
        str,
        argument("NAME", f"One of {', '.join(BUNDLED)}; or a TOML file that describes your own."),
    ],
    scale: Annotated[
        float,
        options.schedule(
            "X", "Multiply the experiment's games and training hours by X. Default: 1."
        ),
    ] = 1,
    seeds: Annotated[
        int,
        options.schedule(
            "N",
            "Train every network with N seeds, and compare the methods over them. Default: 1.",
        ),
    ] = 1,
    folder: Annotated[
        Path | None,
        output(
            "DIR",
            "The folder that keeps the networks, the games and the figure. "
            "Default: data/games/NAME-experiment.",
            "--out",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Reproduce a comparison from the AlphaGo papers at a small size, and plot it.

    Repeat the command to resume.
    """
    check("scale", scale, Annotated[float, Range(0.001, 100_000)])
    check("seeds", seeds, Annotated[int, Range(1, 50)])
    machine = options.given_settings(context)
    Settings(**machine)  # This refuses a bad flag before any training.
    config = read_experiment(name, scale)

    from goleague.analysis.figures.experiments import experiment_figure
    from goleague.league.cli.experiment_results import print_experiment
    from goleague.league.experiments.runner import run_experiment
    from goleague.selfplay.core.machine import keep_freed_memory

    keep_freed_memory()
    folder = (folder or folder_named_after(Path(name).stem, "experiment")).expanduser()
    try:
        result = run_experiment(config, folder, machine, seeds)
    except KeyboardInterrupt:
        stopped("Every step so far is kept: repeat the command to go on.")
    show(result, print_experiment, None, as_json)
    if result.comparison:
        for figure in ("figure.html", "figure.pdf"):
            write_plot(result.comparison, folder / figure)
    else:
        write_figure(experiment_figure(result.points, result.title), folder / "figure.html")
