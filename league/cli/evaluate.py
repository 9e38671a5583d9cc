"""`league eval`."""

import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from goleague import selfplay
from goleague.league.cli import options
from goleague.league.cli.output import Json, print_json

_SHOWN = 10


def evaluate(
    network: Annotated[Path, typer.Argument(help="A checkpoint.")],
    moves: Annotated[
        str, Option("--moves", metavar="MOVES", help='From Black\'s first, as in "E5 C3 pass".')
    ] = "",
    size: options.Size = None,
    komi: options.Komi = None,
    ko: options.Ko = None,
    suicide: options.Suicide = None,
    loader: Annotated[str | None, Option(metavar="MODULE:FUNCTION", help="As for run.")] = None,
    as_json: Json = False,
) -> None:
    """Show a network's raw policy and value for a position, in float32 with no symmetry."""
    with redirect_stdout(sys.stderr):  # A loader may print.
        opinion = selfplay.evaluate(
            network, moves, size=size, komi=komi, ko=ko, suicide=suicide, loader=loader
        )
    if as_json:
        print_json(asdict(opinion))
        return
    lead = "" if opinion.lead is None else f", with a lead of {opinion.lead:+.1f} points"
    colour = "Black" if opinion.to_play == "B" else "White"
    print(f"{colour} is to play and wins {opinion.win:.1%}{lead}.")
    for vertex, chance in sorted(opinion.policy.items(), key=lambda item: -item[1])[:_SHOWN]:
        print(f"  {vertex:<5}{chance:7.1%}")
