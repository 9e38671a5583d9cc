"""`league match --handicap`, with real worker processes."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sgfmill import sgf, sgf_grammar, sgf_moves
from typer.testing import CliRunner

from goleague import league
from goleague.league import Selection, Settings, games, match, rate
from goleague.league.cli import app
from goleague.league.scheduling.match import MatchScore
from goleague.league.store.repeats import CountedGame
from goleague.league.training.dataset import read_dataset
from goleague.ratings.head_to_head import Gate, Sprt
from goleague.selfplay import LeagueError
from support import program
from support.leagues import mock_command, save_network
from support.records import command_json

SMALL = Settings(size=7, workers=1, seed=1, out="out")
PLAYERS = "random", "rollout@visits=8"


def exported(folder="out"):
    league.export(folder, "games.sgf")
    trees = sgf_grammar.parse_sgf_collection(Path("games.sgf").read_bytes())
    return list(map(sgf.Sgf_game.from_coarse_game_tree, trees))


def test_every_kind_of_player_plays_and_sgfmill_replays_the_records():
    program("gnugo")
    network = str(save_network(Path("net.safetensors"), size=7))
    for sides in [(network, "gnugo@level=0"), ("gnugo@level=0", "alphabeta@depth=1"), PLAYERS]:
        result = match(*sides, replace(SMALL, games=2, visits=2), handicap=3, quiet=True)
        assert (result.handicap, sum(result.as_black), sum(result.as_white)) == (3, 2, 0)
        assert (result.pairs, result.warnings, result.settings.rules["komi"]) == ((), (), 0.5)
    assert league.list_players("out")["cpu_seconds_per_move"].null_count() == 0
    with pytest.raises(LeagueError, match=r"no rating to draw.*only handicap games"):
        league.plot("out")
    records = exported()
    assert [it.get_player_name("b") for it in records[::2]] == ["net", "gnugo@level=0", "random"]
    for record in records:
        board, moves = sgf_moves.get_setup_and_moves(record)
        assert (record.get_handicap(), record.get_komi()) == (3, 0.5)
        assert record.root.get("AB") == {(2, 2), (4, 4), (4, 2)}
        assert [colour for colour, _ in moves] == ["wb"[turn % 2] for turn in range(len(moves))]
        assert not record.root.get("RE").endswith(("R", "F"))
        for colour, point in filter(all, moves):
            board.play(*point, colour)
        if record.get_player_name("b") == "random":
            assert (record.get_winner() == "b") == (board.area_score() > 0.5)

    assert league.import_games("games.sgf", "again").imported == 6
    assert league.import_games("games.sgf", "out").imported == 0
    columns = ["black", "white", "winner", "komi", "handicap", "moves", "margin"]
    assert games("again")[columns].equals(games("out")[columns])


def test_a_resumed_match_is_the_one_played_at_once_and_each_handicap_is_its_own(capfd):
    whole = match(*PLAYERS, replace(SMALL, games=7, out="whole"), handicap=2, quiet=True)
    match(*PLAYERS, replace(SMALL, games=3), handicap=2, quiet=True)
    match(*PLAYERS, replace(SMALL, games=2), handicap=4, quiet=True)
    match(*PLAYERS, replace(SMALL, games=2, komi=20), handicap=2, quiet=True)
    match(*PLAYERS[::-1], replace(SMALL, games=2), handicap=2, quiet=True)
    resumed = match(*PLAYERS, Settings(games=7, workers=1, out="out"), handicap=2)
    assert "7/7 games" in capfd.readouterr().err
    assert len(games("out")) == 13
    ours = games("out").filter(black="random", handicap=2, komi=0.5)
    assert sorted(ours["moves", "margin"].rows()) == sorted(
        games("whole")["moves", "margin"].rows()
    )
    assert (resumed.as_black, resumed.settings.seed) == (whole.as_black, 1)

    match(*PLAYERS, replace(SMALL, games=3, seed=2, out="other"), handicap=2, quiet=True)
    league.merge(["other", "whole"], "out")
    assert match(*PLAYERS, replace(SMALL, games=10), handicap=2, quiet=True).games == 10
    assert len(games("out")) == 16


def test_handicap_games_leave_the_even_games_of_their_league_alone():
    even = replace(SMALL, komi=9, games=20)
    match(*PLAYERS, replace(SMALL, games=4), handicap=2, quiet=True)
    result = match(*PLAYERS, even, quiet=True)
    assert len(games("out")) == 24

    def summary(source="out"):
        standings = rate(source)
        table = standings.players["name", "elo", "games"].rows()
        return table, standings.games, standings.unknown, standings.settings.rules

    before, warnings = summary(), rate("out").warnings
    assert before[1] == 20
    forfeits = replace(SMALL, games=3, engine={"bad": mock_command("illegal", 1)})
    assert match("bad", "random", forfeits, handicap=4, quiet=True).warnings
    match(*PLAYERS, replace(SMALL, games=5), handicap=3, quiet=True)
    league.export("out", "games.csv")
    league.merge("out", "merged")
    assert summary() == summary("merged") == before
    assert (summary("games.csv")[:3], rate("out").warnings) == (before[:3], warnings)
    assert match(*PLAYERS, even, quiet=True) == result
    assert command_json("openings", "out", "--length", 1)["games"] == 20
    assert league.style("out").periods["games"].sum() == 20
    assert league.style("out", Selection(source="handicap")).periods["games"].sum() == 12
    with pytest.raises(LeagueError, match="has 20 games on 7×7 to learn from"):
        read_dataset("out", [], None)


def test_players_who_repeat_get_varied_openings_and_an_opening_is_whites():
    engines = {"a": mock_command("none", 1), "b": mock_command("none", 2)}
    settings = replace(SMALL, games=8, engine=engines, engine_games=1, opening=["W[dd] C4"])
    result = match("a", "b", settings, handicap=2, quiet=True)
    assert (result.games, result.repeated, result.varied) == (8, 2, 5)
    assert [(it.opening, sum(it.as_black)) for it in result.openings] == [("D4 C4", 8)]
    assert exported()[0].get_main_sequence()[1].get_move() == ("w", (3, 3))


def test_the_command_ignores_the_komi_and_the_book_of_even_games():
    Path("league.toml").write_text('size = 7\nkomi = 9\nbook = "even.sgf"\nworkers = 1')
    words = ["match", *PLAYERS, "--handicap", "2", "--games", "2"]
    assert "Verdict at this handicap" in CliRunner().invoke(app, words).stdout
    printed = json.loads(CliRunner().invoke(app, [*words, "--komi", "2.5", "--json"]).stdout)
    assert (printed["handicap"], printed["settings"]["rules"]["komi"]) == (2, 2.5)


def score_of(winners, test, most):
    score = MatchScore((1, 2), most, test, paired=False)
    for number, winner in enumerate(winners):
        score.record(CountedGame(1, 2, number, winner, fingerprint=number))
        if score.is_over:
            break
    return score


def test_a_gate_counts_single_games_and_stops_when_decided():
    score = score_of("BWBBBBBBBB", Gate(0.55), 10)
    assert (score.verdict, score.scores) == ("promote", [1, 0, 1, 1, 1, 1, 1])


@pytest.mark.parametrize(("elo", "wrong"), [(0, "H1"), (150, "H0")])
def test_an_sprt_over_single_games_keeps_its_risks(elo, wrong):
    rng, chance, test = (
        np.random.default_rng(0),
        1 / (1 + 10 ** (-elo / 400)),
        Sprt(0, 150, 0.1, 0.1),
    )
    matches = (np.where(rng.random(999) < chance, "B", "W") for _ in range(150))
    verdicts = [score_of(winners, test, 999).verdict for winners in matches]
    assert None not in verdicts
    assert 0.02 < verdicts.count(wrong) / len(verdicts) < 0.15


@pytest.mark.parametrize(
    ("stones", "settings", "cause"),
    [
        (1, {}, "handicaps are of 2 to 9 stones, not 1"),
        (-2, {}, "2 to 9 stones, not -2"),
        (10, {}, "2 to 9 stones, not 10"),
        (5, {"size": 8}, "8×8 are of 2 to 4 stones"),
        (2, {"size": 5}, "5×5 has no fixed handicap"),
        (2, {"book": "."}, "Leave out --book"),
        (2, {"game": "tictactoe"}, "tictactoe has no handicap"),
        (2.5, {}, "handicap"),
    ],
)
def test_a_handicap_without_a_placement_is_refused_before_any_work(stones, settings, cause):
    with pytest.raises(LeagueError, match=cause):
        match(*PLAYERS, Settings(out="out", **settings), handicap=stones)
    assert not list(Path().iterdir())
