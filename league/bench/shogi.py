"""Time shogi's move generator beside Fairy-Stockfish's, and its search beside its network."""

import re
import subprocess
import time

from goleague.league.bench.harness import (
    VISITS,
    Case,
    Options,
    cpu_seconds,
    say,
    timed_league,
    warm_caches,
)
from goleague.league.config import Settings
from goleague.league.tournament.demo import series_of
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.programs import require_program
from goleague.selfplay.games.shogi.game import Shogi
from goleague.selfplay.games.shogi.rules.notation import START_SFEN
from goleague.selfplay.games.shogi.rules.perft import perft

_DEPTH, _OUR_REPETITIONS, _GAMES = 5, 5, 256


def measure_perft(options: Options) -> list[Case]:
    """Both count the last ply without playing it. With under 3 seconds, one ply is left off."""
    depth = _DEPTH - bool(options.seconds and options.seconds < 3)
    say(name := f"start, depth {depth}")
    leaves = perft(START_SFEN, depth)  # The first call compiles.
    start = time.process_time()
    total = sum(perft(START_SFEN, depth) for _ in range(_OUR_REPETITIONS))
    ours = total / (time.process_time() - start)
    (count, seconds), (_, start_up) = _fairy_perft(depth), _fairy_perft(1)
    if count != leaves:
        raise LeagueError(f"league counts {leaves:,} lines, and Fairy-Stockfish {count:,}.")
    theirs = leaves / max(seconds - start_up, 0.001)
    details = {"leaves": leaves, "their_start_up_seconds": start_up}
    return [Case(name, "Fairy-Stockfish", "leaves per CPU second", ours, theirs, details)]


def measure_search(options: Options) -> list[Case]:
    """The last two checkpoints of the bundled series play each other on one core."""
    settings = Settings(
        baseline=list(map(str, sorted(series_of(Shogi.name).glob("*.safetensors"))[-2:])),
        games=options.games or _GAMES,
        schedule="round-robin",
        visits=VISITS,
        workers=1,
        device="cpu",
        float32=options.float32,
        seed=1,
    )
    say(name := f"{settings.games} games at {VISITS} visits")
    warm_caches(settings)
    timed = timed_league(settings)
    seconds = timed.play_cpu_seconds
    outside = seconds - timed.network_seconds
    details = {
        "evaluations_per_cpu_second": timed.evaluations / seconds,
        "moves_per_cpu_second": timed.moves / seconds,
    }
    unit = "CPU seconds outside the network"
    return [Case(name, "the whole match", unit, outside, seconds, details, better="lower")]


def _fairy_perft(depth: int) -> tuple[int, float]:
    """Return its count, and the CPU seconds of its whole process."""
    commands, start = f"usi\nposition startpos\ngo perft {depth}\nquit\n", cpu_seconds()
    output = subprocess.check_output(require_program("fairy-stockfish"), input=commands, text=True)
    return int(re.findall(r"Nodes searched: (\d+)", output)[-1]), cpu_seconds() - start
