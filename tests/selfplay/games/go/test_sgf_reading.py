"""Records as servers and editors really write them."""

import json

import numpy as np
import pytest

from goleague.league import games, import_games
from goleague.selfplay.core.game_record import read_date
from goleague.selfplay.core.record_files import FoundRecord, parse_records
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.records.fields import read_komi, read_result
from goleague.selfplay.games.go.rules.replay import positions_of
from goleague.selfplay.games.go.rules.state import unpad
from support import shared
from support.records import read_one


def stones(board):
    return [0, 0] if board is None else [int((board == colour).sum()) for colour in (1, 2)]


def assert_reads_as(record, expected, name):
    wanted = {"size", "komi", "handicap", "black", "white", "winner", "moves", "passes"}
    wanted -= {"black", "white"} if expected.get("names_damaged") else set()
    wanted -= set() if expected.get("komi_certain", True) else {"komi"}
    facts = vars(record) | {"moves": len(record.moves), "setup_stones": stones(record.setup)}
    facts["passes"] = int((record.moves == record.size**2).sum())
    if not expected.get("handicap_stones_implied"):
        last = positions_of(Go(record.size, 0), record.moves, record.colours, record.setup)[-1]
        facts["final_stones"] = stones(unpad(last["board"]["stones"], record.size))
        wanted |= {"setup_stones", "final_stones"} & expected.keys()
    assert {key: facts[key] for key in wanted} == {key: expected[key] for key in wanted}, name


def test_every_wild_file_reads_as_expected():
    folder = shared("sgf", "wild")
    files = json.loads((folder / "expected.json").read_text())["files"]
    refused = dict(import_games(folder, "league").refused.iter_rows())
    for name, expected in files.items():
        if expected["verdict"] == "refuse":
            cause = expected["cause"].replace("the tree", "its game tree").removeprefix("file ")
            assert cause.replace(" missing", " is missing") in refused.pop(str(folder / name))
            continue
        found = list(parse_records(name, (folder / name).read_bytes(), Go.records()))
        for entry, each in zip(found, [expected, *expected.get("later_games", [])], strict=True):
            assert_reads_as(entry.record, each, name)
    assert not refused
    assert len(games("league")) == 68


REPORTS = [  # From public bug reports of other programs.
    (
        "(;SZ[19]PB[黑方]PW[白方]RE[黑中盘胜];B[pd])".encode("gbk"),
        {"black": "黑方", "white": "白方", "winner": "B", "ending": "resignation"},
    ),
    ("(;SZ[9]PB[señal]PW[naïve];B[ee])", {"black": "señal", "white": "naïve"}),
    ("(;SZ[19]AP[foxwq]RU[Chinese]KM[375]HA[0];B[pd])", {"komi": 7.5}),
    (
        "(TE[cup]RD[2018-04-24]KO[7.5]PB[A]PW[B];B[pd];W[dp])",
        {"komi": 7.5, "info": {"DT": "2018-04-24", "EV": "cup"}, "moves": 2},
    ),
    ("(;CA[UTF-8]SZ[19]KM[]RE[白胜3.5目];B[pd])", {"komi": None, "winner": "W", "margin": -3.5}),
    ("Date: 1 May (JST)\n(;SiZe[9];Black[ee];White[cc];)", {"size": 9, "moves": 2}),
    ("(;SZ[19]CoPyright[club]PB[A]PW[B];B[pd])", {"info": {"CP": "club"}, "moves": 1}),
    ("(;SZ[18];B[dd];W[tt];B[])", {"moves": 3, "komi": None, "winner": None}),
]


