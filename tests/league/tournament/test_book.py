from pathlib import Path

import pytest

from goleague.league import Settings, export, games, match
from goleague.league.store.reader import read_league
from goleague.selfplay import LeagueError
from goleague.selfplay.core.book import read_book
from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.games.go.game import Go
from support import program
from support.leagues import save_network

TREE = "(;SZ[5]PB[é];B[cc](;W[bb];B[dd];W[aa])(;W[cb]C[;B[aa\\]];B[];W[aa]))\n(;SZ[5];B[aa])"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_every_variation_is_an_opening_up_to_the_depth_or_a_pass(encoding):
    Path("book.sgf").write_text(f"My book\r\n{TREE}{TREE}", encoding)
    lines = read_book(Path("book.sgf"), Go(5, 7.5), depth=3).openings
    assert lines == list(map(BookLine, [(12, 6, 18), (12, 7), (0,)]))
    assert read_book(Path(), Go(5, 7.5), depth=1).openings == [BookLine((12,)), BookLine((0,))]


def test_what_cannot_start_a_game_is_counted_by_cause():
    Path("book.sgf").write_text("(;B[pd])(;SZ[5]AB[aa];W[bb])(;SZ[5];W[aa])(;SZ[5];B[jj])")
    book = read_book(Path("book.sgf"), Go(5, 7.5), 4)
    assert not book.openings
    causes = ["size 19", "set-up stones", "out of turn", "off the board"]
    assert all(cause.endswith(end) for cause, end in zip(book.left_out, causes, strict=True))


@pytest.mark.parametrize("text", ["", "E5 C3", TREE[:-3]])
def test_a_file_that_is_not_whole_sgf_is_named(text):
    Path("book.sgf").write_text(text)
    with pytest.raises(LeagueError, match=r"book\.sgf is not valid SGF"):
        read_book(Path("book.sgf"), Go(5, 7.5), 4)


def test_networks_and_engines_play_each_legal_opening_with_both_colours(capfd):
    program("gnugo")
    Path("book.sgf").write_text(TREE + "(;SZ[5];B[aa];W[aa])")
    settings = Settings(book="book.sgf", book_moves=3, games=6, visits=2, workers=1, out="out")
    match(save_network(Path("net.safetensors")), "gnugo@level=0", settings)
    assert "1 with an illegal move" in capfd.readouterr().err
    with read_league("out") as league:
        starts = {(g["black"], *g["moves"][: g["book_moves"]]) for g in league.whole_games()}
    lines = [(12, 6, 18), (12, 7), (0,)]
    assert starts == {(black, *line) for black in ("net", "gnugo@level=0") for line in lines}
    assert games("out").group_by("round", "book_moves").len()["len"].to_list() == [2] * 3
    export("out", "games.sgf")
    assert Path("games.sgf").read_text().count("Moves 1 to 3 are from an opening book") == 2


def test_an_opening_of_go_is_written_as_vertices_or_as_sgf_in_turn():
    go = Go(5, 7)
    assert go.parse_opening("C3, b4") == go.parse_opening("B[cc];W[bb]") == (12, 6)
    for text in ("W[cc]", "B[cc]B[bb]", "B[ff]", "C3 pass", "B[]", "F1"):
        with pytest.raises(ValueError, match=r"turn|pass|point"):
            go.parse_opening(text)
