"""`league check`, which finds the usual mistakes in loading a network."""

import gc
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from goleague import league
from goleague.league.cli import options
from goleague.league.cli.help import argument
from goleague.league.cli.output import Json, print_json, to_json

_HAS_PROBLEMS = 3


@options.with_flags(options.GAME_FLAGS | {"device": options.Device, "config": options.Config})
def check(
    context: typer.Context,
    source: Annotated[
        Path,
        argument(
            "CHECKPOINT_OR_POOL",
            "A checkpoint, or a folder of them. Of a folder, the most trained ones are checked.",
        ),
    ],
    pattern: options.Pattern = None,
    steps_regex: options.StepsRegex = None,
    loader: options.Loader = None,
    encoding: options.Encoding = None,
    heads: options.Heads = None,
    as_json: Json = False,
) -> None:
    """Check that a network is loaded correctly, with the right inputs and outputs.

    It looks for the usual mistakes of a --loader, an --encoding and --heads. The exit status is 3
    if it finds one.
    """
    gc.disable()  # Collections during the import of torch would take a third of the time.
    with redirect_stdout(sys.stderr):  # A loader may print.
        result = league.check(source, options.settings_from(context))
    gc.freeze()
    gc.enable()
    if as_json:
        print_json(to_json(result))
    else:
        for name, policy, value, undecided, read_as in result.checked:
            is_correct = not (
                undecided or any(problem.checkpoint == name for problem in result.problems)
            )
            scores = f"{name} ranks a sensible move above {policy:.0%} of the others"
            if value is not None:
                scores += f", and names the winner in {value:.0%} of decided positions"
            print(f"{scores}.{' No problem is found.' * is_correct}")
            if read_as:
                print(f"Its outputs are read as --heads {read_as}.")
        for line in (*(problem.message for problem in result.problems), *result.warnings):
            print(line)
    raise typer.Exit(0 if result.ok else _HAS_PROBLEMS)
