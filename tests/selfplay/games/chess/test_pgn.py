"""Reading and writing PGN and books, against python-chess, pgn-extract and real files."""

import io
import json
import math
import random
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path

import chess.pgn
import numpy as np
import pytest

from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.game_record import Annotation, GameRecord
from goleague.selfplay.core.notes import blank_notes
from goleague.selfplay.core.record_files import read_records
from goleague.selfplay.games.chess.game import Chess
from goleague.selfplay.games.chess.records.san import movetext, parse_line
from support import program, shared

PGN = Chess.records()
GAME = '[Event "É"]\n[White "Réti"]\n[Black "b"]\n[Result "1-0"]\n\n1. e4 e5 2. Nf3 Nc6 1-0\n\n'
MOVES = "1. e4 e5 2. Nf3 Nc6"


def parse(text):
    return list(PGN.parse(text if isinstance(text, bytes) else text.encode()))


def one(text):
    (record,) = parse(text)
    assert isinstance(record, GameRecord), record
    return record


def facts(record):
    return record.white, record.winner, record.info.get("EV"), movetext(record.moves, record.start)


def awkward_records():
    files = sorted(shared("chess", "awkward").glob("*.pgn"))
    found = [record for file in files for record in parse(file.read_bytes())]
    return [record for record in found if isinstance(record, GameRecord)]


def assert_others_read(data, records):
    Path("out.pgn").write_bytes(data)
    command = [program("pgn-extract"), "--quiet", "-s", "-Wuci", "out.pgn"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (done.stderr, done.stdout.count("\n[Result ")) == ("", len(records))
    stream = io.StringIO(data.decode())
    for record in records:
        game = chess.pgn.read_game(stream)
        assert not game.errors
        theirs = game.board().variation_san(game.mainline_moves())
        assert theirs.replace("...", "... ").split() == movetext(record.moves, record.start).split()


def test_awkward_files_read_as_expected():
    expected = json.loads(shared("chess", "awkward", "expected.json").read_text())
    refused = {}
    for file in shared("chess", "awkward").glob("*.pgn"):
        records = parse(file.read_bytes())
        assert len(records) == expected[file.name]["games"]
        if isinstance(records[0], str):
            refused[file.stem.split("-")[2]] = records[0]
            continue
        for record, reading in zip(records, expected[file.name]["readings"], strict=True):
            names = record.white or "?", record.black or "?", PGN.result_text(record) or "*"
            assert names == (reading["white"], reading["black"], reading["result"])
            assert record.start == reading["start"]
            assert tuple(record.moves) == parse_line(reading["moves"], record.start)
            assert (record.ending == "checkmate") == reading["ends_in_mate"]
    assert refused.keys() == {"anastasian", "saturs"}
    assert "41... Z0 is a null move" in refused["anastasian"]
    assert "Crazyhouse" in refused["saturs"]


def test_collections_have_their_figures():
    figures = json.loads(shared("chess", "games", "figures.json").read_text())
    for file in shared("chess", "games").glob("*.pgn*"):
        records = [entry.record for entry in read_records([file], PGN)]
        assert sum(len(record.moves) for record in records) == figures[file.name]["plies"]
        assert Counter(map(PGN.result_text, records)) == figures[file.name]["results"]


@pytest.mark.parametrize(
    "data",
    [
        *(
            (GAME * 2).encode(encoding)
            for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "latin-1")
        ),
        GAME.encode("latin-1") + GAME.encode("utf-8-sig") + b"\x1a\0\0",
        *((GAME * 2).replace("\n", end) for end in ("\r\n", "\r", " ", "\n\n\n", " \t\n")),
        (GAME * 2).replace("\n\n", "\n"),
        (GAME * 2).replace(" 1-0\n", "\n"),
        (GAME * 2).replace('[Result "1-0"]\n', ""),
        (GAME * 2).replace("1-0", "1–0"),
        (GAME * 2).replace(" ", "\xa0").replace('\xa0"', ' "'),
        (GAME * 2).replace('"Réti"', "“Réti”"),
        (GAME * 2).replace("[White ", "[ white  "),
        f"From: a friend\n\n% 1. d4 *\n{GAME}{{Next}}\nRound two, at e4.\n; {{\n{GAME}---\nThe end",
        *(
            (GAME * 2).replace(MOVES, moves)
            for moves in (
                "1.e4!? $1 1...e5 ± 2.Ngf3 N 2…Nb8c6 +-",
                "e2-e4 e7e5 ♘f3 ♞c6",
                '1. e4 {a ) ;\n[Event "quoted"]} (1. d4 (1. c4 {)} --) ; )\n) e5 ; 0-1\nNf3 Nc6',
                "1 e4 [%clk 0:01:00] e5\n%d4\n2 Nf3 Nc6",
            )
        ),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(data):
    assert list(map(facts, parse(data))) == [("Réti", "W", "É", MOVES)] * 2


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Nf3", "Nf4", "in Réti - b, 2. Nf4 is illegal. Correct"),
        ("Nf3", "Sf3", "2. Sf3 is not a move"),
        *(("e5", null, "1... " + null + " is a null move") for null in ("--", "Z0", "0000")),
        ("Nf3", "P@f3", "Crazyhouse"),
        ("Nf3", "{oops Nf3", "a comment before move 2 is never closed"),
        ("e5", "{oops e5", "a comment before Black's move 1 is never closed"),
        ("Nf3", "(Nf3", "a variation before move 2 is never closed"),
        (" 1-0\n", " 0-1\n", "the Result tag is 1-0, but the moves end in 0-1"),
        (MOVES, "1. f3 e5 2. g4 Qh4", "the result is 1-0, but White is mated"),
        ("[Black", '[Variant "Atomic"]\n[Black', "the variant is Atomic"),
        ("[Black", '[FEN "8/8/8/8/8/8/8/8 w - - 0 1"]\n[Black', "has 0 kings"),
        ('"]\n\n1. e4 e5 2. Nf3 Nc6 1-0', '"]\n[PlyCount "4"]\n1. e4', "cut short after move 1"),
    ],
)
def test_a_bad_game_is_named_and_costs_no_other(old, new, cause):
    first, bad, last = parse(GAME + GAME.replace(old, new) + GAME.replace("Nf3", "Nf3 {a}"))
    assert cause in bad
    assert facts(first) == facts(last) == facts(one(GAME))


