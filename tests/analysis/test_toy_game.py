"""The analyses of a game that is not Go: White moves first, nobody passes, and games end."""

from pathlib import Path

import pytest

from goleague.analysis import plot
from goleague.analysis.game_analysis import GameAnalysis, analysis_of
from goleague.league import (
    accuracy,
    ask,
    export,
    games,
    joseki,
    openings,
    rate,
    report,
    review,
    style,
)
from goleague.league.cli.play import _print_next_steps
from goleague.selfplay import LeagueError
from goleague.selfplay.core.game import load_game
from support.pages import REFERENCE
from support.records import command, command_json, record, save
from support.toy_leagues import (
    BLACK_WINS,
    WHITE_WINS,
    import_toy_games,
    make_toy_pool,
    save_toy_games,
)

MIRRORED = "c2 b2 c1 c3 b1 a1"


@pytest.fixture
def league():
    played = [("W", WHITE_WINS)] * 3 + [("B", BLACK_WINS), ("B", MIRRORED)]
    return import_toy_games("league", *played)


@pytest.fixture
def pool():
    return make_toy_pool("pool")


def test_a_move_belongs_to_the_colour_that_played_it_and_not_to_its_number(league):
    first, second = (openings(league, length=n).sequences for n in (1, 2))
    columns = "moves", "count", "share", "first_seen", "wins", "losses"
    assert first.select(columns).rows() == [("b2", 3, 0.6, 100, 3, 0), ("a2", 2, 0.4, 100, 0, 2)]
    assert second.select("moves", "first_seen").rows() == [("b2 a2", 900), ("a2 b2", 900)]
    assert openings(league, length=1).frequency["period"].unique().to_list() == [100]
    assert "White scores 100%: 3 won" in command("openings", league, "--length", 1)


def test_lines_are_folded_named_and_grouped_by_position():
    lines = ["a1 c3 b2", "c1 a3 b2", "b2 c3 a1", "c3 a1 b2"]
    league = import_toy_games("league", *(("draw", line) for line in lines))
    found = openings(league, length=3, transpositions=True)
    assert found.sequences.select("count", "name").rows() == [
        (2, "Opposite corners"),
        (1, None),
        (1, "Centre"),
    ]
    assert found.positions.select("count", "move_orders").rows() == [(3, 2), (1, 1)]
    assert openings(league, known=True).sequences["count"].to_list() == [1, 2]
    assert len(plot(found).layout.images) == 3
    with pytest.raises(LeagueError, match="'z9' is not a square"):
        openings(league, line="b2 z9")


@pytest.mark.parametrize(("analyse", "lacks"), [(joseki, "joseki"), (style, "measures of style")])
def test_what_the_game_lacks_is_refused(league, analyse, lacks):
    with pytest.raises(LeagueError, match=f"The game tictactoe has no {lacks}"):
        analyse(league)


def test_a_reference_of_another_game_is_refused(league, pool):
    for refused in (openings, report):
        with pytest.raises(LeagueError, match=r"is a league of go\. Give games of tictactoe"):
            refused(league, reference=REFERENCE)
    with pytest.raises(LeagueError, match="is a league of go"):
        accuracy(pool, REFERENCE)


def test_an_export_is_in_the_games_own_format(league):
    assert games(league)["winner"].to_list() == list("WWWBB")
    assert export(league, "out.ttt") == 5
    assert Path("out.ttt").read_text() == Path("games.ttt").read_text()
    assert export(league, "folder", opening="c2") == 2
    assert sorted(path.name for path in Path("folder").iterdir()) == ["game-4.ttt", "game-5.ttt"]
    notable = command_json("export", league, "--notable", "--out", "notable.ttt")["notable"]
    assert {row["kind"] for row in notable} == {"stage"}
    with pytest.raises(LeagueError, match=r"must end in \.ttt"):
        export(league, "out.sgf")
    with pytest.raises(LeagueError, match="kind must be one of upset, comeback, stage, surprise"):
        export(league, "out.ttt", kind="ko")


