"""Whether the right side wins when GNU Go leaves dead stones, by KataGo's own count."""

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
from goleague.selfplay.games.go.rules.scoring import count_by_playouts
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.players.engine import command_line
from goleague.selfplay.players.options import hash_file

_NAME = "GNU Go"
_GNUGO = (
    "gnugo --mode gtp --level 1 --chinese-rules --positional-superko --never-resign --seed {seed}"
)
_GAMES = {9: 80}  # Against each opponent.
_GAMES_ELSEWHERE, _VISITS, _REFEREES_VISITS, _PATIENCE = 10, 8, 50, 600
_CHECKPOINTS = ("step-0001160", "step-0002839")
_SIGNS = {"B": 1, "W": -1, "draw": 0, "0": 0}


def measure(options: Options) -> list[Case]:
    return [_case(size, options) for size in options.sizes or (9, 19)]


def _case(size: int, options: Options) -> Case:
    rules, tally = Go.with_rules(size=size), Counter[str]()
    games = list(played_games(size, options.games or _GAMES.get(size, _GAMES_ELSEWHERE)))
    say(f"KataGo counts {len(games):,} games")
    for game, margin in zip(games, katagos_margins(games, rules), strict=True):
        board, truth = GoState(rules), np.sign(margin)
        board.replay(game["moves"])
        alone = count_by_playouts(board)
        tally["void"] += game["winner"] is None
        tally["right"] += _SIGNS.get(game["winner"]) == truth
        tally["wrong_as_the_board_stands"] += np.sign(board.margin()) != truth
        tally["wrong_by_playouts_alone"] += alone.is_sure and alone.winner != truth
        tally["void_by_playouts_alone"] += not alone.is_sure
    right, decided = tally.pop("right"), len(games) - tally["void"]
    details = {name: float(count) for name, count in tally.items()}
    return Case(f"{size}×{size}", "those not void", "right winners", right, decided, details)


def played_games(size: int, games: int) -> Iterator[dict[str, Any]]:
    """Against random play, itself, and on 9×9 two checkpoints of about its strength."""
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


def katagos_margins(games: Sequence[dict[str, Any]], rules: Go) -> Iterator[float]:
    """Black's. It is not shown the last passes, after which it counts the board as it stands."""
    model = hash_file(shipped_network(B10C128))
    katago = presets.katago(rules, _PATIENCE, model, _REFEREES_VISITS, resign=False)
    with closing(GtpProcess(command_line(katago, seed=0))) as engine:
        for game in games:
            moves = [to_vertex(move, rules.size) for move in game["moves"].tolist()]
            while moves and moves[-1] == "pass":
                moves.pop()
            commands = [f"boardsize {rules.size}", "clear_board", f"komi {rules.komi}"]
            commands += [f"play {'bw'[turn % 2]} {move}" for turn, move in enumerate(moves)]
            *_, score = (engine.ask(command, _PATIENCE) for command in (*commands, "final_score"))
            winner, _, points = score.partition("+")
            yield _SIGNS[winner] * float(points or 0)
