"""CSA, KIF and SFEN books, against the reference readings and against cshogi."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest

from goleague.selfplay.core.book import read_book
from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.core.game_record import Annotation, GameRecord
from goleague.selfplay.core.notes import blank_notes
from goleague.selfplay.core.record_files import read_records
from goleague.selfplay.games.shogi.game import Shogi
from goleague.selfplay.games.shogi.records.pieces import turn_after
from goleague.selfplay.games.shogi.rules.handicaps import HANDICAPS
from goleague.selfplay.games.shogi.rules.notation import START_SFEN, format_usi, parse_usi
from goleague.selfplay.games.shogi.rules.sfen import format_sfen
from goleague.selfplay.games.shogi.rules.state import current_board, positions_along
from support import library, shared

SHOGI = Shogi()
RECORDS = SHOGI.records()
WRITERS = RECORDS.writers()
ENDINGS = {"resign": "resignation", "mate": "checkmate", "timeout": "time", "foul": "forfeit"}
CSA = "V2.2\nN+a\nN-b\nPI\n+\n+7776FU\n-3334FU\n"
KIF = "先手：a\n後手：b\n1 ７六歩(77)\n2 ３四歩(33)\n"
WITH_HANDS = "lr4knl/4g1g2/p1ns1psp1/3bp3p/PpPp1PBP1/2S1P3P/1PGP1SN2/3K1G3/LN5RL w P2p 54"
CHECKS = "P-11OU\nP+59OU25HI\n+\n"
CHECKS += "+2515HI\n-1121OU\n+1525HI\n-2111OU\n" * 3


@pytest.fixture
def cshogi():
    library("cshogi.KIF")
    return library("cshogi")


def read(data):
    (game,) = RECORDS.parse(data if isinstance(data, bytes) else data.encode())
    return game


def usi(record):
    return " ".join(map(format_usi, record.moves.tolist()))


def last_sfen(record):
    return format_sfen(current_board(positions_along(record.start or START_SFEN, record.moves)[-1]))


def facts(record):
    names = "black", "white", "start", "winner", "ending", "book_moves", "handicap", "info"
    return [usi(record), record.colours.tolist(), *(getattr(record, name) for name in names)]


def awkward():
    folder = shared("shogi", "awkward")
    expected = json.loads((folder / "expected.json").read_text())
    del expected["about"]
    return [(name, read((folder / name).read_bytes()), it) for name, it in expected.items()]


def random_record(seed, plies, start=None, **others):
    state, generator = SHOGI.state_at(start), random.Random(seed)
    while len(state.moves) < plies and not state.is_over:
        state.play(generator.choice(list(state.legal_moves())))
    colours = np.array([turn_after(ply, start) for ply in range(len(state.moves))], np.uint8)
    moves = np.array(state.moves, np.uint16)
    return GameRecord(size=9, moves=moves, colours=colours, start=start, **others)


def test_awkward_files_read_as_their_reference_says():
    for name, record, expected in awkward():
        if name == "jkf-9fu.csa":
            assert "gote has two pawns on file 2" in record
            continue
        legal = expected["plies"] - bool(expected["first_illegal_ply"])
        assert usi(record).split() == expected["moves"].split()[:legal], name
        assert record.start == expected["start"], name
        assert record.winner == {"sente": "B", "gote": "W"}.get(expected["winner"]), name
        assert expected["final"] in (None, last_sfen(record)), name
        ending = ENDINGS.get(expected["end"], expected["end"]) if record.winner else "unknown"
        assert record.ending == ending, name


@pytest.mark.parametrize("name", ["wcsc28", "gps-wcsc20-25"])
def test_tournament_games_reach_their_last_positions_and_winners(name):
    folder = shared("shogi", "games")
    found = read_records([folder / f"{name}.tar.gz"], RECORDS)
    records = {source.replace("!", "/").rpartition("/")[2]: record for source, record in found}
    expected = json.loads((folder / "figures.json").read_text())[name]
    assert len(records) == len(expected)
    assert not any(record.black.startswith(":") for record in records.values() if record.black)
    for game in expected:
        record, (mover, other) = records[game["file"]], "WB" if game["plies"] % 2 else "BW"
        assert last_sfen(record) == game["final"]
        winners = {"%KACHI": mover, "%SENNICHITE": "draw", "%CHUDAN": None, None: None}
        winners |= {"%+ILLEGAL_ACTION": "W", "%-ILLEGAL_ACTION": "B"}
        assert record.winner == winners.get(game["end"], other), game["file"]


@pytest.mark.parametrize("suffix", WRITERS)
def test_awkward_files_are_the_same_games_after_an_export(suffix):
    for name, record, _ in awkward():
        if not isinstance(record, str):
            again = read(WRITERS[suffix].write(record, ["upset: it is one."]))
            assert facts(again) == facts(record), name
            assert RECORDS.digest(again) == RECORDS.digest(record)
            for figure in ("lead", "seconds") if record.notes is not None else ():
                np.testing.assert_allclose(again.notes[figure], record.notes[figure], atol=1e-3)


@pytest.mark.parametrize("suffix", WRITERS)
def test_cshogi_and_we_read_back_every_ending(suffix, cshogi, tmp_path):
    wins = "resignation", "time", "forfeit", "declaration", "perpetual check", "checkmate"
    wins += "no legal move", "adjudication", "unknown"
    draws = "repetition", "move cap", "adjudication", "impasse", "time", "unknown"
    outcomes = [(side, ending) for side in "BW" for ending in wins]
    outcomes += [*(("draw", ending) for ending in draws), (None, "void"), (None, "unknown")]
    starts = [None, HANDICAPS["two-piece"], *[WITH_HANDS] * (suffix == ".csa")]
    for seed, (winner, ending) in enumerate(outcomes):
        for start in starts:
            names = {"black": "羽生 善治", "white": "net@visits=8,T1", "info": {"GN": "Game 1"}}
            record = random_record(seed, 80 + seed, start, winner=winner, ending=ending, **names)
            (path := tmp_path / f"game{suffix}").write_bytes(WRITERS[suffix].write(record))
            assert facts(read(path.read_bytes())) == facts(record)
            if suffix == ".csa":
                (theirs,) = cshogi.Parser.parse_file(str(path), "utf-8")
            else:
                theirs = cshogi.KIF.Parser.parse_file(str(path))
            assert " ".join(map(cshogi.move_to_usi, theirs.moves)) == usi(record)
            assert theirs.names == [record.black, record.white]
            assert theirs.sfen.split()[:2] == (start or START_SFEN).split()[:2]
            expected = {"B": cshogi.BLACK_WIN, "W": cshogi.WHITE_WIN}.get(winner, cshogi.DRAW)
            assert (theirs.win or cshogi.DRAW) == expected, (winner, ending)


@pytest.mark.parametrize("suffix", WRITERS)
def test_any_start_any_name_and_all_figures_are_kept(suffix):
    notes = blank_notes(4)
    notes["lead"][:2], notes["mate"][2:], notes["seconds"] = (0.45, 1.2), (5, -4), 61.25
    notes["depth"], notes["visits"] = 12, 900
    info = {"GN": "Game 2", "EV": "a：b &#65; 〜", "C": "* 1", "作者": "李", "GC": "Zoë crashed."}
    for start in [WITH_HANDS, "4k4/9/9/9/9/9/9/9/4K4 b 10P 1", *HANDICAPS.values()]:
        others = {"black": "Zoë 😀", "notes": notes, "info": info, "book_moves": 2}
        again = read(WRITERS[suffix].write(record := random_record(1, 4, start, **others)))
        assert facts(again) == facts(record)
        for name in ("lead", "mate", "seconds", "depth", "visits"):
            np.testing.assert_allclose(again.notes[name], notes[name], atol=1e-4)
        assert again.notes["win"][2:].tolist() == [1, 0]


def test_scores_in_files_are_sentes_and_notes_are_the_movers(cshogi):
    record = read(CSA.replace("FU\n", "FU,T3\n'** 120 +2726FU #5000\n") + "%TORYO\nT9\n")
    assert record.notes["lead"].tolist() == pytest.approx([1.2, -1.2])
    assert record.notes[["seconds", "visits"]].tolist() == [(3, 5000)] * 2
    assert cshogi.Parser.parse_str(RECORDS.write(record).decode())[0].scores == [120, 120]
    for comment in (
        "**解析 0 候補1 深さ 9/12 評価値 -80 読み筋 ▲２六歩(27)",
        "*#評価値=-80",
        "** -80",
    ):
        assert read(f"{KIF}{comment}\n").notes["lead"][1] == pytest.approx(0.8)
    assert read(f"{KIF}*詰み=先手勝ち:5手\n").notes["mate"][1] == -5
    assert read(f"{KIF}*評価値 100 と言われた\n").notes is None


def test_a_reviews_better_lines_are_variations_from_the_last_to_the_first():
    marks = {
        index: Annotation(["Mistake: bad."], True, True, [parse_usi(move)], "Better.")
        for index, move in enumerate(["2g2f", "8c8d"])
    }
    text = WRITERS[".kifu"].write(read(CSA), [], marks).decode()
    assert "   1 ７六歩(77)+\n*Mistake: bad.\n" in text
    assert text.endswith(
        "変化：2手\n   2 ８四歩(83)\n*Better.\n\n変化：1手\n   1 ２六歩(27)\n*Better.\n"
    )
    assert b"'* Better. -8384FU\n" in RECORDS.write(read(CSA), [], marks)
    assert usi(read(text)) == "7g7f 3c3d"


@pytest.mark.parametrize(
    ("text", "winner", "ending"),
    [
        (CSA + "%MAX_MOVES", "draw", "move cap"),
        (CSA + "%JISHOGI\n'Win by entering king declaration.", "draw", "impasse"),
        (CSA + "%KACHI\n'summary:illegal kachi:a lose:b win\n", "W", "forfeit"),
        (CSA + "'summary:time up:b win:a lose\n", "W", "time"),
        (CSA + "+2822HI\n%ILLEGAL_MOVE\n", "W", "forfeit"),
        (CSA + "+2822HI,T1,%+ILLEGAL_ACTION\n", "W", "forfeit"),
        ("PI,+,+7776FU,T1,-3334FU,T2,%TORYO", "W", "resignation"),
        ("+7776FU\r-3334FU\r%TIME_UP\r", "W", "time"),
        (CHECKS, "W", "perpetual check"),
        (CHECKS + "%SENNICHITE\n", "W", "perpetual check"),
        (CHECKS + "ILLEGAL_MOVE\n", "W", "perpetual check"),
        (KIF + "3 ２二飛(28)\n4 反則勝ち\n", "W", "forfeit"),
        (KIF + "3 ２二飛(28)\n4 反則負け\n", "W", "forfeit"),
        (KIF + "3 入玉勝ち\n", "B", "declaration"),
        (KIF + "3 千日手", "draw", "repetition"),
        (KIF + "まで2手で時間切れにより後手の勝ち\n", "W", "time"),
        (KIF + "3 投了\nまで2手で先手の勝ち\n", "B", "resignation"),
        (KIF + "3 反則負け\nまで2手で先手の反則で後手の勝ち\n", "W", "forfeit"),
        (KIF + "まで2手で後手の投了で先手の勝ち\n", "B", "resignation"),
        ("勝者：△\n" + KIF, "W", "unknown"),
        (KIF.replace("：", ":").replace("７六", "76") + "3 不戦勝\n", "B", "forfeit"),
    ],
)
def test_the_end_gives_the_winner(text, winner, ending):
    for encoding in ("utf-8-sig", "cp932", "utf-16"):
        record = read(text.encode(encoding))
        assert (record.winner, record.ending) == (winner, ending)
        assert len(record.moves) in (2, 12)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CSA + "+2822HI\n-8384FU\n", "in a - b, move 3, +2822HI, is illegal."),
        (CSA + "+2822HI\n%TORYO\n", "move 3, +2822HI, is illegal."),
        (CSA + "+2726KI\n-8384FU\n", "move 3, +2726KI, is illegal."),
        (CSA + "-8384FU\n+2726FU\n", "move 3, -8384FU, is illegal."),
        (CSA + "2726FU\n%TORYO\n", "'2726FU', after move 2, is no move"),
        (CSA + "%TORYO\n+2726FU\n", "moves follow its end"),
        (CSA + "+27", "cut short after move 2"),
        (CSA + "%TOR", "cut short after move 2"),
        ("V2.2\nN+a\nP1-KY-KE", "cut short before"),
        ("PI55HI\n-\n", "takes away a piece that is not there"),
        ("P1-KY-KE-GI-KI-OU\n+\n", "is not a rank of 9 squares"),
        (KIF + "3 ２六金(27)\n4 ８四歩(83)\n", "move 3, 2六金(27), is illegal."),
        (KIF + "5 ２六歩(27)\n", "has the number 5"),
        (KIF + "3 パス\n4 ８四歩(83)\n", "is no move"),
        (KIF + "3 ２六歩(2", "cut short after move 2"),
        ("先手：a\n▲７六歩 △３四歩\nまで2手で中断\n", "it is KI2"),
        ("手合割：五々将棋\n1 ４四角(25)\n", "its handicap, 五々将棋,"),
    ],
)
def test_a_bad_game_is_refused_with_its_cause(text, cause):
    assert cause in read(text)


def test_a_file_may_hold_many_games_and_a_bad_one_costs_no_other():
    good, bad = CSA + "%TORYO\n", CSA + "+2822HI\n-8384FU\n"
    for separator in ("/\n", "", "/\n/\n\n"):
        games = list(RECORDS.parse(separator.join([good, bad, CSA, good, ""]).encode()))
        assert [getattr(it, "winner", "bad") for it in games] == ["W", "bad", None, "W"]
    joined = RECORDS.parse((KIF + "3 投了\n\n変化：2手\n2 ８四歩(83)\n" + KIF).encode())
    assert [(usi(it), it.winner) for it in joined] == [("7g7f 3c3d", "W"), ("7g7f 3c3d", None)]
    assert not list(RECORDS.parse(b"Note: this is a text.\n1 line\n+ another\n"))


def test_a_line_of_kif_in_another_encoding_costs_no_game():
    cut_comment = "*あ".encode()[:-1] + b"\n"
    data = KIF.encode() + cut_comment + "3 投了\n".encode() + KIF.encode("cp932")
    games = [(it.black, usi(it), it.winner) for it in RECORDS.parse(data)]
    assert games == [("a", "7g7f 3c3d", "W"), ("a", "7g7f 3c3d", None)]


@pytest.mark.parametrize(
    ("lines", "names"),
    [("N+a,N-b", ("a", "b")), ("N+a,b", ("a,b", None)), ("N+a,N-b\nN-", ("a,N-b", None))],
)
def test_both_names_may_share_a_line(lines, names):
    record = read(CSA.replace("N+a\nN-b", lines))
    assert (record.black, record.white) == names


@pytest.mark.parametrize("start", [None, HANDICAPS["rook"], WITH_HANDS])
@pytest.mark.parametrize("comma", [",", ", "])
@pytest.mark.parametrize(
    "head", ["V2.2\nN+a,b\nN-c,PIKA\n$EVENT:x, y", "$EVENT:x, y\nN+a,b\nN-c,PIKA"]
)
def test_a_whole_game_may_be_on_one_line(start, comma, head):
    written = RECORDS.write(random_record(1, 6, start, winner="draw", ending="agreement"))
    lines = [*head.split("\n"), *written[written.index(b"\nP") + 1 :].decode().splitlines()]
    expected = read("\n".join(lines))
    assert (expected.black, expected.white, len(expected.moves)) == ("a,b", "c,PIKA", 6)
    line = comma.join(lines)
    for separator in ("\n/\n", ",/,"):
        games = RECORDS.parse(f"'A comment.\n{line}{separator}{line}".encode())
        assert list(map(facts, games)) == [facts(expected)] * 2


def test_a_name_that_looks_like_a_game_stays_a_name():
    name = "a,N-b,PI,+,+7776FU,%TORYO"
    record = read(RECORDS.write(random_record(1, 4, black=name, white=name)))
    assert (record.black, record.white, len(record.moves)) == (name, name, 4)


def test_a_colon_before_a_name_makes_no_other_player():
    assert read(CSA.replace("N+a", "N+:TeamGPS")).black == "TeamGPS"


@pytest.mark.parametrize(
    ("position", "pieces"),
    [("PI22KA11KY\n-", 2), ("PI28HI\n+", 1), ("PI\n-", 0), ("PI82HI\nP+00HI\n+", 0)],
)
def test_a_handicap_need_not_be_a_named_one(position, pieces):
    assert read(f"N+a\nN-b\n{position}\n%TORYO\n").handicap == pieces


@pytest.mark.parametrize("suffix", WRITERS)
def test_damage_never_raises_and_a_cut_export_never_has_a_wrong_result(suffix):
    record = random_record(5, 12, WITH_HANDS, black="a", winner="W", ending="adjudication")
    data, generator = WRITERS[suffix].write(replace(record, book_moves=2)), random.Random(0)
    for length in range(len(data)):
        for game in RECORDS.parse(data[:length]):
            assert isinstance(game, str) or (game.winner, usi(game)) == ("W", usi(record))
        damaged = bytearray(data)
        damaged[length] = generator.choice(b"0159+-/%,\nP \xff")
        for game in RECORDS.parse(bytes(damaged)):
            assert isinstance(game, str) or last_sfen(game)


def test_books_have_usi_positions_or_records(tmp_path):
    lines = ["# A book.", "startpos moves 7g7f 3c3d 2g2f", f"position sfen {WITH_HANDS} moves 6a6b"]
    lines += [HANDICAPS["rook"].removesuffix(" 1"), f"sfen {START_SFEN} moves 2g2f", "5g5f"]
    (tmp_path / "a.sfen").write_text("\r\n".join([*lines, "startpos moves e2e4", "?"]), "utf-8-sig")
    (tmp_path / "b.kif").write_text(KIF.replace("７六歩(77)", "１六歩(17)"), "cp932")
    book = read_book(tmp_path, SHOGI, 2)
    expected = [("7g7f 3c3d", None), ("6a6b", WITH_HANDS), ("", HANDICAPS["rook"]), ("2g2f", None)]
    expected += [("5g5f", None), ("1g1f 3c3d", None)]
    assert book.openings == [BookLine(tuple(map(parse_usi, m.split())), s) for m, s in expected]
    assert book.left_out == {"with an unreadable move": 1, "with no position": 1}


@pytest.mark.parametrize("line", ["startpos", "position startpos moves", f"sfen {START_SFEN}"])
def test_a_book_may_list_the_usual_start(line, tmp_path):
    (tmp_path / "a.sfen").write_text(line)
    assert read_book(tmp_path, SHOGI, 2).openings == [BookLine((), START_SFEN)]


def test_the_reference_book_has_all_its_lines():
    book = read_book(shared("shogi", "openings", "even-positions-2016.sfen.gz"), SHOGI, 40)
    assert len(book.openings) == 10_831
    assert {len(line.moves) for line in book.openings} == {24}
