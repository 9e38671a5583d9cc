"""Chess networks as users meet them: in `eval`, `check`, matches and pools."""

import json
import shutil

import chess
import pytest

from goleague import league, selfplay
from goleague.league import Settings
from goleague.league.players.pool import discover
from goleague.league.players.pool_layout import PoolFilter
from goleague.league.store.reader import read_league
from goleague.league.tournament.game_choice import game_to_play
from goleague.league.tournament.openings import readable_opening
from goleague.league.tournament.requested_players import RequestedPlayers, RequiredPlayer
from goleague.selfplay import LeagueError
from support import shared
from support.lc0 import CHESS, lc0_file, reference, write_random
from support.leagues import league as run_league
from support.leagues import save_network
from support.records import command, command_json

LOADER = """
from support.lc0 import UsersMaia

def right(path):
    return UsersMaia((8, 8, 73)), "lc0"

def by_square(path):
    model = UsersMaia((8, 8, 73))
    model.register_forward_hook(lambda _, x, y: (y[0].flatten(1), y[1]))
    return model, "lc0"
"""


def test_eval_gives_the_policy_by_move_and_the_score_and_the_draws():
    case = next(it for it in reference() if it["name"] == "FEN and one move, straight promotion")
    found = command_json("eval", lc0_file(), "--fen", case["fen"], "--moves", case["moves"])
    theirs = case["nets"]["maia-1900"]
    assert list(found) == ["to_play", "policy", "win", "lead", "ownership", "draw"]
    assert (found["to_play"], sorted(found["policy"])) == ("B", case["legal"].split())
    assert (
        max(found["policy"], key=found["policy"].get)
        == max(zip(theirs["logits"], case["legal"].split(), strict=True))[1]
    )
    assert sum(found["policy"].values()) == pytest.approx(1)
    expected = (1 + theirs["q"] - theirs["d"]) / 2, theirs["d"]
    assert (found["win"], found["draw"]) == pytest.approx(expected, abs=2e-4)
    assert "is to play and wins 49.0%, draws 5.5% and loses 45.6%" in command("eval", lc0_file())


def test_go_has_no_key_for_draws(tmp_path):
    save_network(tmp_path / "go.safetensors")
    assert "draw" not in command_json("eval", tmp_path / "go.safetensors")
    with pytest.raises(LeagueError, match="a game of go cannot begin from a written position"):
        selfplay.evaluate(tmp_path / "go.safetensors", fen=chess.STARTING_FEN)


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"fen": "8/8/8 w"}, "The position '8/8/8 w' cannot be used: .*Mend --fen"),
        ({"fen": ""}, "The position '' cannot be used"),
        ({"moves": "e2e4 e2e4"}, "Move 2: e2e4 is illegal.* Here Black may play a7a5"),
        ({"fen": "7k/P7/8/8/8/8/8/7K w - - 0 1", "moves": "a7a8"}, "White may play a7a8q"),
        ({"moves": "e4"}, "Move 1: 'e4' is not a move such as e2e4"),
        ({"moves": "f2f3 e7e5 g2g4 d8h4"}, "The game has ended by checkmate"),
        ({"game": "go"}, "maia-1900.pb.gz: it plays chess, not go"),
        ({"komi": 7}, "chess has no rule komi"),
    ],
)
def test_eval_refuses_a_bad_position(asked, cause):
    with pytest.raises(LeagueError, match=cause):
        selfplay.evaluate(lc0_file(), **asked)


def test_a_loaders_encoding_selects_chess_for_eval_and_check(tmp_path):
    (loader := tmp_path / "maia_loader.py").write_text(LOADER)
    (weights := tmp_path / "a.pt").write_text("unread")
    ours = selfplay.evaluate(weights, "e2e4", loader=f"{loader}:right", heads="policy,wdl")
    theirs = selfplay.evaluate(lc0_file(), "e2e4")
    assert ours.policy == pytest.approx(theirs.policy, abs=1e-5)
    assert (ours.win, ours.draw) == pytest.approx((theirs.win, theirs.draw), abs=1e-5)
    found = league.check(weights, Settings(loader=f"{loader}:by_square", heads="policy,wdl"))
    assert [problem.kind for problem in found.problems] == ["policy_layout"]


def test_players_at_one_visit_play_lc0s_games(tmp_path):
    """Their closest choices are nearer than the rounding of int16."""
    stored = json.loads(shared("chess", "networks", "policy-games.json").read_text())["games"]
    names = "maia-1900", "maia-1100"
    pair = [it for it in stored if {it["white"], it["black"]} == {*names} and it["opening"] < 4]
    book = shared("chess", "openings", "book-8moves-v3-first200.pgn")
    players = [f"{lc0_file(name)}@visits=1,temperature=0,final_temperature=0" for name in names]
    settings = Settings(
        games=8, book=book, book_order="sequential", workers=1, out=tmp_path / "out"
    )
    league.match(*players, settings)
    with read_league(tmp_path / "out") as played:
        games = {
            " ".join(map(CHESS.format_move, it["moves"].tolist())) for it in played.whole_games()
        }
    assert {it["moves"] for it in pair if it["closest"] >= 0.002} <= games


