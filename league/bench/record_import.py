"""Compare `league import` with a library's reading of the same file. Each is a process."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from goleague.league.bench.harness import Case, Options, cpu_seconds, say
from goleague.league.io.record_output import joined
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game, load_game
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.core.record_files import FoundRecord, read_records

_GAMES, _RANDOM_GAMES, _RANDOM_PLIES = 40_000, 200, 90
_COPY = "copy-number"


class _ReadingPeer(NamedTuple):
    """A library that reads a game's records, and the games on which it is compared."""

    game: str
    package: str
    module: str
    program: str
    """It prints how many games of the file in its argument have only legal moves."""
    collections: Sequence[str]


_PYTHON_CHESS = _ReadingPeer(
    game="chess",
    package="python-chess",
    module="chess",
    program="""
import sys, chess.pgn

with open(sys.argv[1], encoding="utf-8") as file:
    print(sum(not game.errors for game in iter(lambda: chess.pgn.read_game(file), None)))
""",
    collections=("games/carlsen.pgn.gz", "engines/fastchess-match.pgn"),
)
_PYTHON_SHOGI = _ReadingPeer(
    game="shogi",
    package="python-shogi",
    module="shogi",
    program="""
import sys, shogi, shogi.CSA

def is_legal(game):
    board = shogi.Board(game["sfen"])
    for move in map(shogi.Move.from_usi, game["moves"]):
        if not board.is_legal(move):
            return False
        board.push(move)
    return True

with open(sys.argv[1], encoding="utf-8") as file:
    texts = file.read().split("\\n/\\n")
print(sum(is_legal(*shogi.CSA.Parser.parse_str(text)) for text in texts))
""",
    collections=("games/wcsc28.tar.gz",),
)


def measure_pgn(options: Options) -> list[Case]:
    return _measure(_PYTHON_CHESS, options)


def measure_csa(options: Options) -> list[Case]:
    return _measure(_PYTHON_SHOGI, options)


def _measure(peer: _ReadingPeer, options: Options) -> list[Case]:
    """The time of both includes their start. Ours also checks for duplicates, and stores."""
    if not find_spec(peer.module):
        raise LeagueError(
            f"The peer {peer.package} is missing. Install it: pip install {peer.package}"
        )
    game, games = load_game(peer.game).with_rules(), options.games or _GAMES
    shared = (Path("../shared", peer.game, name) for name in peer.collections)
    chosen = [options.collection] if options.collection else list(filter(Path.is_file, shared))
    if not chosen:
        say("These are random games. --collection gives real ones.")
        return [_case("random games", _random_games(game), games, game, peer)]
    return [_case(path.name, _games_in(path, game), games, game, peer) for path in chosen]


def _games_in(path: Path, game: Game) -> list[GameRecord]:
    entries = read_records([path], game.records())
    if not (records := [entry.record for entry in entries if isinstance(entry, FoundRecord)]):
        raise LeagueError(f"{path} has no game of {game.name}. Give another --collection.")
    return records


def _random_games(game: Game) -> list[GameRecord]:
    lines = (game.random_state(_RANDOM_PLIES, seed).moves for seed in range(_RANDOM_GAMES))
    return [GameRecord.of(game, line, white="A", black="B", winner="draw") for line in lines]


def _case(name: str, records: list[GameRecord], games: int, game: Game, peer: _ReadingPeer) -> Case:
    """The games are repeated, each with a number of its own so that none is a duplicate."""
    say(name := f"{games:,} games from {name}")
    record_format = game.records()
    marked = (replace(record, info={**record.info, "COPY": _COPY}) for record in records)
    texts = islice(cycle(map(record_format.write, marked)), games)
    numbered = [text.replace(_COPY.encode(), b"%d" % n, 1) for n, text in enumerate(texts)]
    with tempfile.TemporaryDirectory() as folder:
        path, first = (Path(folder, it + record_format.suffixes[0]) for it in ("games", "first"))
        path.write_bytes(b"".join(joined(numbered, record_format)))
        first.write_bytes(numbered[0])
        league = ["-m", "goleague.league", "import", "--json", "--out"]
        _timed(*league, Path(folder, "warm"), path)  # It compiles the kernels, if need be.
        _, to_start = _timed(*league, Path(folder, "one"), first)
        output, ours = _timed(*league, Path(folder, "league"), path)
        read, theirs = _timed("-c", peer.program, path)
    if not (imported := json.loads(output)["imported"]) == int(read) == games:
        raise LeagueError(
            f"Of {name}, league imports {imported:,} and {peer.package} reads {int(read):,}."
        )
    details = {"seconds": ours, "seconds_for_one_game": to_start, "their_seconds": theirs}
    against = f"{peer.package}, which stores nothing"
    return Case(name, against, "games per CPU second", games / ours, games / theirs, details)


def _timed(*arguments: str | Path) -> tuple[str, float]:
    """Return what Python prints with these arguments, and its CPU seconds."""
    before = cpu_seconds() - time.process_time()
    output = subprocess.check_output([sys.executable, "-P", *arguments], text=True)
    return output, cpu_seconds() - time.process_time() - before
