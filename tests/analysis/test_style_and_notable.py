import random
from pathlib import Path

import polars as pl
import pytest
from sgfmill import sgf, sgf_grammar

from goleague.analysis.go.notable import GoNotableFinder
from goleague.league import Selection, export, games, import_games, style
from goleague.selfplay import LeagueError
from support import ROOT
from support.records import command, command_json, notes_for, random_moves, record, save

# The ko at D5 and E5 is taken at moves 9, 12 and 15.
KO = "C5 F5 D6 E6 D4 E4 A9 D5 E5 A1 B1 D5 J9 J8 E5 H9 A2 G1 G2 H2"
CAPTURE = "A2 A1 B2 B1 C2 C1 D2 D1 E2 E1 F1 J9 J7 H9 H7 G9 G7 F9 F7 E9"


def test_each_measure_of_style():
    facts = {"winner": "B", "ending": "resignation", "date": 2000}
    counted = {"winner": "W", "ending": "count", "margin": -2.5, "date": 2001}
    save("games.sgf", record(KO, 9, **facts), record("E5 E4 A1 pass B1 B3", 9, **counted))
    ko, quiet = style("games.sgf").periods.rows(named=True)
    assert [ko[name] for name in ("captures", "ko_fights", "length", "resignations")] == [
        2.5,
        1,
        20,
        1,
    ]
    assert quiet["height"] == pytest.approx((7 / 3 + 6 / 2) / 2)
    assert [quiet[name] for name in ("local", "margin", "black_score")] == [0.5, 2.5, 0]
    assert (ko["margin"], quiet["length_se"]) == (None, None)
    (both,) = style("games.sgf", Selection(periods=1)).periods.rows(named=True)
    assert (both["games"], both["length"], both["length_se"]) == (2, 13, pytest.approx(7))
    assert "50%" in command("style", "games.sgf")


@pytest.fixture
def league():
    """Games 1 to 6 are each notable in one way. The rest are ordinary, and `strong` wins them."""

    def ordinary(seed, winner="B", black="strong", white="weak", **facts):
        points = [0, 2, 4, 6, 8, 18, 20, 22, 24, 26, 36, 38, 40, 42, 44, 54, 56, 58, 60, 62]
        moves = random.Random(seed).sample(points, len(points))
        return record(moves, 9, 2000 + seed % 3, winner=winner, black=black, white=white, **facts)

    unlikely = notes_for([0.4] * 10 + [0.5] + [0.7] * 9)
    unlikely["prior"][[4, 10, 11]] = 0.0001, 0.002, 0.00001  # Only move 11 was Black's and right.
    notable = [
        ordinary(1, "W"),
        ordinary(2, notes=notes_for([0.5] * 6 + [0.1, 0.05, 0.3] + [0.9] * 11)),
        ordinary(3, ending="count", margin=0.5),
        record(KO, 9, 2000),
        record(CAPTURE, 9, 2001),
        ordinary(4, notes=unlikely),
    ]
    rest = [ordinary(n) if n % 2 else ordinary(n, "W", "weak", "strong") for n in range(5, 25)]
    import_games(save("games.sgf", *notable, *rest), "league")
    return "league"


def test_each_kind_finds_its_game_and_its_move(league):
    report = command_json("export", league, "--notable", "--top", 1, "--out", "out.sgf")
    notable = pl.DataFrame(report["notable"])
    assert set(notable["kind"]) == set(GoNotableFinder.kinds)
    found = notable.filter(~pl.col("kind").is_in(["joseki", "stage"])).select("kind", "id", "move")
    assert found.rows() == [
        ("upset", 1, 20),
        ("comeback", 2, 10),
        ("close", 3, 20),
        ("ko", 4, 15),
        ("capture", 5, 11),
        ("surprise", 6, 11),
    ]
    stages = notable.filter(kind="stage").join(games(league), "id", maintain_order="left")
    assert stages["date"].to_list() == ["2000", "2001", "2002"]

    trees = sgf_grammar.parse_sgf_collection(Path("out.sgf").read_bytes())
    assert len(trees) == report["games"] == notable["id"].n_unique()
    nodes = sgf.Sgf_game.from_coarse_game_tree(trees[1]).get_main_sequence()
    assert "comeback: at move 8 both sides give Black 10% or less" in nodes[0].get("C")
    assert nodes[10].get("TR") == {nodes[10].get_move()[1]}
    assert nodes[10].get("C").startswith("White wins 10.0%")
    assert import_games("out.sgf", league).duplicates == len(trees)


def test_filters_and_a_folder(league):
    assert export(league, "ko", kind=["ko", "capture"]) == 2
    assert sorted(path.name for path in Path("ko").iterdir()) == ["capture-5.sgf", "ko-4.sgf"]
    with pytest.raises(LeagueError, match="has SGF files already"):
        export(league, "ko")
    assert export(league, "a.sgf", Selection(player="weak")) == 24
    assert export(league, "a.sgf", opening="G5 D5") == 1
    assert export(league, "a.csv", Selection(since=2002)) == len(pl.read_csv("a.csv")) == 8
    with pytest.raises(LeagueError, match="no notable game of the kind ko"):
        export(league, "a.sgf", Selection(since=2001), kind=["ko"])
    with pytest.raises(LeagueError, match="kind must be one of"):
        export(league, "a.sgf", kind=["famous"])
    with pytest.raises(LeagueError, match="would be lost"):
        export("games.sgf", "games.sgf", notable=True)


def test_every_board_of_a_mixed_league_has_its_notable_games():
    close = {"winner": "B", "ending": "count", "margin": 0.5}
    save("games.sgf", *(record(random_moves(size, 0, 45), size, **close) for size in (9, 13, 13)))
    assert export("games.sgf", "out.sgf", kind=["close"]) == 2
    assert export("games.sgf", "out.sgf", Selection(size=13), kind=["close"]) == 1


def test_the_reference_league_has_every_kind():
    text = command("export", ROOT / "data/games/reference", "--notable", "--out", "out.sgf")
    assert {line.split()[0] for line in text.splitlines()} == {
        *GoNotableFinder.kinds,
        "Wrote",
        "Note:",
    }