def test_a_file_that_is_cut_anywhere_keeps_its_whole_games():
    second = GAME.replace("e5", "e5 {+0.10/3 1s} (1... c5)").rstrip().encode()
    for length in range(1, len(second)):
        first, cut = parse(GAME.encode() + second[:length])
        assert facts(first) == facts(one(GAME))
        assert "cut short" in cut, second[:length]


def test_damaged_files_never_crash_the_reader():
    rng, data = random.Random(0), shared("chess", "awkward", "notnil-0005.pgn").read_bytes()
    for _ in range(300):
        damaged = bytearray(data)
        for _ in range(rng.randrange(1, 6)):
            damaged[rng.randrange(len(data))] = rng.choice(b'{}()[]";%$\n\0\xe2\xff09-/#')
        *others, last = parse(bytes(damaged) + b"\n" + GAME.encode())
        assert facts(last) == facts(one(GAME))
        for record in others:
            assert isinstance(record, str) or one(PGN.write(record)).start == record.start


@pytest.mark.parametrize("variant", ["Chess960", "chess 960", "fischerandom", "Fischer Random"])
def test_chess960_has_several_names(variant):
    fen = "rk5r/pppppppp/8/8/8/8/PPPPPPPP/RK5R b {} - 0 1"
    record = one(f'[Variant "{variant}"]\n[FEN "{fen.format("HAha")}"]\n1... O-O 2. 0-0-0 *')
    assert (record.start, record.colours.tolist()) == (fen.format("KQkq"), [BLACK, WHITE])
    assert list(map(Chess().format_move, record.moves.tolist())) == ["b8h8", "b1a1"]
    assert_others_read(PGN.write(record), [record])


def test_rights_that_the_board_rules_out_are_dropped():
    record = one('[FEN "4k2r/8/8/8/8/8/8/4K3 w KQkq e6 0 0"]\n*')
    assert record.start == "4k2r/8/8/8/8/8/8/4K3 w k - 0 1"


@pytest.mark.parametrize(
    ("comment", "figures"),
    [
        ("+0.13/12 0.29s, n=900", {"lead": 0.13, "depth": 12, "seconds": 0.29, "visits": 900}),
        ("-M4/9\n48s, White wins", {"mate": -4, "win": 0, "depth": 9, "seconds": 48}),
        ("(Nf3 Nc6) -1.5/7 3", {"lead": -1.5, "depth": 7, "seconds": 3}),
        ("0.002s", {"seconds": 0.002}),
        (" [%eval 0.24] [%clk 0:05:00] ", {"lead": -0.24}),
        ("[%eval #-3]", {"mate": 7, "win": 1}),
        ("[%eval #2]", {"mate": -4, "win": 0}),
        ("[%eval -24,18] [%emt 0:01:05]", {"lead": 0.24, "depth": 18, "seconds": 65}),
        (
            "d=3, sd=9, mt=250, n=80, wv=0.5,",
            {"lead": -0.5, "depth": 3, "seconds": 0.25, "visits": 80},
        ),
        ("1/2 was offered in the 1980s, see Book 3", {}),
    ],
)
def test_an_evaluation_is_for_the_mover(comment, figures):
    record = one(f"1. e4 {{book}} e5 {{{comment}}} *")
    assert record.book_moves == 1
    note = (blank_notes(2) if record.notes is None else record.notes)[1]
    known = {
        name: note[name] for name in note.dtype.names if note[name] and note[name] == note[name]
    }
    if "lead" in figures:
        assert known.pop("win") == pytest.approx(1 / (1 + 10 ** (-figures["lead"] / 4)))
    assert known == pytest.approx({name: value for name, value in figures.items() if value})
    if figures:
        assert one(PGN.write(record)).notes.tobytes() == record.notes.tobytes()


