"""`league eval`, which prints a network's raw outputs for one position."""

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
            "The moves that lead to the position, as in 'E5 C3 pass' for Go, 'e2e4 e7e5' for "
            "chess or '7g7f 3c3d' for shogi. Default: none.",
            "--moves",
        ),
    ] = "",
    fen: Annotated[
        str | None,
        _position("FEN", "The chess position before the moves. Default: the usual one.", "--fen"),
    ] = None,
    sfen: Annotated[
        str | None,
        _position("SFEN", "The shogi position before the moves. Default: the usual one.", "--sfen"),
    ] = None,
    game: Annotated[
        str | None,
        _position(
            "NAME",
            "The game: go, chess or shogi. Default: that of the network, or else of the position, "
            "or else go.",
        ),
    ] = None,
    size: options.Size = None,
    komi: options.Komi = None,
    ko: options.Ko = None,
    suicide: options.Suicide = None,
    loader: Annotated[str | None, _network("MODULE:FUNCTION", options.LOADER_HELP)] = None,
    encoding: Annotated[str | None, _network("NAME", options.ENCODING_HELP)] = None,
    heads: Annotated[str | None, _network("HEADS", options.HEADS_HELP)] = None,
    as_json: Json = False,
) -> None:
    """Show a network's policy and value for one position.

    The network runs once, in float32, with no search and no symmetry. The policy is scaled to add
    up to 1 over the legal moves. A draw counts as half a win, unless the network plays chess or
    shogi and gives the chance of a draw.
    """
    with redirect_stdout(sys.stderr):  # A loader may print.
        evaluation = selfplay.evaluate(
            network,
            moves,
            fen=fen,
            sfen=sfen,
            game=game,
            size=size,
            komi=komi,
            ko=ko,
            suicide=suicide,
            loader=loader,
            encoding=encoding,
            heads=heads,
        )
    if as_json:
        fields = asdict(evaluation).items()
        print_json({key: it for key, it in fields if key != "draw" or it is not None})
        return
    lead = "" if evaluation.lead is None else f", with a lead of {evaluation.lead:+.1f} points"
    colour = "Black" if evaluation.to_play == "B" else "White"
    print(f"{colour} is to play and {_prospects(evaluation.win, evaluation.draw)}{lead}.")
    best_first = sorted(evaluation.policy.items(), key=lambda item: -item[1])
    for move, chance in best_first[:_MOVES_SHOWN]:
        print(f"  {move:<5}{chance:7.1%}")


def _prospects(win: float, draw: float | None) -> str:
    if not draw:
        return f"{'wins' if draw is None else 'scores'} {win:.1%}"
    return f"wins {win:.1%}, draws {draw:.1%} and loses {max(0, 1 - win - draw):.1%}"
