"""The right side wins a game that an engine ends."""

import shlex
import sys
from contextlib import suppress

import pytest

from goleague.league import Settings, export, games, match, rate
from goleague.league.bench import referee as benchmark
from goleague.league.bench.harness import Options
from goleague.league.tournament.demo import SERIES
from goleague.selfplay import LeagueError
from support import B6, katago_network, program, shared

# Black has the left. White's A1 is dead there, and as the board stands White wins by 12.5.
BLACK, WHITE = "D1,D2,D3,D4,D5,D6,D7,B2,B1,B5", "E1,E2,E3,E4,E5,E6,E7,F4,A1"
# White's corner lives or dies by who plays B7.
UNSETTLED = "A5,B5,C5,D5,E5,E6,E7", "A6,B6,C6,D6,D7"


def scripted(*flags, moves=(BLACK, WHITE)):
    words = [sys.executable, shared("reports", "engine.py"), "--black", moves[0]]
    return shlex.join(map(str, [*words, "--white", moves[1], *flags]))


def settled(a, b, **options):
    settings = {"size": 7, "komi": 0.5, "games": 2, "out": "out", "workers": 1} | options
    result = match("a", "b", Settings(engine={"a": a, "b": b}, **settings), quiet=True)
    (row,) = games("out").select("winner", "margin", "settled_by", "dead").unique().rows()
    assert result.games == 2
    return row


def test_the_engines_agreement_settles_a_game(tmp_path):
    engine = scripted("--dead", "A1", "--score", "B+6.5")
    assert settled(engine, engine) == ("B", 6.5, "engines", "A1")
    export("out", "games.sgf")
    assert "Dead stones, by the engines: A1." in (tmp_path / "games.sgf").read_text()


def test_two_engines_that_list_nothing_are_not_believed_against_a_sure_judgement():
    assert settled(scripted(), scripted()) == ("B", 6.5, "playouts", "A1")


def test_the_engines_agreement_settles_a_game_that_playouts_leave_in_doubt():
    engine = scripted(moves=UNSETTLED)
    assert settled(engine, engine, komi=40.5) == ("W", -7.5, "engines", None)


def test_a_pass_that_wins_with_a_seki_on_the_board_is_not_punished():
    black = "B7,C7,D7,A5,B5,C5,D5,E5,F5,G5,G6,G7"
    engine = scripted(moves=(black, "A6,B6,C6,D6,E6,F6,F7"))
    assert settled(engine, engine, komi=40.5) == ("W", -7.5, "playouts", None)


@pytest.mark.parametrize("claim", ["", "D1,D2,D3,D4,D5,D6,D7,B2,B1,B5", "nonsense"])
def test_where_they_disagree_playouts_settle_it(claim):
    found = settled(scripted("--dead", "A1"), scripted("--dead", claim))
    assert found == ("B", 6.5, "playouts", "A1")


@pytest.mark.parametrize("referee", ["gnugo", "katago@model={}", "{}", "rollout@visits=200"])
def test_any_player_can_be_the_referee(referee):
    program("gnugo")
    found = settled(
        scripted("--dead", "A1"), scripted(), referee=referee.format(katago_network(B6))
    )
    assert found == ("B", 6.5, "referee", "A1")


def test_a_game_in_doubt_is_void_and_an_engine_that_ends_all_so_is_dropped(capfd):
    a, b = (scripted("--dead", dead, moves=UNSETTLED) for dead in (UNSETTLED[1], ""))
    with pytest.raises(LeagueError, match="Fewer than two players"):
        settled(a, b, komi=40.5, games=40, engine_games=20)
    assert games("out").filter(ending="void")["cause"][0].startswith("the winner depends on stones")
    standings = rate("out")
    assert standings.unknown >= 10
    assert any("with the winner in doubt" in warning for warning in standings.warnings)


def test_games_between_our_own_players_are_counted_as_the_board_stands():
    last = max(SERIES.glob("*.safetensors"))
    match(last, "random", Settings(visits=1, games=2, out="out", referee="random"), quiet=True)
    assert games("out").select("settled_by", "dead").unique().rows() == [("board", None)]


def test_gnu_gos_winners_are_katagos_although_it_leaves_dead_stones():
    program("gnugo"), program("katago")
    (case,) = benchmark.measure(Options([], [9], games=4, float32=False))
    assert case.ours >= 15


def test_a_varied_opening_after_two_doubts_is_not_blamed_on_repeats(capfd):
    a, b = (scripted("--dead", dead, moves=UNSETTLED) for dead in (UNSETTLED[1], ""))
    settings = Settings(engine={"a": a, "b": b}, size=7, komi=40.5, games=2, workers=1, seed=1)
    with suppress(LeagueError):  # The engines may be retired later.
        match("a", "b", settings)
    printed = " ".join(capfd.readouterr().err.split())
    assert printed.count("twice left the winner in doubt, so they get a varied opening") == 1
    assert "repeat their games" not in printed
