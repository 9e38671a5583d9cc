"""`league eval`, which prints a network's raw outputs for a Go position."""

import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from goleague import selfplay
from goleague.league.cli import options
from goleague.league.cli.help import argument, group
from goleague.league.cli.output import Json, print_json

_MOVES_SHOWN = 10

_position, _network = group("The position"), group("The network")


def evaluate(
    network: Annotated[Path, argument("CHECKPOINT", "The network to ask.")],
    moves: Annotated[
        str,
        _position(
            "MOVES",
            "The moves that lead to the position, Black's first, as in 'E5 C3 pass'. "
            "Default: the empty board.",
            "--moves",
        ),
    ] = "",
    size: options.Size = None,
    komi: options.Komi = None,
    ko: options.Ko = None,
    suicide: options.Suicide = None,
    loader: Annotated[str | None, _network("MODULE:FUNCTION", options.LOADER_HELP)] = None,
    encoding: Annotated[str | None, _network("NAME", options.ENCODING_HELP)] = None,
    heads: Annotated[str | None, _network("HEADS", options.HEADS_HELP)] = None,
    as_json: Json = False,
) -> None:
    """Show a network's policy and value for one Go position.

    The network runs once, in float32, with no search and no symmetry. The policy is scaled to add
    up to 1 over the legal moves, and the value counts a draw as half a win.
    """
    with redirect_stdout(sys.stderr):  # A loader may print.
        evaluation = selfplay.evaluate(
            network,
            moves,
            size=size,
            komi=komi,
            ko=ko,
            suicide=suicide,
            loader=loader,
            encoding=encoding,
            heads=heads,
        )
    if as_json:
        print_json(asdict(evaluation))
        return
    lead = "" if evaluation.lead is None else f", with a lead of {evaluation.lead:+.1f} points"
    colour = "Black" if evaluation.to_play == "B" else "White"
    print(f"{colour} is to play and wins {evaluation.win:.1%}{lead}.")
    for vertex, chance in sorted(evaluation.policy.items(), key=lambda item: -item[1])[
        :_MOVES_SHOWN
    ]:
        print(f"  {vertex:<5}{chance:7.1%}")
