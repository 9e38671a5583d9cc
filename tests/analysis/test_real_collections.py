"""The published counts and dates of real collections."""

import json
from collections import Counter

import polars as pl
import pytest

from goleague.analysis.openings.sequences import OpeningQuery, summarise_lines
from goleague.analysis.openings.tree import OpeningTree
from goleague.analysis.tokenizer import MAX_MOVES_READ
from goleague.league import Selection, joseki
from goleague.league.queries.selection import open_games, select
from support import shared

INVASION = "B[dd];W[cc]"


@pytest.fixture(scope="module")
def facts():
    return json.loads(shared("sgf", "facts.json").read_text())


def ask(tree, **query):
    return summarise_lines(tree, OpeningQuery(**query))


def assert_counts(tree, length, expected):
    top = expected["top"] if isinstance(expected, dict) else expected
    report = ask(tree, length=int(length), top=len(top), sort="count")
    assert report.sequences.select(*top[0]).to_dicts() == top
    if isinstance(expected, dict):
        assert (report.total, report.distinct) == (expected["total"], expected["distinct"])


def assert_inventory(source, expected):
    table = source.reader.catalogue()
    assert (len(table), table["moves"].sum()) == (expected["games"], expected["moves"])
    assert Counter(map(str, table["winner"])) == expected["winners"]


def by_period(tree, line):
    frequency = ask(tree, line=line, top=1).frequency.filter(moves=line)
    return dict(frequency.select("period", "count").iter_rows())


def test_professional_games(facts):
    """This is one test because reading the games takes some seconds."""
    pro, names = facts["pro19"], json.loads(shared("joseki-names.json").read_text())["entries"]
    with open_games(shared("sgf", "pro19.tar.gz")) as source:
        assert_inventory(source, facts["inventory"]["pro19.tar.gz"])
        years, decades = (
            select(source, Selection(by=by), MAX_MOVES_READ) for by in (None, "decade")
        )
    corners, board = OpeningTree(years, True), OpeningTree(years, False)
    for tree, lengths in ((corners, pro["corner_sequences"]), (board, pro["openings"])):
        for length, expected in lengths.items():
            assert_counts(tree, length, expected)

    changed = ask(corners, after=2016, transpositions=True, top=5)
    assert (changed.games, changed.excluded) == (pro["games"], pro["excluded"])
    assert changed.changes["moves"][0] == INVASION
    assert changed.positions.drop("orders").to_dicts() == pro["corner_positions_after_6"]["top"]
    assert changed.periods["period"].gather([0, -1]).to_list() == pro["years"]

    for tree, key in ((corners, "by_year_from_2010"), (OpeningTree(decades, True), "by_decade")):
        games = dict(ask(tree, top=1).periods.select("period", "games").iter_rows())
        counted = games, by_period(tree, "B[dd]"), by_period(tree, INVASION)
        for period, expected in pro[key].items():
            wanted = [expected[n] for n in ("games", "corners_opened_4_4", "direct_3_3_invasions")]
            assert [counts[int(period)] for counts in counted] == wanted
    adopted = ask(corners, line=INVASION, adoption=0.05).sequences["adopted"][0]
    assert adopted == pro["direct_3_3_invasion_by_year"]["adopted_at_5_percent"]

    known = pl.concat(ask(tree, known=True).sequences for tree in (corners, board))
    rows = {row["moves"]: row for row in known.rows(named=True)}
    for entry in names:
        key = entry["moves"]
        if entry["kind"] != "corner":
            key = board.key(
                board.tokenizer.fold_sets(board.analysis.tokens_of(key, board.tokenizer)[None])[0]
            )
        wanted = entry.keys() & {"count", "games", "first_seen", "adopted", "peak"}
        assert {k: rows[key][k] for k in wanted} == {k: entry[k] for k in wanted}, entry["name"]


def test_alphago_zero_discovers_the_invasion(facts):
    for folder, expected in facts["alphago_zero"].items():
        path = shared("sgf", "alphago", "AlphaGo Zero", folder)
        report = joseki(
            path, Selection(by="order") if "periods" not in expected else None, line=INVASION
        )
        first = report.sequences.row(0, named=True)
        assert (report.games, first["count"]) == (
            expected["games"],
            expected["direct_3_3_invasions"],
        )
        if "periods" in expected:
            counts = [period["direct_3_3_invasions"] for period in expected["periods"]]
            assert report.frequency.filter(moves=INVASION)["count"].to_list() == counts
            assert first["first_seen"] == expected["direct_3_3_first_seen_period"]


def test_the_worked_example(facts):
    example = facts["worked_example"]
    with open_games(shared("sgf", example["file"])) as source:
        corpus = select(source, Selection())
    corners, board = OpeningTree(corpus, True), OpeningTree(corpus, False)
    keys = map(corners.key, corners.tokenizer.rows(corpus.games).tokens)
    assert list(keys) == list(example["corners"].values())
    assert board.key(board.rows.tokens[0, :4]) == example["opening_4"]


def test_engines_and_small_boards(facts):
    with open_games(shared("sgf", "engines", "katago-rating.tar.gz")) as source:
        assert_inventory(source, facts["inventory"]["engines/katago-rating.tar.gz"])
        corpus = select(source, Selection())
    assert corpus.timeline.by == "steps"
    assert_counts(OpeningTree(corpus, True), 6, facts["katago_rating"]["corner_sequences_6"])
    with open_games(shared("sgf", "9x9", "strong9.tar.gz")) as source:
        assert_inventory(source, facts["inventory"]["9x9/strong9.tar.gz"])
        tree = OpeningTree(select(source, Selection()), True)
    for length, expected in facts["strong9"]["openings"].items():
        assert_counts(tree, length, expected)
    with open_games(shared("sgf", "9x9", "selfplay9.tar.gz")) as source:
        for start, expected in facts["selfplay9"]["by_6_hours_of_DT"].items():
            span = {"since": f"{start}:00", "until": f"{start[:-2]}{int(start[-2:]) + 5:02}:59"}
            report = ask(OpeningTree(select(source, Selection(**span)), True), length=1, top=1)
            assert (report.games, report.distinct) == (
                expected["games"],
                expected["distinct_first_moves"],
            )
            assert report.sequences.select("moves", "count").to_dicts() == [
                expected["top_first_move"]
            ]
