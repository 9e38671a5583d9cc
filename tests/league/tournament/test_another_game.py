"""The commands that play, on a game other than Go, in which White moves first and draws occur."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from goleague_tictactoe.game import TicTacToe

from goleague.league import Settings, check, games, match, run, scale
from goleague.league.store.reader import read_league
from goleague.selfplay import LeagueError
from goleague.selfplay.networks.architecture import Architecture
from goleague.selfplay.networks.resnet import ResNet
from support.leagues import make_pool, save_network
from support.toy_leagues import WHITE_WINS

GAME = TicTacToe()
NAMED = Settings(game="tictactoe", out="out", workers=1, seed=1)
UNNAMED = replace(NAMED, game=None)


def save_toy_network(path, seed):
    torch.manual_seed(seed)
    ResNet(GAME, Architecture(1, 8, inputs=next(iter(GAME.encoders())))).write(
        path, steps=100 * seed
    )
    return path


def stored_games():
    with read_league("out") as league:
        return list(league.whole_games())


def test_checkpoints_choose_the_game_and_its_default_baselines(capfd):
    for seed in range(3):
        save_toy_network(Path(f"pool/net{seed}.safetensors"), seed)
    save_network(Path("pool/go.safetensors"))
    standings = run(replace(UNNAMED, pool="pool", visits=4, games=40))
    assert "Board       tic-tac-toe" in capfd.readouterr().err
    assert set(standings.players["name"]) == {
        "net0",
        "net1",
        "net2",
        "random",
        "rollout@visits=200",
    }
    assert (standings.games, list(standings.left_out)) == (40, ["go"])
    assert all(5 <= game["move_count"] <= 9 for game in stored_games())


def test_a_league_remembers_its_game_and_refuses_another():
    players = {"baseline": ["random", "rollout@visits=20"]}
    run(replace(NAMED, **players, games=4), quiet=True)
    assert run(replace(UNNAMED, **players, games=8), quiet=True).games == 8
    assert match("random", "rollout@visits=5", replace(UNNAMED, games=2), quiet=True).games == 2
    for changes, cause in [
        ({"game": "go"}, "is a league of tictactoe"),
        ({"size": 9}, "played on tic-tac-toe, so size cannot be 9"),
        ({"komi": 7}, "has no rule komi"),
        ({"baseline": ["gnugo"]}, "it plays go, and the game here is tictactoe"),
        ({"pool": make_pool(Path("pool"), 2)}, "No checkpoint in the pool can play"),
    ]:
        with pytest.raises(LeagueError, match=cause):
            run(replace(UNNAMED, **players | changes), quiet=True)
    assert games("out")["size"].to_list() == [3] * 10


def test_a_league_of_go_refuses_the_game_and_stores_no_name_for_its_own():
    players = "random", "rollout@visits=2"
    match(*players, replace(UNNAMED, size=5, games=2), quiet=True)
    with pytest.raises(LeagueError, match="is a league of go"):
        match(*players, NAMED, quiet=True)
    with closing(sqlite3.connect("out/league.sqlite")) as connection:
        keys = {key for (key,) in connection.execute("SELECT key FROM settings")}
    assert "komi" in keys
    assert not keys & {"game", "game_version"}


def test_an_opening_begins_with_whites_move_and_results_keep_the_real_colours():
    # White threatens both a3 and b1, so even a weak search wins from here as White.
    opening = "a1 b3 a2 c2 c1 c3"
    settings = replace(NAMED, opening=[opening], games=2)
    result = match("rollout@visits=200", "rollout@visits=201", settings, quiet=True)
    assert (result.as_white, result.as_black) == ((1, 0, 0), (0, 0, 1))
    assert [(it.opening, it.as_white.wins) for it in result.openings] == [(opening, 1)]
    assert [game["winner"] for game in stored_games()] == ["W", "W"]


@pytest.mark.parametrize(
    ("opening", "cause"),
    [
        ("b2 E5", "from White's first.*a1 to c3"),
        ("b2 b2", "an illegal move"),
        (WHITE_WINS, "a move that ends the game"),
    ],
)
def test_a_bad_opening_is_refused(opening, cause):
    with pytest.raises(LeagueError, match=cause):
        match("random", "rollout", replace(NAMED, opening=[opening]), quiet=True)


def test_a_book_is_read_in_the_games_own_format():
    Path("book.ttt").write_text("\t\t\t\tb2 a1 c3\n\t\t\t\ta1 b2 c3\n")
    result = match("random", "rollout", replace(NAMED, book="book.ttt", games=4), quiet=True)
    assert [it.opening for it in result.openings] == ["a1 b2", "b2 a1"]


def test_more_visits_are_worth_elo_despite_the_draws():
    scaling = scale(["rollout"], replace(NAMED, games=200), visits=[2, 20, 200], quiet=True)
    _, slope, error = scaling.slopes.row(0)
    assert slope > 2 * error
    assert "draw" in [game["winner"] for game in stored_games()]


def test_the_check_says_that_it_has_no_test_for_the_game():
    with pytest.raises(LeagueError, match="no test of a network's conventions for tictactoe"):
        check(save_toy_network(Path("net.safetensors"), 0))


def test_a_mistake_is_refused_before_a_folder_is_made():
    for player in ("alphabeta", "rollout@patterns=bundled"):
        with pytest.raises(LeagueError, match=player):
            match("random", player, NAMED)
    assert not list(Path().iterdir())


def test_a_league_that_got_no_game_is_not_bound_to_the_one_that_was_named():
    with pytest.raises(LeagueError, match="an illegal move"):
        match("random", "rollout", replace(NAMED, opening=["b2 b2"]), quiet=True)
    match("random", "rollout@visits=2", replace(UNNAMED, size=5, games=2), quiet=True)
    assert games("out")["size"].to_list() == [5, 5]


def test_a_books_line_that_ends_the_game_is_left_out(capfd):
    Path("book.ttt").write_text(f"\t\t\t\t{WHITE_WINS}\n\t\t\t\ta1 b2\n")
    result = match("random", "rollout", replace(NAMED, book="book.ttt", book_moves=5, games=4))
    assert [it.opening for it in result.openings] == ["a1 b2"]
    assert "1 with a move that ends the game" in " ".join(capfd.readouterr().err.split())


def test_a_match_warns_only_of_the_forfeits_between_its_two_players():
    settings, players = replace(NAMED, games=2), ("random", "rollout@visits=2")
    match(*players, settings, quiet=True)
    with closing(sqlite3.connect("out/league.sqlite")) as connection, connection:
        connection.execute(
            "UPDATE games SET ending = 'forfeit', cause = 'it left.',"
            " at_fault = (SELECT id FROM players WHERE name = 'random')"
        )
    assert "random forfeited 2 of" in match(*players, settings, quiet=True).warnings[-1]
    assert match("random", "rollout@visits=3", settings, quiet=True).warnings == ()


def test_a_curve_reads_its_players_as_those_of_the_checkpoints_or_the_leagues_game():
    # In Go, this is the name of a player without visits.
    network = save_toy_network(Path("net.safetensors"), 0)
    with pytest.raises(LeagueError, match="it plays go, and the game here is tictactoe"):
        scale([network, "alphabeta"], UNNAMED, visits=[2, 4])
    match("random", "rollout@visits=2", replace(NAMED, games=2), quiet=True)
    with pytest.raises(LeagueError, match="it plays go, and the game here is tictactoe"):
        scale(["alphabeta"], UNNAMED, visits=[2, 4])


def test_a_books_depth_is_not_limited_by_the_board_of_go():
    assert replace(NAMED, book="book.ttt", book_moves=400).book_moves == 400