def test_a_pool_finds_lc0s_files_and_their_steps(tmp_path):
    for name in ("maia-1500.pb.gz", "plain.pb", "0f3a77c9", "step_20.pb.gz"):
        write_random(tmp_path / name, steps=400_000)
    write_random(tmp_path / "net-30.pb.gz")
    (tmp_path / "graph.pb").write_bytes(b"\x0a\x05other")
    found = {it.name: it.time.steps for it in discover(tmp_path, PoolFilter()).checkpoints}
    stated = dict.fromkeys(("maia-1500", "plain", "0f3a77c9"), 400_000)
    assert found == {**stated, "step_20": 20, "net-30": 30}


def test_a_network_of_another_game_or_a_cut_one_is_left_out_of_a_pool(tmp_path):
    (pool := tmp_path / "pool").mkdir()
    write_random(pool / "a.pb.gz")
    shutil.copy(lc0_file("meangirl-8"), pool)
    (pool / "cut.pb.gz").write_bytes(lc0_file().read_bytes()[:9000])
    save_network(pool / "go.safetensors")
    done = run_league(
        "run", "--pool", pool, "--baseline=none", "--visits=1", "--games=2", "--workers=1"
    )
    assert done.returncode == 0, done.stderr
    assert "go.safetensors: it plays go, not chess" in done.stderr
    assert "cut.pb.gz: it is half-written or corrupt" in done.stderr


@pytest.mark.parametrize(
    ("players", "settings", "game"),
    [
        (["random", "rollout"], {}, "go"),
        (["random", "a.pb.gz@visits=5"], {}, "chess"),
        (["random", "a.pb.gz"], {"game": "go"}, "go"),
        (["random", "stockfish@nodes=5"], {}, "chess"),
        (["go.safetensors", "stockfish"], {}, "go"),
        (["go.safetensors", "a.pb.gz", "stockfish@nodes=5"], {}, "chess"),
        (["a.pb.gz", "go.safetensors", "gnugo"], {}, "go"),
        (["random", "mine"], {"engine": {"mine": "/usr/games/stockfish"}}, "chess"),
        (["random", "model.onnx"], {"encoding": "alphazero"}, "chess"),
        (["random", "model.onnx"], {"encoding": "pgx"}, "go"),
    ],
)
def test_the_players_select_the_game(players, settings, game, tmp_path):
    write_random(tmp_path / "a.pb.gz")
    save_network(tmp_path / "go.safetensors")
    requested = RequestedPlayers(required=list(map(RequiredPlayer, players)))
    assert game_to_play(Settings(**settings), requested).name == game


def test_a_pool_with_as_many_networks_of_each_game_needs_a_choice(tmp_path):
    write_random(tmp_path / "a.pb.gz")
    save_network(tmp_path / "go.safetensors")
    pool = discover(tmp_path, PoolFilter())
    with pytest.raises(LeagueError, match=r"a\.pb\.gz plays chess") as refusal:
        game_to_play(Settings(), RequestedPlayers(pool=pool, baselines=["random"]))
    assert "go.safetensors plays go" in str(refusal.value)
    assert "--game chess" in str(refusal.value)
    with_engine = RequestedPlayers(pool=pool, baselines=["stockfish@nodes=10"])
    assert game_to_play(Settings(), with_engine).name == "chess"


def test_a_network_for_go_is_refused_for_games_of_chess(tmp_path):
    save_network(network := tmp_path / "go.safetensors")
    (games := tmp_path / "x.pgn").write_text("1. e4 e5 *")
    cause = r"go\.safetensors plays go, and the games in .*x\.pgn are chess"
    with pytest.raises(LeagueError, match=cause):
        league.review(games, network)
    with pytest.raises(LeagueError, match=cause):
        league.accuracy(network, games)


def test_a_match_from_a_book_is_told_in_the_terms_of_chess(tmp_path):
    (book := tmp_path / "book.epd").write_text("7k/8/8/8/8/8/R7/1R5K w - -\n")
    flags = "--game=chess", "--games=2", "--workers=1", "--max-moves=5"
    players = "random", "rollout@visits=2"
    done = run_league("match", *players, *flags, "--book", book, "--out", tmp_path / "epd")
    assert "1 opening, each a position" in done.stdout + done.stderr
    paragraph = league.methods(tmp_path / "epd").paragraph
    assert "from 2 games of chess." in paragraph
    assert "from a book of 1 position (SHA-256" in paragraph
    assert readable_opening("e2e4 e7e5 g1f3", CHESS) == "1. e4 e5 2. Nf3"
    fen = "7k/8/8/8/8/8/R7/1R5K w - - 0 9"
    assert readable_opening(fen, CHESS) == fen
    assert readable_opening(f"{fen} moves a2a7", CHESS) == f"{fen} 9. Ra7"
