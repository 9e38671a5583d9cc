"""Shogi networks as users meet them: in `eval`, `check`, matches and pools."""

from pathlib import Path

import pytest
import torch

from goleague import league, selfplay
from goleague.league import Settings
from goleague.league.tournament.game_choice import game_to_play
from goleague.league.tournament.requested_players import RequestedPlayers, RequiredPlayer
from goleague.selfplay import LeagueError
from support import program
from support.lc0 import write_random
from support.leagues import league as run_league
from support.leagues import save_network
from support.records import command_json
from support.shogi_networks import manuals_loader, miniosl_file, untrained

GOLD_IN_HAND = "4k4/9/4P4/9/9/9/9/9/4K4 b G 1"
LOADER = """
import torch

def load(path):
    planes, moves = map(int, path.read_text().split())
    return torch.nn.Conv2d(planes, moves, 1)

def with_encoding(path):
    return load(path), "alphazero"
"""


@pytest.fixture
def ours(tmp_path):
    untrained().write(path := tmp_path / "shogi.safetensors")
    return path


@pytest.fixture
def miniosls(tmp_path):
    miniosl_file()
    (path := tmp_path / "my_miniosl.py").write_text(manuals_loader())
    return path


def test_eval_gives_the_policy_by_usi_move_and_the_chances_of_a_win_and_a_draw(ours):
    found = command_json("eval", ours, "--sfen", GOLD_IN_HAND, "--moves", "5i5h 5a4a")
    assert list(found) == ["to_play", "policy", "win", "lead", "ownership", "draw"]
    assert found["to_play"] == "B"
    assert {"G*4b", "5c5b+", "5c5b", "5h5i"} < found["policy"].keys()
    assert sum(found["policy"].values()) == pytest.approx(1)
    assert 0 < found["draw"] < 1 - found["win"] < 1


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"sfen": "9/9 b -"}, "The position '9/9 b -' cannot be used: .*9 ranks.*Mend --sfen"),
        ({"sfen": ""}, "The position '' cannot be used"),
        ({"moves": "7g7f 7g7f"}, "Move 2: 7g7f is illegal.* Here White may play"),
        ({"moves": "e2e4"}, "Move 1: .*e2e4"),
        ({"sfen": "8k/P8/9/9/9/9/9/9/4K4 b - 1", "moves": "9b9a"}, r"Black may play 9b9a\+"),
        ({"sfen": GOLD_IN_HAND, "moves": "G*5b"}, "The game has ended by checkmate"),
        ({"fen": GOLD_IN_HAND}, "it plays shogi, and --fen is for chess.*--sfen"),
        ({"fen": "a", "sfen": "b"}, "Give either --fen, for chess, or --sfen"),
        ({"game": "chess"}, "it plays shogi, not chess"),
    ],
)
def test_eval_refuses_a_bad_position(ours, asked, cause):
    with pytest.raises(LeagueError, match=cause):
        selfplay.evaluate(ours, **asked)


def test_an_sfen_is_refused_for_the_networks_of_other_games(tmp_path):
    write_random(tmp_path / "chess.pb.gz")
    save_network(tmp_path / "go.safetensors")
    with pytest.raises(LeagueError, match="it plays chess, and --sfen is for shogi"):
        selfplay.evaluate(tmp_path / "chess.pb.gz", sfen=GOLD_IN_HAND)
    with pytest.raises(LeagueError, match="a game of go cannot begin from a written position"):
        selfplay.evaluate(tmp_path / "go.safetensors", sfen=GOLD_IN_HAND)


@pytest.mark.parametrize(
    ("game", "planes", "moves", "size", "first"),
    [("shogi", 362, 139, 9, "7g7f"), ("chess", 119, 73, 8, "e2e4")],
)
def test_the_shape_of_a_models_input_selects_its_game(game, planes, moves, size, first, tmp_path):
    (loader := tmp_path / "convolution.py").write_text(LOADER)
    (weights := tmp_path / "a.pt").write_text(f"{planes} {moves}")
    module, example = torch.nn.Conv2d(planes, moves, 1), torch.zeros(2, planes, size, size)
    torch.export.save(torch.export.export(module, (example,)), exported := tmp_path / "a.pt2")
    assert first in selfplay.evaluate(weights, loader=f"{loader}:with_encoding").policy
    for file, function in ((weights, f"{loader}:load"), (exported, None)):
        assert first in selfplay.evaluate(file, loader=function, encoding="alphazero").policy
        players = RequestedPlayers(required=[RequiredPlayer(str(file)), RequiredPlayer("random")])
        assert game_to_play(Settings(loader=function, encoding="alphazero"), players).name == game
    other = "chess" if game == "shogi" else "shogi"
    with pytest.raises(LeagueError, match=f"it plays {game}, not {other}"):
        selfplay.evaluate(exported, encoding="alphazero", game=other)


def test_an_engine_chooses_between_the_games_that_have_an_encoding():
    players = RequestedPlayers(baselines=["fairy-stockfish"])
    assert game_to_play(Settings(encoding="alphazero"), players).name == "shogi"


def test_heads_take_one_of_several_values_as_a_loader_can(miniosls):
    def evaluate(**flags):
        return selfplay.evaluate(miniosl_file(), "6i7h", **flags)

    by_loader, encoding = evaluate(loader=f"{miniosls}:load"), f"{miniosls}:encoding"
    assert 2 * by_loader.win - 1 == pytest.approx(0.00093, abs=1e-4)
    for heads in ("policy,value:0", "policy=move,value:0=value"):
        assert evaluate(encoding=encoding, heads=heads).win == pytest.approx(by_loader.win)
    third = evaluate(encoding=encoding, heads="policy,-value:2")
    assert 2 * third.win - 1 == pytest.approx(-0.04942, abs=1e-4)
    for heads, cause in {
        None: "as in --heads policy,value:0",
        "policy,value": "value:0 is the first of several",
        "policy,value:4": "its output 2 cannot be the value:4",
        "policy:0,value": "the unknown head 'policy:0'",
    }.items():
        with pytest.raises(LeagueError, match=cause):
            evaluate(encoding=encoding, heads=heads)


def test_miniosl_is_checked_and_plays_fairy_stockfish(miniosls):
    program("fairy-stockfish")
    settings = Settings(loader=f"{miniosls}:load", games=2, workers=1, max_moves=12, out="out")
    league.match(f"{miniosl_file()}@visits=1", "fairy-stockfish@nodes=10", settings, quiet=True)
    assert league.games("out")["moves"].to_list() == [24, 24]


def test_the_networks_of_other_games_are_left_out_of_a_pool():
    (pool := Path("pool")).mkdir()
    for seed in range(2):
        untrained(seed).write(pool / f"step_{seed}.safetensors")
    write_random(pool / "chess.pb.gz")
    save_network(pool / "go.safetensors")
    flags = "--baseline=none", "--visits=1", "--games=2", "--workers=1", "--max-moves=10"
    done = run_league("run", "--pool", pool, *flags)
    assert done.returncode == 0, done.stderr
    assert "go.safetensors: it plays go, not shogi" in done.stderr
    assert "chess.pb.gz: it plays chess, not shogi" in done.stderr
