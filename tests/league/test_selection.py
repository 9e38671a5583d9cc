"""Lists, the explorer, analyses and `export` select the same games, and account for the rest."""

from pathlib import Path

import polars as pl
import pytest

from goleague.league import Selection, export, import_games, openings, rate
from goleague.league.queries import game_lists
from goleague.league.queries.game_filters import GameFilter
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.positions import explore
from goleague.selfplay import LeagueError
from goleague.selfplay.core.colours import BLACK, WHITE
from support.pages import REFERENCE
from support.records import record, save

RATED = Selection(source="league")


@pytest.fixture(scope="module")
def reference():
    return LeagueView(REFERENCE)


def imported(*records):
    return LeagueView(import_games(save("games.sgf", *records), "games").league)


def ids(league, wanted=None, **choices):
    games = game_lists.find_games(league, Selection(**choices), wanted or GameFilter())
    assert games.account.games == len(games.table)
    return games.table["id"].to_list()


def test_pages_and_commands_give_one_account_of_every_game():
    league = imported(
        *(record("E5", 9, date) for date in (2001, 2002, 2003, 2004, None)),
        record("", 9, 2003),
        record("K10", 19, 2003),
    )
    account = (
        "The selection has 3 of 7 games. Left out: 1 on other boards; 1 with no time by year; "
        "1 from other times, by year; 1 with no moves."
    )
    assert league.selection_notices(Selection(since=2002), in_corners=False) == [account]
    found = openings("games", Selection(since=2002))
    assert (found.games, found.warnings) == (3, (f"{account} See --size.",))
    assert league.selection_notices(Selection())[1].startswith("In 1 game a player has no time")


def test_a_list_is_in_the_order_of_its_dates_and_has_limits():
    dates = ["2016-03-09", "1937", None, "2024-01-02", "2016-05-01"]
    league = imported(*(record("E5", 9, date) for date in dates))
    assert ids(league) == [4, 5, 1, 2, 3]
    assert ids(league, since="2016") == [4, 5, 1]
    assert ids(league, since="2016-04", until="2016") == [5]
    assert export("games", "out.csv", Selection(since="2016-04", until="2016")) == 1
    with pytest.raises(LeagueError, match=r"no game in that time.* from 1937 to 2024"):
        ids(league, since="2030")


def test_a_date_is_a_date_even_if_the_games_go_by_folder_or_order():
    save("all/old/a.sgf", record("E5", 9, 2015, black="ann"), record("C3", 9), record("C4", 9))
    save("all/2016/a.sgf", record("D4", 9, 2017), record("D5", 9))
    league = LeagueView(import_games("all", "games").league)
    assert league.corpus(Selection()).timeline.by == "folder"
    assert len(ids(league, since="2015")) == 2
    assert len(ids(league, player="ann", since="2015")) == 1
    assert league.corpus(Selection(until="2016")).timeline.by == "folder"


def test_the_rated_games_are_those_of_the_cross_table():
    pair = {"black": "ann", "white": "bob", "komi": 7.5}
    league = imported(
        record("E5", 9, winner="B", **pair),
        record("C3", 9, winner="W", **pair),
        record("C4", 9, **pair),
        record("D4", 9, winner="W", **pair | {"komi": 0.5}),
        record("D5", 9, winner="W", **pair | {"white": "eve"}),
    )
    cell = rate("games", cross_table=True).cross_table.filter(name="ann", opponent="bob")
    assert ids(league, GameFilter("bob", is_rated=True), player="ann") == [2, 1]
    assert cell["games"].item() == 2
    every = game_lists.find_games(league, Selection(player="ann"), GameFilter("bob")).table
    assert game_lists.describe_list(league, every, 4).endswith("The ratings count 2 of them.")


def test_notable_games_are_picked_after_filtering_as_export_picks_them():
    won = {"winner": "B", "ending": "count"}
    lines = [f"{column}{row}" for column in "ABCDE" for row in (1, 3, 5)]
    league = imported(
        *(
            record(" ".join(lines[n:] + lines[:n]), 5, 2000 + n, margin=0.5, **won)
            for n in range(12)
        ),
        record(" ".join(lines), 5, 2020, margin=2.5, **won),
    )
    everywhere = game_lists.find_notable(league, Selection(), GameFilter(), "close")
    assert 13 not in [it.game for it in everywhere.found]
    late = game_lists.find_notable(league, Selection(since=2011), GameFilter(), "close")
    export("games", "out.csv", Selection(since=2011), kind=["close"])
    assert (
        [it.game for it in late.found] == pl.read_csv(Path("out.csv"))["id"].to_list() == [12, 13]
    )


@pytest.mark.parametrize("period", [None, 12])
def test_a_move_has_one_count_before_the_click_after_it_and_in_its_list(reference, period):
    line = ""
    for _ in range(3):
        move, count = explore(reference, RATED, line, period, BLACK).next_moves.row(0)[:2]
        games = explore(reference, RATED, line := f"{line} {move}", period, BLACK).games
        assert len(games.table) == games.account.games == count


@pytest.mark.parametrize(("length", "side"), [(1, BLACK), (2, WHITE)])
def test_an_opening_has_one_name_and_count_in_the_explorer_and_the_command(reference, length, side):
    listed = openings(REFERENCE, RATED, length=length).sequences
    for name, count in listed.select("vertices", "count").rows():
        start, _, move = name.rpartition(" ")
        assert (
            explore(reference, RATED, start, None, side)
            .next_moves.filter(move=move)["count"]
            .item()
            == count
        )


def test_the_explorer_names_a_mirror_image_and_keeps_the_colours_of_a_line():
    league = imported(record("E6 C3", 9), record("E5 - C3 G7", 9), record("E5 C3", 9))
    assert explore(league, Selection(), "E6", None, BLACK).other_name == "D5"
    assert explore(league, Selection(), "D5", None, BLACK).other_name is None
    skipped = explore(league, Selection(), "E5 - C3", None, BLACK)
    assert (skipped.games.table["id"].to_list(), skipped.next_moves["move"].item()) == ([2], "G7")