def test_the_report_leaves_out_joseki_and_style(league):
    page = report(league).read_text()
    assert [f"<h2>{title}</h2>" in page for title in ("Openings", "Joseki", "Style")] == [1, 0, 0]


def test_checkpoints_are_asked_about_moves_and_their_mirror_images(pool):
    moves = ["a1", "a2", "a3", "b1", "b2", "b3"]
    total = sum(ask(pool, move).checkpoints["probability"] for move in moves)
    assert total.to_list() == pytest.approx([1] * 3)
    won = ask(pool, "c3", moves=WHITE_WINS.removesuffix(" c3"))
    assert (won.to_play, won.checkpoints["win_after"].to_list()) == ("W", [1] * 3)
    recorded = ask(pool, sgf=save_toy_games("game.ttt", ("W", WHITE_WINS)), at=5)
    assert recorded.checkpoints.equals(won.checkpoints)
    assert len(plot(won).layout.images) == 1


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({"moves": WHITE_WINS}, "The game is over"),
        ({"moves": WHITE_WINS, "line": "a3"}, "Move 6, a3, is illegal"),
        ({"line": "b2 b2"}, "Move 2, b2, is illegal"),
        ({"komi": 7}, "has no rule komi"),
    ],
)
def test_a_bad_position_is_refused(pool, question, cause):
    with pytest.raises(LeagueError, match=cause):
        ask(pool, **question)


def test_accuracy_is_the_probability_that_each_checkpoint_gives_the_move(pool):
    measured = accuracy(pool, save_toy_games("game.ttt", ("W", "b2")))
    probabilities = (-measured.checkpoints["log_loss"]).exp().to_list()
    assert probabilities == pytest.approx(ask(pool, "b2").checkpoints["probability"].to_list())


def test_a_review_ends_with_the_result_of_the_game(league, pool):
    arguments = "review", league, "--game", 4, "--net", pool / "net0.safetensors", "--visits", 64
    reviewed = command_json(*arguments)
    assert [move["colour"] for move in reviewed["moves"]] == list("WBWBWB")
    assert (reviewed["moves"][-1]["win"], reviewed["moves"][-1]["black_win"]) == (1, 1)
    assert (reviewed["games"][0]["komi"], reviewed["warnings"]) == (None, [])
    assert Path("league-4-review.ttt").read_text().endswith(f"{BLACK_WINS}\n")
    assert review("games.ttt", pool / "net0.safetensors", visits=2).games.height == 5


def test_a_game_with_no_analysis_module_gets_the_defaults(monkeypatch):
    Path("goleague_plain").mkdir()
    Path("goleague_plain/__init__.py").touch()
    Path("goleague_plain/game.py").write_text(
        "from goleague_tictactoe.game import TicTacToe\nclass Plain(TicTacToe): name = 'plain'\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    analysis = analysis_of(load_game("plain")())
    assert type(analysis) is GameAnalysis
    assert ">b2 a1</text>" in analysis.line_diagram("b2 a1").svg
    league = import_toy_games("league", ("B", BLACK_WINS), ("B", MIRRORED), game="plain")
    assert openings(league, length=1).sequences["moves"].to_list() == ["a2", "c2"]
    assert "<h2>Openings</h2>" in report(league).read_text()


def test_only_commands_that_the_game_takes_are_suggested(capsys):
    toy = save_toy_games("games.ttt", ("W", WHITE_WINS))
    printed = command("import", toy, "--game", "tictactoe", "--out", "toy")
    assert printed.endswith("Next: league rate or openings toy\n")
    printed = command("import", save("games.sgf", record("E5", 9)), "--out", "go")
    assert printed.endswith("Next: league rate, openings, joseki or style go\n")
    _print_next_steps(rate("toy"), "")
    assert capsys.readouterr().out.endswith("toy --out games.ttt\n")
