"""Compare importing SGF with sgfmill, which only parses and replays the games."""

import tempfile
import time
from contextlib import suppress
from pathlib import Path

from sgfmill import sgf, sgf_moves

from goleague.league.bench.collections import collection
from goleague.league.bench.harness import Case, Options, say
from goleague.league.io.imports import import_games
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.record_files import SkippedFile, record_files
from goleague.selfplay.games.go.game import Go


def measure(options: Options) -> list[Case]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        path = collection(options, folder)
        files = [
            file[1]
            for file in record_files([path], Go.records())
            if not isinstance(file, SkippedFile)
        ]
        (folder / "first.sgf").write_text("(;B[dd])")
        import_games(folder / "first.sgf", folder / "warm")  # It loads or compiles the kernel.
        say(f"league: {len(files):,} files")
        start = time.process_time()
        done = import_games(path, folder / "league")
        ours = (done.imported + done.duplicates) / (time.process_time() - start)
    say("sgfmill")
    start = time.process_time()
    replayed = sum(map(_replays, files))
    theirs = replayed / (time.process_time() - start)
    if not (ours and theirs):
        raise LeagueError(f"{path} has no game that both can replay. Give another --collection.")
    details = {"imported": done.imported, "refused": len(done.refused), "their_games": replayed}
    peer = "sgfmill, which is handed each file's bytes and stores nothing"
    return [Case(path.name, peer, "games per CPU second", ours, theirs, dict(details))]


def _replays(data: bytes) -> bool:
    with suppress(ValueError):
        board, moves = sgf_moves.get_setup_and_moves(sgf.Sgf_game.from_bytes(data))
        for colour, point in moves:
            if point:
                board.play(*point, colour)
        return True
    return False
