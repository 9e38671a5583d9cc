import numpy as np
import pytest

from goleague.league import Selection, Settings, import_games, joseki, match, openings
from goleague.selfplay import LeagueError
from goleague.selfplay.games.go.rules.coords import symmetries
from support import ROOT
from support.records import command, command_json, random_moves, record, save

PINCER = "D16 C14 C12 C17 C16 D17 E16 B16"


def counts(report):
    return dict(report.sequences.select("moves", "count").iter_rows())


@pytest.mark.parametrize("size", [9, 13, 14, 19])
def test_no_symmetry_changes_a_games_lines(size):
    for seed in range(2):
        moves = np.array(random_moves(size, seed, 80))
        save("one.sgf", record(moves, size))
        save("eight.sgf", *(record(image[moves], size) for image in symmetries(size)))
        for analyse in (joseki, openings):
            once = counts(analyse("one.sgf", length=8))
            assert once
            assert counts(analyse("eight.sgf", length=8)) == {k: 8 * n for k, n in once.items()}


def test_a_corner_has_no_colour_shows_tenuki_and_ends_before_the_middle():
    save("19.sgf", record("K10 Q4 R3 D16 R4 K4 pass R5", winner="W"))
    (row,) = joseki("19.sgf", length=4).sequences.rows(named=True)
    assert (row["moves"], row["vertices"]) == ("B[dd];W[cc];W[cd];B[ce]", "D16 C17 - C16 C15")
    assert (row["wins"], row["losses"], row["examples"][0]["move"]) == (1, 0, 8)
    save("13.sgf", record("D10 G10 F8", 13))
    assert counts(joseki("13.sgf", length=2)) == {"B[dd];B[ff]": 1}
    save("9.sgf", record("G7 C3", 9))
    assert counts(joseki("9.sgf", length=2)) == {"B[cc];W[gg]": 1}


@pytest.fixture
def pincer_games():
    """There are 50 games a year. Some have the pincer, and the others an enclosure."""
    pincers = {2000: 0, 2001: 1, 2002: 10, 2003: 40, 2004: 20, 2005: 1}
    return save(
        "games.sgf",
        *(
            record(PINCER if n < count else "C16 - E17", date=year, winner="BW"[n % 2])
            for year, count in pincers.items()
            for n in range(50)
        ),
    )


def test_a_line_is_dated_named_and_listed_once(pincer_games):
    report = joseki(pincer_games)
    pincer, enclosure = report.sequences.rows(named=True)
    assert (pincer["vertices"], pincer["count"]) == (PINCER, 72)
    dates = [pincer[name] for name in ("first_seen", "adopted", "peak", "abandoned")]
    assert dates == [2001, 2002, 2003, 2005]
    assert joseki(pincer_games, Selection(periods=2)).sequences.select("first_seen", "peak").row(
        0
    ) == (
        2001,
        2003,
    )
    assert enclosure["name"] == "3-4 point, knight's enclosure"
    peak = report.frequency.filter(moves=pincer["moves"], period=2003).row(0, named=True)
    assert [peak[k] for k in ("share", "low", "high")] == pytest.approx([0.2, 0.1505, 0.2609], 1e-3)
    periods = joseki(pincer_games, length=2).periods
    assert periods["favourite"][2:4].to_list() == ["B[cd];B[ec]", "B[dd];W[cf]"]
    assert periods["diversity"][[0, 4]].to_list() == pytest.approx([1, 2450 / (380 + 870)])


def test_what_rose_and_fell_between_two_times(pincer_games):
    changes = joseki(pincer_games, between=["2000..2001", 2003]).changes
    shares = {line: (a, b) for line, a, b in changes.select("vertices", "before", "after").rows()}
    assert shares == {PINCER: (1 / 400, 0.2), "C16 - E17": (99 / 400, 0.05)}
    assert joseki(pincer_games, between=[2000, 2001]).changes.is_empty()
    with pytest.raises(LeagueError, match=r"no game to compare.*2000 to 2005"):
        joseki(pincer_games, after=2005)


def test_continuations_transpositions_and_a_reference():
    lines = ["D16 C17 C16 D17"] * 3 + ["D16 D17 C16 C17", "D16 C17 C16 E17"]
    save("games.sgf", *map(record, lines))
    save("known.sgf", record("Q4 R3 Q3 R4"))
    report = joseki("games.sgf", line="Q16 R17 R16", reference="known.sgf").sequences
    assert report.select("length", "count", "status", "known_moves").rows() == [
        (3, 4, "shared", 3),
        (4, 3, "shared", 4),
        (4, 1, "novel", 3),
    ]
    positions = joseki("games.sgf", length=4, transpositions=True).positions
    assert positions.select("count", "move_orders").rows() == [(4, 2), (1, 1)]


def test_a_line_is_dated_by_whoever_played_its_last_move_and_boards_stay_apart():
    players = {"black": "net-step-100", "white": "net-step-900"}
    save("games.sgf", record("E5 E3", 9, **players), record("E5 C3", 9, **players), record("K10"))
    assert [openings("games.sgf", length=n).sequences["first_seen"][0] for n in (1, 2)] == [
        100,
        900,
    ]
    assert "Left out: 1 on other boards" in openings("games.sgf").warnings[0]
    assert counts(openings("games.sgf", Selection(size=19), length=1)) == {"B[jj]": 1}


def test_a_match_from_chosen_openings_lists_them_and_has_no_openings_of_its_own():
    settings = Settings(size=5, games=10, workers=1, out="out", opening=["C3 B2", "a1"], seed=1)
    result = match("rollout@visits=8", "random", settings, quiet=True)
    assert [row.opening for row in result.openings] == ["A1", "C3 B2"]
    for side in ("as_black", "as_white"):
        totals = np.sum([getattr(row, side) for row in result.openings], axis=0)
        assert tuple(totals) == getattr(result, side)
    with pytest.raises(LeagueError, match="from a book"):
        openings("out")


def test_the_commands_report_on_the_reference_league():
    league = ROOT / "data/games/reference"
    report = command_json("joseki", league, "--length", 1, "--top", 99, "--sort", "count")
    assert sum(row["count"] for row in report["sequences"]) == report["games"] == 2234
    assert report["by"] == "steps"
    text = command("openings", league, "--transpositions", "--after", "10k")
    for phrase in ("rose", "Positions after", "Favourite line", "Main line", "self-play"):
        assert phrase in text


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({"length": 21}, "length must be from 1 to 20"),
        ({"sort": "best"}, "one of interest, count, time"),
        ({"line": "D16 Z9"}, "'Z9' is not a move"),
        ({"line": "D16 Q4"}, "does not stay in one 9×9 corner"),
        ({"reference": "absent"}, "absent"),
        ({"selection": Selection(player="nobody")}, "no game with the player nobody"),
    ],
)
def test_a_bad_question_is_refused(question, cause):
    import_games(save("games.sgf", record("D16 C17", black="a")), "league")
    with pytest.raises(LeagueError, match=cause):
        joseki("league", **question)


def test_a_line_of_the_greatest_length_is_counted():
    save("games.sgf", *[record(random_moves(9, 0, 30), 9)] * 2)
    found = openings("games.sgf", reference="games.sgf").sequences
    assert found.select("length", "count", "reference_count").rows() == [(20, 2, 2)]


def test_a_reference_must_have_an_even_game():
    save("games.sgf", record("D16 C17"))
    with pytest.raises(LeagueError, match="reference has no game from an empty board"):
        joseki("games.sgf", reference=save("handicap.sgf", record("D16", handicap=2)))
