import polars as pl
import pytest

from goleague.analysis.elo_curves import crossings, enough_games
from goleague.analysis.openings.explorer import next_moves
from goleague.league import import_games
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.selection import Selection
from goleague.selfplay.games.go.rules.coords import to_vertex
from support.records import record, save


def league_view(*records):
    return LeagueView(import_games(save("games.sgf", *records), "league").league)


def test_a_baseline_is_passed_where_the_curve_first_crosses_it():
    curve = pl.DataFrame({"name": list("abcd"), "curve": "run", "elo": [0.0, 100, 50, 400]})
    levels = pl.DataFrame({"name": ["below", "low", "high", "above"], "elo": [-1.0, 75, 225, 500]})
    assert crossings(curve, levels).rows() == [
        ("low", "run", "b", "a", 0.75),
        ("high", "run", "d", "c", 0.5),
    ]


def test_the_explorer_counts_mirror_images_together_and_keeps_the_given_orientation():
    games = [record("C3 G7", 9, winner="B"), record("G3 C7", 9, winner="W"), record("C7 D7", 9)]
    tree = league_view(*games, record("E5", 9)).tree(Selection(), False)
    first = next_moves(tree, games[1].first(0), tree.is_eligible).row(0, named=True)
    assert (first["count"], first["share"], first["black_score"]) == (3, 0.75, 0.5)
    assert {to_vertex(point, 9) for point in first["equivalents"]} == {"C3", "C7", "G3", "G7"}
    answers = next_moves(tree, games[1].first(1), tree.is_eligible)
    assert [{to_vertex(p, 9) for p in it} for it in answers["equivalents"]] == [
        {"C7"},
        {"F3", "G4"},
    ]
    assert answers["share"].to_list() == pytest.approx([2 / 3, 1 / 3])


def test_players_with_few_games_are_hidden_only_where_they_are_many():
    def games(names, count):
        return [
            record("C3", 9, black=name, white="opponent", winner="BW"[n % 2])
            for name in names
            for n in range(count)
        ]

    regulars = games("abcdefghij", 10)
    assert enough_games(league_view(*regulars, *games("k", 1)).standings(None, None).players) == 0
    assert enough_games(league_view(*games("lmnopqrst", 1)).standings(None, None).players) == 10
