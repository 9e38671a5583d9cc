"""Compare `league import` of PGN with python-chess's reading. Each is a process of its own."""

import json
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path

from goleague.league.bench.harness import Case, Options, cpu_seconds, say
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.core.record_files import FoundRecord, read_records
from goleague.selfplay.games.chess.game import Chess

_SHARED = Path("../shared/chess")
_COLLECTIONS = ("games/carlsen.pgn.gz", "engines/fastchess-match.pgn")
_GAMES, _RANDOM_GAMES, _RANDOM_PLIES = 40_000, 200, 90
_PEER = """
import sys, chess.pgn

with open(sys.argv[1], encoding="utf-8") as file:
    print(sum(not game.errors for game in iter(lambda: chess.pgn.read_game(file), None)))
"""


def measure(options: Options) -> list[Case]:
    """The time of both includes their start. Ours also checks for duplicates, and stores."""
    if not find_spec("chess"):
        raise LeagueError("The peer python-chess is missing. Install it: pip install chess")
    collections = [path for name in _COLLECTIONS if (path := _SHARED / name).is_file()]
    chosen = [options.collection] if options.collection else collections
    games = options.games or _GAMES
    if not chosen:
        say("These are random games. --collection gives real ones.")
        return [_case("random games", _random_games(), games)]
    return [_case(path.name, _games_in(path), games) for path in chosen]


def _games_in(path: Path) -> list[GameRecord]:
    entries = read_records([path], Chess.records())
    if not (records := [entry.record for entry in entries if isinstance(entry, FoundRecord)]):
        raise LeagueError(f"{path} has no game of chess. Give another --collection.")
    return records


def _random_games() -> list[GameRecord]:
    game = Chess()
    lines = (game.random_state(_RANDOM_PLIES, seed).moves for seed in range(_RANDOM_GAMES))
    return [GameRecord.of(game, line, white="A", black="B", winner="draw") for line in lines]


def _case(name: str, records: list[GameRecord], games: int) -> Case:
    """The games are repeated, each with a tag of its own so that none is a duplicate."""
    say(name := f"{games:,} games from {name}")
    texts = islice(cycle(map(Chess.records().write, records)), games)
    with tempfile.TemporaryDirectory() as folder:
        path, first = Path(folder, "games.pgn"), Path(folder, "first.pgn")
        numbered = (
            text.replace(b"\n\n", b'\n[Copy "%d"]\n\n' % n, 1) for n, text in enumerate(texts)
        )
        path.write_bytes(b"".join(numbered))
        first.write_text("1. e4 *")
        league = ["-m", "goleague.league", "import", "--json", "--out"]
        _timed(*league, Path(folder, "warm"), first)  # It compiles the kernel, if need be.
        _, to_start = _timed(*league, Path(folder, "one"), first)
        output, ours = _timed(*league, Path(folder, "league"), path)
        read, theirs = _timed("-c", _PEER, path)
    if not (imported := json.loads(output)["imported"]) == int(read) == games:
        raise LeagueError(f"Of {name}, league imports {imported:,} and python-chess reads {read}.")
    peer = "python-chess, which stores nothing"
    details = {"seconds": ours, "seconds_for_one_game": to_start, "their_seconds": theirs}
    return Case(name, peer, "games per CPU second", games / ours, games / theirs, details)


def _timed(*arguments: str | Path) -> tuple[str, float]:
    """Return what Python prints with these arguments, and its CPU seconds."""
    before = cpu_seconds() - time.process_time()
    output = subprocess.check_output([sys.executable, "-P", *arguments], text=True)
    return output, cpu_seconds() - time.process_time() - before
