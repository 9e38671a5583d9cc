"""Compare chess's move generator with python-chess's, which runs as a process of its own."""

import subprocess
import sys
import time
from importlib.util import find_spec

from goleague.league.bench.harness import Case, Options, say
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.games.chess.rules.notation import START_FEN
from goleague.selfplay.games.chess.rules.perft import perft

_KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"
_POSITIONS = {"start": (START_FEN, 5), "kiwipete": (_KIWIPETE, 4)}
_OUR_REPETITIONS = 20
_PEER = """
import sys, time, chess

def perft(board, depth):
    if depth == 1:
        return board.legal_moves.count()
    total = 0
    for move in board.legal_moves:
        board.push(move)
        total += perft(board, depth - 1)
        board.pop()
    return total

start = time.process_time()
print(perft(chess.Board(sys.argv[1]), int(sys.argv[2])), time.process_time() - start)
"""


def measure(options: Options) -> list[Case]:
    """Both count the last ply without playing it. With under 3 seconds, two plies are left off."""
    if not find_spec("chess"):
        raise LeagueError("The peer python-chess is missing. Install it: pip install chess")
    shortening = 2 if options.seconds and options.seconds < 3 else 0
    return [_case(name, fen, depth - shortening) for name, (fen, depth) in _POSITIONS.items()]


def _case(name: str, fen: str, depth: int) -> Case:
    say(name := f"{name}, depth {depth}")
    leaves = perft(fen, depth)  # The first call compiles.
    start = time.process_time()
    ours = sum(perft(fen, depth) for _ in range(_OUR_REPETITIONS)) / (time.process_time() - start)
    command = [sys.executable, "-P", "-c", _PEER, fen, str(depth)]
    count, seconds = subprocess.check_output(command, text=True).split()
    if int(count) != leaves:
        raise LeagueError(f"In {name}, league counts {leaves:,} lines and python-chess {count}.")
    theirs = leaves / float(seconds)
    return Case(name, "python-chess", "leaves per CPU second", ours, theirs, {"leaves": leaves})
