"""`league fit`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from goleague.league.cli.output import Json, counting, print_json, to_json


def fit(
    model: Annotated[
        str, Argument(help="patterns, for rollouts; or evaluation, for alphabeta.", metavar="MODEL")
    ],
    source: Annotated[Path, Argument(help="The league to learn from.", metavar="LEAGUE")],
    out: Annotated[Path, Option(metavar="FILE.json", help="For the weights.")],
    teacher: Annotated[
        list[str] | None, Option(metavar="NAME", help="Whose moves. Repeatable. Default: all.")
    ] = None,
    size: Annotated[int | None, Option(metavar="N", help="Default: the commonest board.")] = None,
    as_json: Json = False,
) -> None:
    """Learn a fast rollout policy or a linear evaluation from games."""
    from goleague.league.training.fit import fit_model

    with counting("games") as progress:
        fitted = fit_model(model, source, out.expanduser(), teacher or (), size, progress)
    if as_json:
        print_json(to_json(fitted))
        return
    guessed, player = ("moves", "rollout") if model == "patterns" else ("winners", "alphabeta")
    print(
        f"{fitted.out}: {fitted.weights:,} weights from {fitted.games:,} games. It predicts "
        f"{fitted.accuracy:.1%} of the {guessed} in {fitted.held_out:,} others.\n"
        f"Play it as {shlex.quote(f'{player}@{model}={fitted.out}')}"
    )
