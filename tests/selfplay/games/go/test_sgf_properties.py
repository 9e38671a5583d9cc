"""Random records are read back as they were written, and damaged ones never cause a crash."""

import io
import random
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sgfmill import sgf

from goleague.league import export, import_games
from goleague.selfplay.core.game_record import Annotation, GameRecord, digest
from goleague.selfplay.core.notes import blank_notes
from goleague.selfplay.core.record_files import read_records
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.records.writer import to_sgf
from support.records import read_one

PIECES = ["]", "[", "\\", ";B[aa]", "(;GM[1]", "(;FF[4", ")", ":", "碁", "é", "x", "'", "<b>", "%s"]


def any_record(rng):
    def text():
        return "".join(rng.choices(PIECES, k=rng.randint(1, 6)))

    size, count = rng.randint(5, 19), rng.randint(0, 20)
    points = rng.sample(range(size * size), count + 3)
    setup = np.zeros(size * size, np.uint8)
    setup[points[count:]] = 1, 1, 2
    notes = blank_notes(count)
    notes["win"], notes["visits"] = [rng.randint(0, 1000) / 1000 for _ in range(count)], 8
    winner, ending, margin = rng.choice(
        [("B", "count", 0.5), ("W", "count", -17), ("draw", "count", 0), (None, "unknown", None)]
        + [("W", ending, None) for ending in ("resignation", "time", "forfeit", "unknown")]
    )
    return GameRecord(
        size=size,
        moves=np.array([rng.choice([p, p, size * size]) for p in points[:count]], np.uint16),
        colours=np.array(rng.choices([1, 2], k=count), np.uint8),
        setup=rng.choice([None, setup]),
        notes=notes if count and rng.random() < 0.5 else None,
        black=rng.choice([None, text()]),
        white=text(),
        komi=rng.choice([None, 0.0, 7.0, -5.5, 150.0, 375.0]),
        winner=winner,
        ending=ending,
        margin=margin,
        info={name: text() for name in rng.sample(["EV", "GC", "C", "PC"], 2)},
    )


def test_what_we_write_we_and_sgfmill_read_back():
    for seed in range(300):
        written = any_record(random.Random(seed))
        annotations = {0: Annotation(["a]b"], is_marked=True, is_mistake=True, better=[0, 1])}
        data = to_sgf(written, ["a reason\nof two lines"], annotations)
        read = read_one(data)
        assert digest(read) == digest(written), seed
        assert (read.ending, read.margin) == (written.ending, written.margin)
        if written.notes is not None:
            assert np.allclose(read.notes["win"], written.notes["win"])
        theirs = sgf.Sgf_game.from_bytes(data)
        assert (theirs.get_charset(), theirs.get_player_name("w")) == ("UTF-8", written.white)
        assert len(theirs.get_main_sequence()) == len(written.moves) + 1


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        new = rng.choice([rng.randbytes(rng.randint(0, 3)), rng.choice(PIECES).encode()])
        data[at : at + rng.choice([0, len(new), 2, 30])] = new
    return bytes(data[: rng.choice([None, None, rng.randrange(len(data) + 1)])])


def test_damaged_games_are_imported_or_refused_and_those_imported_export():
    for seed in range(600):
        rng = random.Random(seed)
        Path(f"{seed}.sgf").write_bytes(damaged(to_sgf(any_record(rng)), rng))
    done = import_games(".", "league")
    assert min(done.imported, len(done.refused)) > 100
    assert export("league", "all.sgf") == done.imported
    assert import_games("all.sgf", "league").duplicates == done.imported


@pytest.mark.parametrize("kind", ["zip", "tar", "tar.gz", "tar.xz", "tar.bz2"])
def test_a_damaged_archive_is_read_as_far_as_it_goes(kind):
    whole, game = io.BytesIO(), b"(;SZ[9];B[ee];W[cc])"
    if kind == "zip":
        with zipfile.ZipFile(whole, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.sgf", game)
    else:
        with tarfile.open(fileobj=whole, mode=f"w:{kind[4:]}") as archive:
            member = tarfile.TarInfo("a.sgf")
            member.size = len(game)
            archive.addfile(member, io.BytesIO(game))
    path = Path(f"games.{kind}")
    for seed in range(150):
        path.write_bytes(damaged(whole.getvalue()[:2048], random.Random(seed)))
        sources = [entry.source for entry in read_records([path], Go.records())]
        assert sources, seed
        assert all(source.startswith(path.name) for source in sources)
