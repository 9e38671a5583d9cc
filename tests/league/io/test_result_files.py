"""Files of results, and the tables that league writes."""

import csv
import json
from pathlib import Path

import polars as pl
import pytest

from goleague.league import rate
from goleague.league.io.pgn import read_pgn
from goleague.league.tables import write_table
from goleague.selfplay import LeagueError
from goleague.selfplay.core.text_files import read_text
from support import shared
from support.fakes import column

CLEAN = "black,white,result\nré,b,B\nb,ré,B\nré,b,W\nb,ré,D\nb,ré,W\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", " ; ").encode("cp1252"),
        ("Club night\n\n" + CLEAN.replace("black", "Black").replace("\n", "\n,,\n")).encode(),
        CLEAN.replace(",B", ",b+r").replace(",W", ",W+3.5").replace(",D", ",Jigo").encode(),
        CLEAN.replace(",B", ",black").replace(",W", ",White wins").replace(",D", ",0").encode(),
        CLEAN.replace("b,ré,D", "\uff42,ré.,D").encode(),
        (CLEAN[:33] + CLEAN[:19].upper() + CLEAN[33:]).encode(),
        CLEAN.upper().replace("RÉ,B,B", "ré,b,B").encode(),
        "n,Winner,White,Black\n1,ré,b,ré\n2, b ,ré,b\n3,b,b,ré\n4,draw,ré,b\n5,RÉ,ré,b".encode(),
        "".join(f'"{row}"\n' for row in CLEAN.replace(",", '","').split()).encode(),
        CLEAN.replace("é", "e\u0301").replace(",", "   ").encode(),
    ],
)
def test_results_read_the_same_however_they_were_saved(content):
    Path("clean.csv").write_text(CLEAN)
    Path("saved.csv").write_bytes(content)
    assert rate("saved.csv").players.equals(rate("clean.csv").players)


@pytest.mark.parametrize(
    ("text", "black"),
    [
        ('black,white,result\n "Lee, S", b, B', "Lee, S"),
        ('black,white,result,note\na,b,B,19" board\n', "a"),
        ('black,white,result\n"Al" Smith,b,B', "Al Smith"),
        ("black;white;result;time (min, sec)\na;b;B;1", "a"),
        ('black  white  result\n"a  z"  b  B', "a  z"),
    ],
)
def test_quotes_and_separators_are_read_as_people_type_them(text, black):
    Path("a.csv").write_text(text)
    assert column(rate("a.csv"), "score") == {black: 1, "b": 0}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("padding", [b"", b"\0" * 300])
def test_text_is_decoded_even_if_its_only_accent_comes_late(encoding, padding):
    for text in ("Åsa,José\n", "a,b\n" * 100_000 + "Åsa,José\n"):
        Path("a.txt").write_bytes(text.encode(encoding) + padding)
        assert read_text(Path("a.txt")).endswith("Åsa,José\n")


def test_an_unknown_result_is_left_out_and_never_a_draw():
    Path("a.csv").write_text(CLEAN + "ré,b,?\nré,b,Void\nb,b,B\n")
    standings = rate("a.csv")
    assert (standings.games, standings.unknown) == (5, 2)
    assert "2 of the rows, the first on line 7" in standings.warnings[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header row"),
        ("black,white,result\n", "no game"),
        (CLEAN + "a,b,1-0", "line 7.*ambiguous"),
        (CLEAN + ",b,B", "line 7 lacks a player"),
        (CLEAN + "Lee, S,b,B", "line 7 does not fit"),
        (CLEAN + '"a,b,B\na,b,B\n', "line 7.*never closed"),
        ('black,white,result,note\na,b,B,"oops\nb,a,B,\n', "line 2.*never closed"),
        (CLEAN + "White,Black,Result\na,b,B", "line 7 is a header.*another order"),
        ("black,white,result\na,b,0.5\na,b,-3.5\na,b,1", "no game"),
    ],
)
def test_a_bad_file_of_results_is_named(text, cause):
    Path("a.csv").write_text(text)
    with pytest.raises(LeagueError, match=rf"a\.csv.*{cause}"):
        rate("a.csv")


def test_a_player_called_b_is_not_taken_for_black():
    def scores(rows):
        Path("a.csv").write_text("black,white,winner\n" + rows.replace(" ", "\n"))
        return dict(rate("a.csv").players.select("name", "score").iter_rows())

    assert scores("B,A,A A,B,B A,B,B B,A,B")["B"] == 0.75
    assert scores("B,A,W A,B,B A,B,B B,A,B")["B"] == 0.25
    with pytest.raises(LeagueError, match="a colour, or the name"):
        scores("A,B,B B,A,B")
    with pytest.raises(LeagueError, match=r"line 4.*more than one"):
        scores("B,A,A B,A,W A,B,B")