@pytest.mark.parametrize(
    ("text", "winner", "ending"),
    [
        ("1. f3 e5 2. g4 Qh4#", "B", "checkmate"),
        ("Nf3 Nf6 Ng1 Ng8 " * 2 + "½-½", "draw", "repetition"),
        ("Nf3 Nf6 Ng1 Ng8 " * 200 + "e4 1-0", "W", "unknown"),
        ('[Termination "Time forfeit"] e4 0-1', "B", "time"),
        ('[Termination "Normal"] e4 1-0', "W", "resignation"),
        ('[Termination "abandoned"] e4 1-0', "W", "forfeit"),
        ("e4 {Draw by adjudication} 1/2-1/2", "draw", "adjudication"),
        ('[Result "0-0"] e4 0-0', None, "unknown"),
    ],
)
def test_endings(text, winner, ending):
    record = one(text)
    assert (record.winner, record.ending) == (winner, ending)


@pytest.mark.parametrize(
    ("winner", "ending"),
    [
        *(("B", ending) for ending in ("resignation", "time", "forfeit", "adjudication")),
        *(("draw", ending) for ending in ("time", "adjudication", "move cap", "agreement")),
    ],
)
def test_an_ending_comes_back(winner, ending):
    record = one(PGN.write(replace(one(GAME), winner=winner, ending=ending)))
    assert (record.winner, record.ending) == (winner, ending)


def test_what_is_written_is_read_back_by_us_and_by_others():
    records = awkward_records()
    data = b"".join(map(PGN.write, records))
    assert_others_read(data, records)
    for before, after in zip(records, parse(data), strict=True):
        assert PGN.digest(before) == PGN.digest(after)
        assert (before.ending, before.book_moves) == (after.ending, after.book_moves)
        assert PGN.write(before) == PGN.write(after)


def test_names_and_comments_stay_text():
    name = 'a"] [Result "0-1"] \\ {é}'
    text = '} 0-1\n[Event "x"] ' + "%word " * 9 + "long " * 40 + "x" * 200
    record = replace(one(GAME), white=name, info={"EV": "x\ny", "C": text, "GC": text})
    better = Annotation([text], True, True, parse_line("e4 c5 Nf3")[1:], text)
    data = PGN.write(record, [text], {1: better})
    assert_others_read(data, [record])
    assert facts(one(data)) == (name, "W", "x y", MOVES)
    first = chess.pgn.read_game(io.StringIO(data.decode())).next()
    assert [node.san() for node in first.variations] == ["e5", "c5"]
    assert chess.pgn.NAG_MISTAKE in first.next().nags


def test_tags_that_clash_with_our_keys_are_kept():
    record = one('[PB "x"] [edits "y"] [Eco "A00"] [Site "C:\\games\\"]\n[Annotator "a "b" c"]\n*')
    tags = chess.pgn.read_headers(io.StringIO(PGN.write(record).decode()))
    assert (tags["PB"], tags["Black"], tags["Edits"], tags["ECO"]) == ("x", "?", "y", "A00")
    assert (record.info["Site"], record.info["Annotator"]) == ("C:\\games\\", 'a "b" c')


def test_a_networks_score_is_written_in_pawns():
    notes = blank_notes(4)
    notes[["win", "visits", "depth", "seconds"]][1:] = 10 / 11, 400, 7, 0.25
    notes["win"][2], notes["mate"][3] = math.nextafter(0.5, 0), -2
    data = PGN.write(replace(one(GAME), notes=notes, book_moves=1, ending="resignation"))
    assert " ".join(data.decode().split("\n\n")[1].split()) == (
        "1. e4 {book} e5 {+4.00/7 0.250s, n=400} 2. Nf3 {0.00/7 0.250s, n=400} "
        "Nc6 {-M2/7 0.250s, n=400, Black resigns} 1-0"
    )


def test_books():
    def lines(data):
        return list(PGN.openings(data, 8, 3))

    folder = shared("chess", "openings")
    epd = (folder / "book-2moves-v1-first200.epd").read_text()
    assert lines(epd.encode("utf-16")) == [BookLine((), fen) for fen in epd.splitlines()]
    games = lines((folder / "book-8moves-v3-first200.pgn").read_bytes())
    assert (len(games), games[0]) == (200, BookLine(parse_line("Nf3 d5 g3")))
    board = "4k3/8/8/8/8/8/4P3/4K3 b - -"
    text = f'# Endings\r\n{board} bm Kd7; hmvc 3; fmvn 9; id "1";\r\n\r\n{board};\r\nnonsense'
    starts = [BookLine((), f"{board} {counters}") for counters in ("3 9", "0 1")]
    assert lines(text.encode()) == [*starts, "with no position"]
    assert lines(b"1. e5 *\n1. e4 *") == ["with an illegal move", BookLine(parse_line("e4"))]
    assert np.array_equal(one(f'[FEN "{board}"] Kd7 *').colours, [BLACK])
