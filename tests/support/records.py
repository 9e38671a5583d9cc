"""SGF from a few words, and commands that run in the test's own process."""

import json
from pathlib import Path

import numpy as np
from typer.testing import CliRunner

from goleague.analysis.go.keys import parse_line
from goleague.league.cli import app
from goleague.league.store.writer import write_league
from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.core.notes import blank_notes
from goleague.selfplay.core.record_files import FoundRecord, parse_records
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.records.writer import to_sgf
from support.boards import wander


def record(line, size=19, date=None, **facts):
    moves, colours = parse_line(line, size) if isinstance(line, str) else (line, None)
    colours = colours or [1 + turn % 2 for turn in range(len(moves))]
    return GameRecord(
        size=size,
        moves=np.array(moves, np.uint16),
        colours=np.array(colours, np.uint8),
        **{"info": {"DT": str(date)} if date else {}} | facts,
    )


def random_moves(size, seed, count=None):
    for game in wander(Go(size, 7.5), seed, reckless=0):
        if len(game.moves) == count:
            break
    return game.moves


def notes_for(black_wins, prior=0.3):
    notes = blank_notes(len(black_wins))
    notes["win"] = [abs(turn % 2 - win) for turn, win in enumerate(black_wins)]
    notes["prior"], notes["visits"] = prior, 32
    return notes


def save(path, *records):
    """Each gets a name of its own, so that none is a duplicate."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    trees = (to_sgf(r).replace(b"FF[4]", b"FF[4]GN[%d]" % n, 1) for n, r in enumerate(records))
    path.write_bytes(b"".join(trees))
    return path


def read_one(data):
    (entry,) = parse_records(
        "game.sgf", data if isinstance(data, bytes) else data.encode(), Go.records()
    )
    return entry.record if isinstance(entry, FoundRecord) else entry


def command(*arguments):
    """Its stdout. A refusal raises."""
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def command_json(*arguments):
    return json.loads(command(*arguments, "--json"))


def store_played_game(folder, game, moves, start=None):
    """Store one game as a run does, between a player with a clock and one without."""
    notes = blank_notes(len(moves))
    notes[:] = 0.5, 0.25, np.nan, 100, 0.75, 1.5, 9, 0
    players = [
        {"name": "timed", "identity": '{"search": {"clock": 10.0, "increment": 0.1}}'},
        {"name": "other", "identity": "{}"},
    ]
    request = GameRequest(0, None, None, seed=1, start=start)
    result = GameResult(
        id=0,
        winner="B",
        ending="time",
        margin=None,
        moves=np.array(moves, np.uint16),
        fingerprint=1,
        notes=notes,
        seconds=(0, 0),
        arithmetic=(None, None),
        start=start,
    )
    with write_league(Path(folder)) as store:
        store.add(tuple(store.save_players(players)), 0, game, request, result)
        store.commit()
