"""`ask`, `accuracy` and `review`."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sgfmill import sgf

from goleague.analysis.accuracy import PositionSample, sample_positions
from goleague.analysis.go.analysis import GoAnalysis
from goleague.analysis.review import rank_moves
from goleague.league import accuracy, ask, import_games, review
from goleague.league.queries.selection import select_reference
from goleague.selfplay import LeagueError, evaluate
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import from_vertex, symmetries, to_vertex
from goleague.selfplay.players.analyzer import RawEval
from support import B6, ROOT, katago_network, program
from support.leagues import make_pool
from support.records import command, command_json, record, save

LAST = max((ROOT / "league/series").glob("*.safetensors"))
REFERENCE = ROOT / "data/games/reference"


def test_an_opinion_is_the_mean_of_the_eight_raw_evaluations():
    line = [from_vertex(vertex, 9) for vertex in ("C4", "F6", "G3")]
    images = [[to_vertex(move, 9) for move in image[line].tolist()] for image in symmetries(9)]
    raw = [(evaluate(LAST, turned[:2]), turned[2], evaluate(LAST, turned)) for turned in images]
    (row,) = ask(LAST, "G3", moves="C4 F6").checkpoints.rows(named=True)
    expected = np.mean([(one.policy[move], one.win, 1 - after.win) for one, move, after in raw], 0)
    assert [row["probability"], row["win"], row["win_after"]] == pytest.approx(expected, abs=1e-4)
    assert ask(LAST, sgf=save("g.sgf", record(line, 9)), at=3).checkpoints.rows(named=True) == [row]


def test_a_move_includes_its_mirror_images_and_a_line_is_the_product_of_its_moves():
    pool = make_pool(Path("pool"))
    (pool / "broken.safetensors").write_bytes(b"broken")
    kinds = ("A1", "A2", "A3", "B2", "B3", "C3", "pass")
    assert sum(
        ask(pool, move).checkpoints["probability"] for move in kinds
    ).to_list() == pytest.approx([1] * 3)
    opinions = ask(pool, "C3 B2 - D4")
    products = opinions.moves.group_by("name", maintain_order=True).agg(
        pl.col("probability").product()
    )
    assert opinions.checkpoints["probability"].to_list() == pytest.approx(products["probability"])
    assert (opinions.line, opinions.checkpoints["steps"].to_list()) == (
        "B[cc];W[bd];W[db]",
        [0, 100, 200],
    )
    assert opinions.warnings[0].startswith("broken is left out")
    assert "Plays it" in command("ask", pool, "--line", "C3")


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({"line": "E5 E5"}, "move 2 is on an occupied point"),
        ({"moves": "A2 J9 B1", "line": "A1"}, "Move 4, A1, is illegal"),
        ({"size": 13}, "it plays on 9×9"),
        ({"at": 3}, "with --sgf FILE and --at N"),
    ],
)
def test_a_bad_position_is_refused(question, cause):
    with pytest.raises(LeagueError, match=cause):
        ask(LAST, **question)


def test_accuracy_is_perfect_on_a_networks_own_choices():
    moves = []
    for _ in range(8):  # Each position of the sample is seen through the next symmetry.
        image = symmetries(9)[len(moves)]
        opinion = evaluate(LAST, [to_vertex(int(image[move]), 9) for move in moves])
        best = from_vertex(max(opinion.policy, key=opinion.policy.get), 9)
        moves.append(image.tolist().index(best))
    measured = accuracy(LAST, save("own.sgf", record(moves, 9)))
    assert (measured.positions, measured.checkpoints.select("moves", "results").row(0)) == (
        8,
        (1, None),
    )


def test_accuracy_rises_with_a_leagues_elo():
    flags = ["--reference", REFERENCE, "--positions", 300, "--every", 99]
    rows = command_json("accuracy", REFERENCE, *flags)["checkpoints"]
    first, last = (row for row in rows if row["run"] == "series")
    assert last["elo"] - first["elo"] > 3000
    assert last["moves"] - first["moves"] > 0.2
    assert last["results"] > 0.6
    assert last["value_error"] < first["value_error"]


def test_a_review_finds_the_blunder_and_writes_sgf_that_others_load():
    save("game.sgf", record("E5 C4 G4 A9 C6 E3", 9, komi=7.0, black="a]", white="b"))
    report = command_json("review", "game.sgf", "--net", katago_network(B6), "--visits", 8)
    worst = report["mistakes"][0]
    assert (worst["number"], worst["move"], worst["player"], worst["surprise"]) == (4, "A9", "b", 1)
    assert (worst["loss"] > 0.2, worst["black_win"] > 0.8) == (True, True)
    assert 4 not in [row["number"] for row in report["surprises"]]
    nodes = sgf.Sgf_game.from_bytes(Path("game-review.sgf").read_bytes()).get_main_sequence()
    assert all("wins" in node.get("C") for node in nodes[1:])
    played, better = nodes[3]
    assert (played.has_property("BM"), better.get_move()[0]) == (True, "w")
    assert len(better) == 1
    script = "loadsgf game-review.sgf\ncolor E3\n"
    answers = subprocess.check_output([program("gnugo"), "--mode", "gtp"], input=script, text=True)
    assert answers.split() == ["=", "black", "=", "white"]
    assert import_games(["game.sgf", "game-review.sgf"], "league").duplicates == 1


def test_a_review_of_a_leagues_game_and_of_an_odd_one():
    text = command("review", REFERENCE, "--game", 2000, "--net", LAST, "--visits", 2)
    assert "reference-2000-review.sgf" in text
    Path("odd.sgf").write_text("(;SZ[9]HA[2]AB[cc][gg];W[ee];W[ec];B[];W[];B[cg])(;SZ[9])")
    result = review("odd.sgf", LAST, visits=4)
    assert result.moves["colour"].to_list() == list("WWBWB")
    assert result.games["komi"].to_list() == [0.5]
    assert ("has no moves" in result.warnings[0], "gives no komi" in result.warnings[1]) == (1, 1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"out": "game.sgf"}, "would be lost"),
        ({"out": "review.txt"}, r"must end in \.sgf"),
        ({"net": "absent.bin.gz"}, r"absent\.bin\.gz: it cannot be read"),
        ({"game": [2]}, "has no game 2"),
        ({"games": REFERENCE}, "Choose up to 100 with --game"),
    ],
)
def test_a_review_that_cannot_work_is_refused_at_once(change, cause):
    before = save("game.sgf", record("E5", 9)).read_bytes()
    with pytest.raises(LeagueError, match=cause):
        review(**{"games": "game.sgf", "net": LAST} | change)
    assert Path("game.sgf").read_bytes() == before


def test_a_checkpoint_that_is_not_where_its_league_left_it_is_named():
    shutil.copytree(REFERENCE, "moved/a/b/league", symlinks=True)
    opinions = ask("moved/a/b/league", every=99)
    assert opinions.checkpoints["run"].to_list() == ["supervised"] * 2
    assert re.match("series/step-0000000 is left out: .* is gone", opinions.warnings[0])


def test_a_pool_has_the_elo_of_the_league_with_its_name():
    shutil.copytree(REFERENCE, "data/games/pool", symlinks=True)
    shutil.copy(LAST, make_pool(Path("pool"), count=1, size=9) / "renamed.safetensors")
    assert ask("pool").checkpoints["elo"].to_list() == [None, pytest.approx(3419, abs=1)]


@pytest.mark.parametrize(
    ("text", "question", "side"),
    [
        (";W[ee];B[cc]", {"at": 1, "line": "D4"}, "W"),
        (";B[ee];B[cc]", {}, "W"),
        ("AB[cc]AW[gg]PL[W]", {}, "W"),
        ("AB[cc]AW[gg]", {}, "B"),
        ("HA[2]AB[cc][gg]", {}, "W"),
    ],
)
def test_a_record_says_whose_turn_it_is(text, question, side):
    Path("game.sgf").write_text(f"(;SZ[9]{text})")
    assert ask(LAST, sgf="game.sgf", **question).to_play == side


def test_an_unlikely_move_in_a_decided_game_is_no_surprise():
    figures = {"prior": [0.001, 0.002, 0.003], "win": [0.01, 0.5, 0.99], "loss": [0.0] * 3}
    _, _, surprises = rank_moves([pl.DataFrame(figures | {"move": ["A1", "A2", "A3"]})], top=5)
    assert surprises.select("move", "surprise").rows() == [("A2", 2)]


def test_accuracy_is_a_share_of_positions_with_an_error_over_games():
    sample = PositionSample(
        None, np.array([0, 0, 0, 1]), np.array([0, 0, 0, 1]), np.full(4, np.nan)
    )
    measured = sample.measure(
        RawEval(np.array([[0, 1]] * 4), np.array([[0.6, 0.4]] * 4), np.full(4, 0.5), None, None)
    )
    assert measured.select("moves", "moves_se", "results_se").row(0) == (0.75, 0.375, None)


@pytest.mark.parametrize(
    ("start", "komi"), [("HA[2]AB[cc][gg]", 0.5), ("HA[2]KM[3.5]AB[cc][gg]", 3.5), (";B[cc]", 7)]
)
def test_accuracy_takes_the_komi_that_a_review_would(monkeypatch, start, komi):
    Path("game.sgf").write_text(f"(;SZ[9]{start};W[ee];B[ec])")
    seen, replay, game = [], GoAnalysis.replay, Go(9, 7)
    monkeypatch.setattr(
        GoAnalysis, "replay", lambda self, *rest: seen.append(self.game.komi) or replay(self, *rest)
    )
    sample_positions(select_reference("game.sgf", game), game, 2)
    assert seen == [komi]
