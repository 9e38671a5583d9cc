"""Check our winners of games in which GNU Go leaves dead stones against KataGo's count."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from goleague.league.bench.harness import B10C128, Case, Options, say, shipped_network
from goleague.league.config import Settings
from goleague.league.store.reader import read_league
from goleague.league.tournament.demo import SERIES
from goleague.league.tournament.match import match
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.protocol import presets
from goleague.selfplay.games.go.protocol.gtp_process import GtpProcess
from goleague.selfplay.games.go.rules.coords import to_vertex
from goleague.selfplay.games.go.rules.dead_stones import count_by_playouts
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.players.engine import command_line
from goleague.selfplay.players.options import hash_file
from goleague.selfplay.search.params import SearchParams

_NAME = "GNU Go"
_GNUGO = (
    "gnugo --mode gtp --level 1 --chinese-rules --positional-superko --never-resign --seed {seed}"
)
_GAMES = {9: 80}  # These are the games against each opponent.
_GAMES_ELSEWHERE, _VISITS, _REFEREES_VISITS, _TIMEOUT_SECONDS = 10, 8, 50, 600
_CHECKPOINTS = ("step-0001160", "step-0002839")
_SIGNS = {"B": 1, "W": -1, "draw": 0, "0": 0}


def measure(options: Options) -> list[Case]:
    return [_case(size, options) for size in options.sizes or (9, 19)]


def _case(size: int, options: Options) -> Case:
    game, counts = Go.with_rules(size=size), Counter[str]()
    rows = list(played_games(size, options.games or _GAMES.get(size, _GAMES_ELSEWHERE)))
    say(f"KataGo counts {len(rows):,} games")
    for row, margin in zip(rows, katagos_margins(rows, game), strict=True):
        board, truth = GoState(game), np.sign(margin)
        board.replay(row["moves"])
        by_playouts = count_by_playouts(board)
        counts["void"] += row["winner"] is None
        counts["right"] += _SIGNS.get(row["winner"]) == truth
        counts["wrong_as_the_board_stands"] += np.sign(board.margin()) != truth
        counts["wrong_by_playouts_alone"] += by_playouts.is_sure and by_playouts.winner != truth
        counts["void_by_playouts_alone"] += not by_playouts.is_sure
    right, decided = counts.pop("right"), len(rows) - counts["void"]
    details = {name: float(count) for name, count in counts.items()}
    return Case(f"{size}×{size}", "those not void", "right winners", right, decided, details)


def played_games(size: int, games: int) -> Iterator[dict[str, Any]]:
    """Play GNU Go against random, itself and, on 9×9, two checkpoints of about its strength."""
    opponents = [f"{SERIES / name}.safetensors" for name in _CHECKPOINTS] * (size == 9)
    for opponent in ("random", _NAME, *opponents):
        say(f"{size}×{size}: {games:,} games against {Path(opponent).name}")
        with tempfile.TemporaryDirectory() as folder:
            engine = {_NAME: _GNUGO}
            settings = Settings(
                engine=engine, size=size, games=games, visits=_VISITS, resign=False, out=folder
            )
            match(_NAME, opponent, settings, quiet=True)
            with read_league(folder) as league:
                yield from league.whole_games()


def katagos_margins(rows: Sequence[dict[str, Any]], game: Go) -> Iterator[float]:
    """Yield Black's margins. The last passes are left out, or KataGo would remove no stones."""
    model = hash_file(shipped_network(B10C128))
    katago = presets.katago(
        game, _TIMEOUT_SECONDS, model, SearchParams(_REFEREES_VISITS), resign=False
    )
    with closing(GtpProcess(command_line(katago, seed=0))) as engine:
        for row in rows:
            moves = [to_vertex(move, game.size) for move in row["moves"].tolist()]
            while moves and moves[-1] == "pass":
                moves.pop()
            commands = [f"boardsize {game.size}", "clear_board", f"komi {game.komi}"]
            commands += [f"play {'bw'[turn % 2]} {move}" for turn, move in enumerate(moves)]
            *_, score = (
                engine.ask(command, _TIMEOUT_SECONDS) for command in (*commands, "final_score")
            )
            winner, _, points = score.partition("+")
            yield _SIGNS[winner] * float(points or 0)