def spelt(black, white, draw):
    return CLEAN.replace(",B\n", f",{black}\n").replace(",W", f",{white}").replace(",D", f",{draw}")


@pytest.mark.parametrize(
    ("text", "one_zero"),
    [
        (spelt("1-0", "0-1", "1/2-1/2"), "black"),
        (spelt("0-1", "1-0", "½-½"), "white"),
        (spelt("1", "0", "0.5"), "black"),
        (spelt("1.0", "-1.0", "0.0"), "black"),
    ],
)
def test_a_number_needs_a_flag_to_say_who_won(text, one_zero):
    Path("clean.csv").write_text(CLEAN)
    Path("a.csv").write_text(text)
    with pytest.raises(LeagueError, match=r"line 2.*chess.*--one-zero black or"):
        rate("a.csv")
    assert rate("a.csv", one_zero=one_zero).players.equals(rate("clean.csv").players)


def test_names_that_differ_in_case_are_two_players_only_if_they_meet():
    Path("a.csv").write_text("black,white,winner\nAl,AL,AL\nAL,Al,AL\nBo,AL,bo\nAl,BO,BO")
    standings = rate("a.csv")
    assert column(standings, "score") == {"Bo": 1, "AL": pytest.approx(2 / 3), "Al": 0}
    assert "'BO' is taken to be 'Bo'." in standings.warnings


def test_parquet_and_several_files_read_as_one():
    Path("clean.csv").write_text(CLEAN)
    table = pl.read_csv("clean.csv").rename({"black": "PB", "result": "Winner"})
    table[:3].cast({"white": pl.Categorical}).write_parquet("first.pq")
    table[3:].write_csv("second.tsv", separator="\t")
    assert rate(["first.pq", "second.tsv", "./first.pq"]).players.equals(rate("clean.csv").players)
    table.drop("Winner").write_parquet("short.parquet")
    Path("cut.parquet").write_bytes(Path("first.pq").read_bytes()[:-20])
    for name, cause in [("short", "no column result"), ("cut", "not a whole Parquet")]:
        with pytest.raises(LeagueError, match=f"{name}.parquet.*{cause}"):
            rate(f"{name}.parquet")


TWOGTP = """# Black: Fuego
# BlackCommand: fuego --name "a, b
# BlackLabel: Fuego:1.1
# White: GNU Go
#
#GAME RES_B RES_W RES_R ALT DUP LEN TIME_B TIME_W CPU_B CPU_W ERR ERR_MSG
0 B+R B+R ? 0 - 50 1 1 0 0 0
1 B+3.5 ? ? 1 - 50 1 1 0 0 0
2 B+1.5 W+2.5 W+2.5 0 - 50 1 1 0 0 0
3 B+1.5 W+2.5 ? 1 - 50 1 1 0 0 0
4 B+R B+R ? 0 0 50 1 1 0 0 0
5 W+R W+R ? 1 - 9 1 1 0 0 1 "died
"""


def test_twogtp_results_are_by_program_and_need_a_referee_or_agreement():
    head, _, rows = TWOGTP.partition("#GAME")
    Path("match.dat").write_text(f"{head}#GAME" + rows.replace(" ", "\t"))
    standings = rate("match.dat")
    assert column(standings, "score") == {"Fuego:1.1": 0.75, "GNU Go": 0.25}
    assert (standings.games, standings.unknown, standings.repeated) == (4, 2, 1)
    assert "line 10 (B+1.5 and W+2.5)" in standings.warnings[0]
    Path("two.dat").write_text(Path("match.dat").read_text() + head.replace("GNU Go", "Pachi"))
    with pytest.raises(LeagueError, match="several programs"):
        rate("two.dat")


def test_a_real_twogtp_match():
    path = shared("sgf", "engines", "twogtp", "157.dat")
    referee = [line.split("\t")[3] for line in path.read_text().splitlines() if line[0] != "#"]
    wins = sum(result.startswith("B+") for result in referee)
    assert column(rate(path), "score")["157"] == pytest.approx(wins / len(referee))


def test_a_name_that_looks_like_a_formula_stays_text_and_reads_back():
    names = ["=1+1", "+x", "-x", "@SUM(A1)", "'=y", "'plain"]
    games = pl.DataFrame({"black": names, "white": "a,b", "result": "draw", "margin": -2.5})
    write_table(games, Path("a.csv"))
    rows = list(csv.reader(Path("a.csv").read_text().splitlines()))[1:]
    assert [row[0] for row in rows] == [*(f"'{name}" for name in names[:-1]), "'plain"]
    assert rows[0][3] == "-2.5"
    assert set(rate("a.csv").players["name"]) == {*names, "a,b"}