@pytest.mark.parametrize(("data", "expected"), REPORTS)
def test_what_broke_other_programs_reads_right(data, expected):
    record = read_one(data)
    facts = vars(record) | {"moves": len(record.moves)}
    assert {key: facts[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(;SZ[18];B[dd];W[ss])", "move 2 is not a point of the board"),
        ("(;GM[3];B[dd])", "not a game of Go"),
        ("(;SZ[9:13];B[dd])", "not a square"),
        ("(;SZ[25];B[dd])", "size 5 to 19"),
        ("(;SZ[9]B[dd];AE[zz];W[cc])", "AE[zz] is not a point"),
        ("(;SZ[9]AB[zz];W[cc])", "AB[zz] is not a point"),
        ("(;B[dd];W[cc", "cut short"),
        ("a shopping list", "no SGF game"),
        pytest.param("(;B[dd]" + "(;" * 100_001, "nested over the limit", id="deep"),
        pytest.param("(" + ";B[tt]" * 10_001 + ")", "limit of 10,000 moves", id="long"),
    ],
)
def test_a_bad_game_is_refused_by_name_and_cause(text, cause):
    refusal = read_one(text)
    assert (refusal.source, cause in refusal.cause) == ("game.sgf", True)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        *((e, ("古力", "李世石")) for e in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "gbk")),
        ("big5", ("許功蓋", "周俊勳")),
        ("shift_jis", ("本因坊秀策", "井上幻庵因碩です")),
        ("euc-kr", ("이세돌", "박정환")),
        ("cp1252", ("Jürgen Müller", "François")),
    ],
)
@pytest.mark.parametrize("is_declared", [False, True])
def test_names_survive_their_encoding(encoding, names, is_declared):
    declared = f"CA[{encoding}]" * is_declared
    record = read_one(f"(;{declared}PB[{names[0]}]\r\nPW[{names[1]}];B[dd])".encode(encoding))
    assert (record.black, record.white) == names


def test_a_server_may_nest_every_move_and_comment_thousands_deep():
    text = "(;SZ[19]" + "(;B[tt]C[(hi\\])](;C[chat](;W[]" * 3000 + ")" * 9001
    assert len(read_one(text).moves) == 6000


def test_a_bad_game_in_a_collection_does_not_take_the_others_with_it():
    data = b"(;GM[1];B[aa])(;GM[1];B[aa];W[b\n(;GM[1]PB[third];B[cc](;W[dd])(;W[ee];B[ff]))"
    first, second, third = parse_records("c.sgf", data, Go.records())
    assert (type(first), second.source, third.source) == (FoundRecord, "c.sgf#2", "c.sgf#3")
    assert (third.record.black, third.record.moves.tolist()) == ("third", [40, 60])


def test_katagos_comments_become_the_movers_evaluations():
    text = "(;B[dd]C[0.30 0.70 0.00 -2.5 v=600];W[cc]C[0.40 0.60 0.00 -1.0 v=100])"
    notes = read_one(text).notes
    assert np.allclose([notes["win"], notes["lead"]], [[0.7, 0.4], [2.5, -1]])


@pytest.mark.parametrize(
    ("text", "points"),
    [
        ("6,5", 6.5),
        ("650", 6.5),
        ("3.75", 7.5),
        ("-100", -100),
        ("0", 0),
        ("6目半", 6.5),
        ("?", None),
    ],
)
def test_komi(text, points):
    assert read_komi(text).points == points


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("W+Resign", ("W", "resignation", None)),
        ("B+T", ("B", "time", None)),
        ("b+0,5", ("B", "count", 0.5)),
        ("W+", ("W", "unknown", None)),
        ("Jigo", ("draw", "count", 0)),
        ("백 반집승", ("W", "count", -0.5)),
        ("Black resigns", ("W", "resignation", None)),
        ("Void", (None, "void", None)),
        ("Both lost", (None, "unknown", None)),
        ("", (None, "unknown", None)),
    ],
)
def test_results(text, outcome):
    assert read_result(text) == outcome


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("1938-06-26,12-04", "1938-06-26"),
        ("2016年3月10日", "2016-03-10"),
        ("2023-05-24 05:52:35", "2023-05-24 05:52:35"),
        ("about 1850", "1850"),
        ("2001-02-30", "2001-02"),
        ("unknown", None),
    ],
)
def test_dates(text, date):
    assert read_date(text) == date
