"""The commands that consult networks: `ask`, `accuracy` and `review`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from goleague import league
from goleague.league.cli.output import Json, Plot, check_plot, counting, show

Checkpoints = Annotated[
    Path, Argument(help="A league, a pool, or one checkpoint.", show_default=False)
]
Size = Annotated[int | None, Option(metavar="N", help="Default: the league's or checkpoints'.")]
Komi = Annotated[float | None, Option(metavar="K", help="Default: the game's or league's.")]
Every = Annotated[int, Option(metavar="N", help="Only every Nth checkpoint, and the last.")]
Loader = Annotated[str | None, Option(metavar="MODULE:FUNCTION", help="As for run.")]
Device = Annotated[str, Option(metavar="D", help="auto, cpu, cuda[:N] or mps.")]


def ask(
    checkpoints: Checkpoints,
    line: Annotated[str, Option(metavar="MOVES", help="To play from the position.")] = "",
    moves: Annotated[str, Option(metavar="MOVES", help="The position, such as 'E5 C3'.")] = "",
    sgf: Annotated[Path | None, Option(metavar="FILE", help="A game with the position.")] = None,
    at: Annotated[int | None, Option(metavar="N", help="Ask about this move of that game.")] = None,
    size: Size = None,
    komi: Komi = None,
    every: Every = 1,
    loader: Loader = None,
    device: Device = "auto",
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Show each checkpoint's value of a position, and its probability of playing a line."""
    from goleague.league.display.analyses import print_opinions

    check_plot(plot)
    with counting("checkpoints") as progress:
        opinions = league.ask(
            checkpoints,
            line,
            moves=moves,
            sgf=sgf,
            at=at,
            size=size,
            komi=komi,
            every=every,
            loader=loader,
            device=device,
            progress=progress,
        )
    show(opinions, print_opinions, plot, as_json)


def accuracy(
    checkpoints: Checkpoints,
    reference: Annotated[
        list[Path], Option(metavar="GAMES", help="A league or SGF.", show_default=False)
    ],
    positions: Annotated[int, Option(metavar="N", help="To draw from the reference.")] = 2000,
    size: Size = None,
    every: Every = 1,
    loader: Loader = None,
    device: Device = "auto",
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Show how well each checkpoint predicts the moves and results of other games."""
    from goleague.league.display.analyses import print_accuracy

    check_plot(plot)
    with counting("checkpoints") as progress:
        marks = league.accuracy(
            checkpoints,
            reference,
            positions=positions,
            size=size,
            every=every,
            loader=loader,
            device=device,
            progress=progress,
        )
    show(marks, print_accuracy, plot, as_json)


def review(
    games: Annotated[
        list[Path],
        Argument(metavar="GAME...", help="SGF, or a league with --game.", show_default=False),
    ],
    net: Annotated[
        Path, Option(metavar="FILE", help="The network that judges.", show_default=False)
    ],
    game: Annotated[
        list[int] | None, Option(metavar="ID", help="Only this one. Repeatable.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE.sgf", help="Default: GAME's name with -review, here.")
    ] = None,
    visits: Annotated[int, Option(metavar="N", help="For each position.")] = 32,
    top: Annotated[int, Option(metavar="K", help="Mistakes, and surprises, a game.")] = 5,
    komi: Komi = None,
    loader: Loader = None,
    device: Device = "auto",
    float32: Annotated[bool, Option("--float32", help="Never use 16 bits.")] = False,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Annotate a game with its win rate by move, its largest mistakes, and better lines."""
    from goleague.league.display.analyses import print_review

    check_plot(plot)
    name = "-".join([games[0].resolve().stem, *map(str, (game or [])[:3]), "review.sgf"])
    with counting("positions") as progress:
        result = league.review(
            games,
            net,
            game=game or (),
            out=out or name,
            visits=visits,
            top=top,
            komi=komi,
            loader=loader,
            device=device,
            float32=float32,
            progress=progress,
        )
    show(result, print_review, plot, as_json)
