"""The commands that put positions to networks: `ask`, `accuracy` and `review`."""

from pathlib import Path
from typing import Annotated

from goleague import league
from goleague.league.cli import options
from goleague.league.cli.help import argument, group, output
from goleague.league.cli.output import Json, Plot, check_plot, counting, show

_position, _networks = group("The position"), group("The networks")
_positions, _review = group("The positions"), group("The review")

Checkpoints = Annotated[
    Path, argument("CHECKPOINTS", "A league, a folder of checkpoints, or one checkpoint.")
]
Size = Annotated[
    int | None,
    options.rules("N", "The size of the board. Default: the league's or the checkpoints' size."),
]
Komi = Annotated[
    float | None,
    options.rules(
        "POINTS",
        "Komi, in points for White. Default: that of the game record, the league or the "
        "checkpoint.",
    ),
]
Every = Annotated[
    int, _networks("N", "Use only every Nth checkpoint of each run, and its last. Default: 1.")
]
Loader = Annotated[str | None, _networks("MODULE:FUNCTION", options.LOADER_HELP)]
Encoding = Annotated[str | None, _networks("NAME", options.ENCODING_HELP)]
Heads = Annotated[str | None, _networks("HEADS", options.HEADS_HELP)]
Device = Annotated[str, _networks("NAME", options.DEVICE_HELP)]


def ask(
    checkpoints: Checkpoints,
    moves: Annotated[
        str,
        _position(
            "MOVES",
            "The moves that lead to the position, as in 'E5 C3', '1. e4 c5' or 'P-7f P-3d'. "
            "Default: none.",
            "--moves",
        ),
    ] = "",
    fen: Annotated[
        str | None,
        _position(
            "FEN", "In chess, the position that --moves follow. Default: the usual start.", "--fen"
        ),
    ] = None,
    sfen: Annotated[
        str | None,
        _position(
            "SFEN",
            "In shogi, the position that --moves follow. Default: the usual start.",
            "--sfen",
        ),
    ] = None,
    sgf: Annotated[
        Path | None,
        _position(
            "FILE",
            "Take the position from this game record. Default: see --moves.",
            "--sgf",
            "--pgn",
            "--csa",
            "--kif",
        ),
    ] = None,
    at: Annotated[
        int | None,
        _position(
            "N",
            "Take the position before move N of the record, counting both sides' moves. "
            "Default: its last position.",
        ),
    ] = None,
    line: Annotated[
        str,
        _position(
            "MOVES",
            "Show the probability of playing these moves from the position. Default: the move at "
            "--at, or else the six likeliest moves.",
        ),
    ] = "",
    game: Annotated[
        str | None,
        options.rules(
            "NAME", "The game, for files that a loader opens. Default: the checkpoints'."
        ),
    ] = None,
    size: Size = None,
    komi: Komi = None,
    every: Every = 1,
    loader: Loader = None,
    encoding: Encoding = None,
    heads: Heads = None,
    device: Device = "auto",
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Show how each checkpoint values a position, and which moves it would play."""
    from goleague.league.display.analyses import print_opinions

    check_plot(plot)
    with counting("checkpoints") as progress:
        opinions = league.ask(
            checkpoints,
            line,
            moves=moves,
            fen=fen,
            sfen=sfen,
            sgf=sgf,
            at=at,
            game=game,
            size=size,
            komi=komi,
            every=every,
            loader=loader,
            encoding=encoding,
            heads=heads,
            device=device,
            progress=progress,
        )
    show(opinions, print_opinions, plot, as_json)


def accuracy(
    checkpoints: Checkpoints,
    reference: Annotated[
        list[Path],
        _positions("GAMES", "The games to predict: a league, or game records."),
    ],
    positions: Annotated[
        int, _positions("N", "How many positions to draw from those games. Default: 2,000.")
    ] = 2000,
    size: Size = None,
    every: Every = 1,
    loader: Loader = None,
    encoding: Encoding = None,
    heads: Heads = None,
    device: Device = "auto",
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Show how well each checkpoint predicts the moves and results of other games."""
    from goleague.league.display.analyses import print_accuracy

    check_plot(plot)
    with counting("checkpoints") as progress:
        result = league.accuracy(
            checkpoints,
            reference,
            positions=positions,
            size=size,
            every=every,
            loader=loader,
            encoding=encoding,
            heads=heads,
            device=device,
            progress=progress,
        )
    show(result, print_accuracy, plot, as_json)


def review(
    games: Annotated[
        list[Path],
        argument("GAME...", "Game records, or a league together with --game."),
    ],
    net: Annotated[Path, _review("FILE", "The checkpoint that judges the moves.")],
    game: Annotated[
        list[int] | None,
        _review(
            "ID",
            "Review only the game with this id, as `league games` lists it. Default: every game "
            "of the records, up to 100.",
        ),
    ] = None,
    visits: Annotated[int, _review("N", "Search visits per position. Default: 32.")] = 32,
    top: Annotated[
        int,
        _review(
            "N", "How many mistakes, and how many surprising moves, to mark per game. Default: 5."
        ),
    ] = 5,
    komi: Komi = None,
    loader: Loader = None,
    encoding: Encoding = None,
    heads: Heads = None,
    device: Device = "auto",
    float32: Annotated[bool, _networks(None, options.FLOAT32_HELP, "--float32")] = False,
    out: Annotated[
        Path | None,
        output(
            "FILE",
            "The file to write the annotated games to. Default: GAME-review with the ending of the "
            "records, in the current folder.",
        ),
    ] = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Annotate a game with win rates, its largest mistakes and better moves."""
    from goleague.league.display.analyses import print_review
    from goleague.league.queries.reviews import default_review_file

    check_plot(plot)
    with counting("positions") as progress:
        result = league.review(
            games,
            net,
            game=game or (),
            out=out or default_review_file(games, game or (), net),
            visits=visits,
            top=top,
            komi=komi,
            loader=loader,
            encoding=encoding,
            heads=heads,
            device=device,
            float32=float32,
            progress=progress,
        )
    show(result, print_review, plot, as_json)
