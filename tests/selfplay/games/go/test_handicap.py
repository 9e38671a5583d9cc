"""Fixed handicap, as real engines place it and count it."""

from contextlib import closing
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from goleague.selfplay import LeagueError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.protocol.gtp_process import GtpError, GtpProcess
from goleague.selfplay.players.engine import command_line
from support import B6, katago_network, program


def preset(name, game):
    program(name)
    options = {"model": str(katago_network(B6)), "visits": "2"} if name == "katago" else {}
    return game.make_player(name, options, timeout=120, resigns=True)[0]


def our_points(size, stones):
    try:
        game = Go(size, 0).with_handicap(stones)
    except LeagueError:
        return None
    return set(map(game.format_move, game.handicap))


def their_points(engine, size, stones):
    engine.ask(f"boardsize {size}", 120)
    engine.ask("clear_board", 120)
    try:
        return set(engine.ask(f"fixed_handicap {stones}", 120).split())
    except GtpError:
        return None


@pytest.mark.parametrize(("name", "other_sizes"), [("gnugo", {12}), ("katago", set())])
def test_the_stones_are_where_an_engine_places_them(name, other_sizes):
    """GNU Go moves to the fourth line on 12×12, one size before the specification does."""
    with closing(GtpProcess(command_line(preset(name, Go(19, 0)), 1))) as engine:
        differing = {
            (size, stones): (our_points(size, stones), theirs)
            for size in range(5, 20)
            for stones in range(1, 11)
            if (theirs := their_points(engine, size, stones)) != our_points(size, stones)
        }
    assert {size for size, _ in differing} == other_sizes


def under_chinese_rules(katago):
    *words, settings = katago.command
    return replace(katago, command=(*words, f"{settings},whiteHandicapBonus=N"))


@pytest.mark.parametrize(("name", "adapt"), [("gnugo", replace), ("katago", under_chinese_rules)])
def test_an_engine_counts_as_we_do_though_it_would_give_white_a_point_a_stone(name, adapt):
    game = Go(9, 7).with_handicap(4)
    state = game.new_state(seed=3)
    while not state.is_over:
        state.play(state.random_move())

    def margin(client):
        winner, _, points = client._ask("final_score").partition("+")
        return float(points) * (1 if winner == "B" else -1)

    player = adapt(preset(name, game))
    with closing(game.engine_client(player)) as client:
        client._send_moves(state.moves)
        assert margin(client) == state.margin()
    with closing(Go(9, 0.5).engine_client(player)) as client:
        client._send_moves([])
        client._ask("fixed_handicap 4")
        for turn, move in enumerate(state.moves):
            client._ask(f"play {'wb'[turn % 2]} {game.format_move(move)}")
        assert margin(client) == state.margin() - 4


def test_katago_as_white_does_not_resign_and_is_the_same_player():
    game = Go(9, 7).with_handicap(9)
    player = preset("katago", game)
    told = game.engine_client(player).player
    assert ("allowResignation=true" in player.command[-1], told.label) == (True, player.label)
    assert "allowResignation=false" in told.command[-1]


@pytest.mark.parametrize(("size", "stones"), [(7, 4), (8, 3), (9, 9), (19, 9)])
def test_varied_openings_are_legal_beside_the_stones(size, stones):
    game = Go(size, 7).with_handicap(stones)
    openings = list(islice(game.varied_openings((), seed=1), 200))
    assert len(set(openings)) == 200
    for opening in openings:
        (state := game.new_state()).replay(np.array(opening))
        assert np.count_nonzero(state.stones) == stones + len(opening)
