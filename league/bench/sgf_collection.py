"""The speed of importing a collection of SGF, and of counting its openings and joseki."""

import io
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from sgfmill import sgf, sgf_moves

from goleague.league import games as list_games
from goleague.league.bench.harness import Case, Options, in_new_process, say
from goleague.league.io.imports import import_games, store_games
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.core.record_files import FoundRecord, SkippedFile, read_records, record_files
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.records.writer import to_sgf

_PROFESSIONAL = Path("../shared/sgf/pro19.tar.gz")
_RANDOM_GAMES, _RANDOM_MOVES = 2000, 200
_JOSEKI_GAMES = 200_000
_LATEST_CHANGE = 100  # A varied copy of a game departs from it by this move.


def measure_import(options: Options) -> list[Case]:
    """Compare importing with sgfmill, which only parses and replays the games."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        path = _collection(options, folder)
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


def measure_joseki(options: Options) -> list[Case]:
    """Time the count of openings and joseki in many games, and in a quarter as many."""
    games = max(options.games or _JOSEKI_GAMES, 4)
    with tempfile.TemporaryDirectory() as folder:
        path = _collection(options, Path(folder))
        found = [
            entry
            for entry in read_records([path], Go.records())
            if isinstance(entry, FoundRecord) and entry.record.size == 19
        ]
        if not found:
            raise LeagueError(f"{path} has no game on 19×19. Give another --collection.")
        league, varied = Path(folder, "league"), _varied(found)
        stored, figures = [], []
        for more in (games // 4, games - games // 4):
            say(f"Adding {more:,} games")
            store_games(islice(varied, more), league, Go, once=False)
            stored.append(len(list_games(league)))
            figures.append(in_new_process(_count_sequences, league))
    (few, few_megabytes), (many, megabytes) = figures
    details = {
        "games": stored[1],
        "games_for_a_quarter": stored[0],
        "seconds": many,
        "peak_MB": megabytes,
        "peak_MB_for_a_quarter": few_megabytes,
    }
    name, peer = f"{games:,} games from {path.name}", f"the speed with {games // 4:,} games"
    return [Case(name, peer, "games per second", games / many, games // 4 / few, details)]


def _collection(options: Options, folder: Path) -> Path:
    """Return --collection, or else the professional games next to a checkout, or random games."""
    if options.collection or (_PROFESSIONAL.is_file() and not options.games):
        return options.collection or _PROFESSIONAL
    say("These are random games. --collection gives real ones.")
    rng, path = np.random.default_rng(0), folder / "random.tar.gz"
    with tarfile.open(path, "w:gz") as archive:
        for index in range(min(options.games or _RANDOM_GAMES, _RANDOM_GAMES)):
            record = GameRecord(
                size=19,
                moves=rng.permutation(361)[:_RANDOM_MOVES].astype(np.uint16),
                colours=Go.colours(_RANDOM_MOVES),
                black=f"Black {index % 50}",
                white=f"White {index % 40}",
                komi=7.5,
                winner="B",
                info={"DT": f"{1990 + index % 30}-01-01"},
            )
            member, data = tarfile.TarInfo(f"{index}.sgf"), to_sgf(record)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def _replays(data: bytes) -> bool:
    with suppress(ValueError):
        board, moves = sgf_moves.get_setup_and_moves(sgf.Sgf_game.from_bytes(data))
        for colour, point in moves:
            if point:
                board.play(*point, colour)
        return True
    return False


def _varied(found: list[FoundRecord]) -> Iterator[FoundRecord]:
    """Repeat the games without end, shuffling each from a random move on to make new sequences."""
    rng = np.random.default_rng(0)
    for source, record in cycle(found):
        moves = record.moves.copy()
        rng.shuffle(moves[rng.integers(_LATEST_CHANGE) :])
        yield FoundRecord(source, replace(record, moves=moves))


def _count_sequences(league: Path) -> float:
    """Return the seconds that `openings` and `joseki` take."""
    from goleague.league.queries.game_statistics import joseki, openings

    start = time.monotonic()
    openings(league)
    joseki(league)
    return time.monotonic() - start
