"""`league check`."""

import gc
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from goleague import league
from goleague.league.cli import options
from goleague.league.cli.output import Json, print_json, to_json

_HAS_PROBLEMS = 3


def check(
    context: typer.Context,
    source: Annotated[
        Path,
        typer.Argument(
            metavar="CHECKPOINT_OR_POOL",
            help="A pool is judged by its most trained checkpoints.",
            show_default=False,
        ),
    ],
    loader: options.Loader = None,
    pattern: options.Pattern = None,
    steps_regex: options.StepsRegex = None,
    size: options.Size = None,
    komi: options.Komi = None,
    ko: options.Ko = None,
    suicide: options.Suicide = None,
    config: options.Config = None,
    device: options.Device = None,
    as_json: Json = False,
) -> None:
    """Look for the usual mistakes of a loader. Exits with 3 if it finds one."""
    gc.disable()  # Walking all of torch, again and again, would be a third of the command's time.
    with redirect_stdout(sys.stderr):  # A loader may print.
        result = league.check(source, options.settings_from(context))
    gc.freeze()
    gc.enable()
    if as_json:
        print_json(to_json(result))
    else:
        for name, policy, value, untold in result.checked:
            is_sound = not (untold or any(it.checkpoint == name for it in result.problems))
            print(
                f"{name} ranks a sensible move above {policy:.0%} of the others, and names the "
                f"winner in {value:.0%} of decided positions.{' No problem is found.' * is_sound}"
            )
        for line in (*(problem.message for problem in result.problems), *result.warnings):
            print(line)
    raise typer.Exit(0 if result.ok else _HAS_PROBLEMS)
