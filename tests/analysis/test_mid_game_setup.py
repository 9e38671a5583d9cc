"""Records whose main line adds or removes stones between moves."""

from pathlib import Path

import pytest
from sgfmill import sgf

from goleague import league
from goleague.analysis.game_analysis import analysis_of
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.records.boards import boards_of
from support.leagues import save_network
from support.records import read_one

ROOT = "(;SZ[5]PB[a]PW[b]KM[0.5]RE[W+R]"
EDITED = f"{ROOT};B[cc];W[dd];B[bb];AE[bb]C[A diagram.];AW[ab:ac]AB[ba];W[bb];B[ee];W[aa];AE[cc])"


def test_it_imports_with_its_result_and_all_its_moves_and_exports_as_it_came():
    Path("game.sgf").write_text(EDITED + EDITED.replace("AB[ba]", "AB[ca]"))
    assert league.import_games("game.sgf", "out").imported == 2
    assert league.games("out").select("winner", "moves").rows() == [("W", 6)] * 2
    assert league.rate("out").games == league.rate("game.sgf").games == 2
    league.export("out", "again")
    nodes = sgf.Sgf_game.from_bytes(Path("again/game-1.sgf").read_bytes()).get_main_sequence()
    assert nodes[4].get_setup_stones() == ({(4, 1)}, {(3, 0), (2, 0)}, {(3, 1)})
    assert not nodes[0].has_property("edits")
    assert league.import_games("again", "out").duplicates == 2


def test_boards_and_networks_see_the_edits():
    game = read_one(EDITED)
    boards = boards_of(game)
    assert boards[3, [1, 5, 6, 10]].tolist() == [1, 2, 0, 2]
    assert boards[-1, [6, 12]].tolist() == [2, 1]
    for part in (game, game.first(3), game.first(2)):
        replay = analysis_of(Go(5, 0.5)).replay(part, "it")
        stones = [replay.stones(index).tolist() for index in range(len(replay.positions))]
        assert stones == boards[: len(part.moves) + 1].tolist()


def test_a_move_on_a_stone_that_was_added_is_refused():
    Path("game.sgf").write_text(f"{ROOT};B[cc];AB[dd];W[dd])")
    assert "move 2 is on an occupied" in league.import_games("game.sgf", "out").refused["cause"][0]


def test_within_a_node_the_set_up_comes_first():
    spellings = [f"{ROOT};B[cc];{node};B[dd])" for node in ("W[cc]AE[cc]", "AE[cc]W[cc]")]
    assert [read_one(text).edits for text in spellings] == [((1, 12, 0),)] * 2


def test_analyses_count_the_moves_before_the_first_edit():
    whole = f"{ROOT};B[ab];W[aa];B[ba];W[ee])"
    Path("games.sgf").write_text(EDITED + whole)
    style = league.style("games.sgf", league.Selection(periods=1)).periods
    assert style.select("games", "length", "captures").row(0) == (2, 5, 0.5)
    assert league.openings("games.sgf", length=3).sequences["count"].sum() == 2
    assert league.openings("games.sgf", length=4).sequences["count"].sum() == 1
    assert league.accuracy(save_network(Path("net")), "games.sgf").positions == 3 + 4


def test_a_review_has_every_move_and_blames_none_for_an_edit():
    Path("game.sgf").write_text(EDITED)
    review = league.review("game.sgf", save_network(Path("net")), visits=4, out="review.sgf")
    assert (len(review.moves), review.moves["loss"][2]) == (6, pytest.approx(0))
    assert read_one(Path("review.sgf").read_bytes()).edits == read_one(EDITED).edits