def test_programs_with_one_label_are_told_apart_by_their_commands():
    early, late = (shared("reports", f"{name}.dat").read_text() for name in ("early", "late"))
    Path("early.dat").write_text(early.replace("--mode gtp", "--mode gtp --seed 1"))
    Path("late.dat").write_text(late)
    standings = rate(["early.dat", "late.dat"])
    scores = {"mybot (iter_100.pt)": 0.2, "GNU Go": 0.5, "mybot (iter_900.pt)": 0.8}
    assert column(standings, "score") == pytest.approx(scores)
    assert "'mybot' stands for 2 different commands" in standings.warnings[0]
    assert set(rate("late.dat").players["name"]) == {"mybot", "GNU Go"}

    for name, text in (("early", early), ("late", late)):
        both = text.replace("GNU Go", "mybot").replace("gnugo --mode gtp", "./mybot -w iter_1.pt")
        Path(f"{name}.dat").write_text(both)
    games = column(rate(["early.dat", "late.dat"]), "games")
    assert games == {"mybot (iter_1.pt)": 20, "mybot (iter_100.pt)": 10, "mybot (iter_900.pt)": 10}


def test_in_pgn_one_zero_is_whites_win():
    standings = rate(shared("reports", "results.pgn"))
    assert (standings.games, column(standings, "score")) == (4, {"new": 0.75, "old": 0.25})


def test_pgn_is_read_past_comments_and_unfinished_games():
    Path("games.txt").write_text(
        '[White "a"][Black "b \\"2\\""][Result "1-0"] 1. c4 Nf6 1-0\n'
        '[Event "?"]\n[Result "1/2-1/2"]\n[Black "a"]\n[White "b \\"2\\""]\n\n'
        '1. e4 {0-1 was near\n[White "c"]} e5 ; [Black "d"] 0-1\n2. 0-0 1/2-1/2\n\n'
        '[White "a"]\n[Black "b \\"2\\""]\n1. d4 1-0\n'
        '[White "a"]\n[Black "e"]\n[Result "*"]\n*\n'
        '[White "a"]\n[Black "e"]\n[Result "1-0"]\n0-1\n'
        '[White "?"]\n[Black "a"]\n[Result "1-0"]\n'
    )
    standings = rate("games.txt")
    assert column(standings, "score") == pytest.approx({"a": 2.5 / 3, 'b "2"': 0.5 / 3})
    assert (standings.unknown, "line 14 (*)" in standings.warnings[0]) == (3, True)
    Path("open.pgn").write_text('[White "a"]\n[Black "b"]\n1. e4 { oops')
    with pytest.raises(LeagueError, match=r"open\.pgn, line 3: a comment is never closed"):
        rate("open.pgn")


def test_pgn_that_is_cut_short_or_mixes_variants_is_rated_with_a_warning():
    def said(text):
        Path("games.pgn").write_text(text)
        return " ".join(rate("games.pgn").warnings)

    tags = '[White "a"]\n[Black "b"]\n[Result "1-0"]\n'
    game, atomic = f"{tags}1. e4 1-0\n", f'[Variant "Atomic"]\n{tags}1. d4 1-0\n'
    assert "may be cut short: its last game, on line 5," in said(f"{game}{tags}1. e4")
    assert "among its 3 games are 2 of Atomic" in said(game + 2 * atomic)
    for text in (2 * tags, 2 * atomic, game + atomic.replace("Atomic", "Standard")):
        assert "games.pgn" not in said(text)


@pytest.mark.parametrize(
    ("file", "advice"), [("games.pgn", "result of 1-0, 0-1 or"), ("games.csv.gz", "Unpack it")]
)
def test_a_pgn_that_gives_no_game_gets_advice_that_fits(file, advice):
    Path(file).write_text('[White "a"]\n[Black "b"]\n1. e4 *')
    with pytest.raises(LeagueError, match=advice):
        rate(file)


def test_real_pgn_gives_the_players_and_results_that_python_chess_finds():
    files = json.loads(shared("chess", "awkward", "expected.json").read_text())
    del files["about"]
    for name, facts in files.items():
        path = shared("chess", "awkward", name)
        table = read_pgn(path, read_text(path))
        known = [g for g in facts.get("readings", ()) if "?" not in (g["white"], g["black"])]
        scores = {"1-0": 0, "0-1": 1, "1/2-1/2": 0.5}
        expected = [(g["white"], g["black"], scores.get(g["result"])) for g in known]
        named = table.filter(pl.col("white") != "", pl.col("black") != "")
        assert named.select("white", "black", "score").rows()[: len(expected)] == expected, name
