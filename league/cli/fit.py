"""`league fit`, which learns the linear models of Go's classical players."""

import shlex
from pathlib import Path
from typing import Annotated

from goleague.league.cli.help import argument, group, output
from goleague.league.cli.output import Json, counting, print_json, to_json

_games = group("Which games")


def fit(
    model: Annotated[
        str,
        argument(
            "MODEL",
            "What to learn: patterns, the move policy of rollout; or evaluation, the position "
            "value of alphabeta.",
        ),
    ],
    source: Annotated[Path, argument("LEAGUE", "The league whose games to learn from.")],
    out: Annotated[Path, output("FILE.json", "The file to write the weights to.")],
    teacher: Annotated[
        list[str] | None,
        _games("NAME", "Learn only from this player's moves. Default: all players."),
    ] = None,
    size: Annotated[
        int | None, _games("N", "Use only games of this board size. Default: the commonest size.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Learn a fast rollout policy or a linear evaluation from games of Go."""
    from goleague.league.training.fit import fit_model

    with counting("games") as progress:
        fitted = fit_model(model, source, out.expanduser(), teacher or (), size, progress)
    if as_json:
        print_json(to_json(fitted))
        return
    predicted, player = ("moves", "rollout") if model == "patterns" else ("winners", "alphabeta")
    print(
        f"{fitted.out}: {fitted.weights:,} weights from {fitted.games:,} games. It predicts "
        f"{fitted.accuracy:.1%} of the {predicted} in {fitted.held_out:,} held-out games.\n"
        f"Play it as {shlex.quote(f'{player}@{model}={fitted.out}')}"
    )
