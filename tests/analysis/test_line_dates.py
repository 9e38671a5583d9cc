"""A line's dates and examples agree with its curve, and the reference says who was first."""

import numpy as np
import pytest

from goleague.analysis.charts.games import discoveries_chart, sequences_chart, style_chart
from goleague.analysis.figures.games import describe_marks
from goleague.analysis.openings import wording
from goleague.analysis.openings.sequences import OpeningQuery, summarise_lines
from goleague.analysis.openings.tree import OpeningTree
from goleague.analysis.printing.layout import print_figure
from goleague.league import Selection, joseki, openings, style
from goleague.league.queries.selection import open_games, select
from support.line_dates import assert_dates_agree
from support.records import command, record, save

INVASION, APPROACH = "D16 C17", "D16 C14"
LONG = "a folder whose name would never fit under a curve"


def games_by_year(invasions, games=50):
    """Some games of each year have the invasion, and the others an approach."""
    return save(
        "games.sgf",
        *(
            record(INVASION if n < count else APPROACH, date=year)
            for year, count in invasions.items()
            for n in range(games)
        ),
    )


def invasion(games, selection=None, **question):
    report = joseki(games, selection, line=INVASION, **question)
    return report, report.sequences.row(0, named=True)


@pytest.mark.parametrize("seed", range(4))
def test_dates_agree_with_the_curve_in_random_collections(seed):
    """Fashions come and go, periods are large or tiny, and some games have no date or steps."""
    random, records = np.random.default_rng(seed), []
    lines = [INVASION, APPROACH, "D16 C17 C16", "C16 E17", "C16 E16 E17", "D16 C14 F17"]
    for period in range(9):
        fashion = random.dirichlet(np.full(len(lines), 0.3))
        for line in random.choice(lines, random.choice([1, 8, 55, 70]), p=fashion):
            date = (
                f"{2000 + period}-{random.integers(1, 13):02}" if random.random() < 0.97 else None
            )
            black, white = (f"net-step-{100 * (period + random.integers(2))}" for _ in "BW")
            records.append(record(str(line), date=date, black=black, white=white))
    selections = [Selection(by="year"), Selection(by="month", periods=6), Selection(by="steps")]
    selections.append(Selection(by="steps", periods=5, since=200))
    with open_games(save("games.sgf", *records)) as source:
        corpora = [select(source, selection) for selection in selections]
    for corpus in corpora:
        for in_corners, adoption in ((True, 0.01), (False, 0.1)):
            tree = OpeningTree(corpus, in_corners)
            report = summarise_lines(tree, OpeningQuery(length=2, adoption=adoption))
            assert len(report.sequences) > 1
            assert_dates_agree(report, corpus)


def test_no_date_comes_before_the_first_game_and_a_merged_period_is_a_range():
    games = games_by_year({2000: 0, 2001: 30, 2002: 10, 2003: 10})
    report, row = invasion(games, Selection(periods=2))
    assert report.periods.select("period", "last").rows() == [(2000, 2001), (2002, 2003)]
    assert wording.describe_dates(report, row) == "First seen 2001, adopted 2001, peak 2001 (7.5%)."
    approach = joseki(games, Selection(periods=2), line=APPROACH).sequences.row(0, named=True)
    assert wording.describe_dates(report, approach) == (
        "First seen 2000, adopted 2000 to 2001, peak 2002 to 2003 (20%)."
    )


def test_a_line_that_is_older_than_its_curve_is_adopted_by_the_first_point():
    old = save("old.sgf", record(INVASION, date=1900))
    report, row = invasion([old, games_by_year({2000: 10, 2001: 20})])
    assert (
        wording.describe_dates(report, row) == "First seen 1900, adopted by 2000, peak 2001 (10%)."
    )


@pytest.mark.parametrize(("last", "abandoned"), [(5, None), (1, 2003)])
def test_a_line_that_is_still_common_is_not_abandoned(last, abandoned):
    _, row = invasion(games_by_year({2000: 50, 2001: 50, 2002: 6, 2003: last}))
    assert (row["adopted"], row["abandoned"]) == (2000, abandoned)


def test_examples_are_from_the_adoption_and_those_of_a_change_from_its_commoner_side():
    games = games_by_year({1939: 1, 2017: 0, 2018: 20, 2019: 45})
    report, row = invasion(games)
    assert (row["first_game"], row["examples_from"]) == (1, 2018)
    assert [example["game"] for example in row["examples"]] == [101, 102, 103]
    assert "Examples from 2018: game 101, 102, 103." in command("joseki", games)
    report = joseki(games, after=2017)
    assert dict(report.changes.select("vertices", "examples_from").rows()) == {
        INVASION: 2019,
        APPROACH: 2017,
    }
    assert wording.describe_comparison(report) == (
        "This compares 100 games (up to 2017) with 100 games (after 2017)."
    )


@pytest.mark.parametrize(
    ("here", "there", "status", "words"),
    [
        (["2016-12-31"], ["2017-09"], "earlier", "in 2017-09. It was played here before that, on"),
        (["2017"], ["1987-04-23", "2020"], "rediscovered", "It was played here later, in 2017."),
        (["2016-03-10"], ["2016-03-10"], "shared", "the dates do not say who was first"),
        (["2016-03"], ["2016", "2016-05"], "shared", "the dates do not say who was first"),
        (["2016", "2016-03"], ["2016-05"], "earlier", "played here before that"),
        (["2016", None], ["2017"], "earlier", "That leaves out 1 game without a date."),
        ([None], ["1987"], "shared", "first in 1987. Its games here have no dates"),
        (["2016"], [None], "shared", "Its games there have no dates"),
    ],
)
def test_who_was_first_goes_by_the_calendar_whatever_the_unit_of_time(here, there, status, words):
    players = {"black": "net-step-100", "white": "net-step-900"}
    games = save("games.sgf", *(record(INVASION, date=date, **players) for date in here))
    others = [record(APPROACH, date=1600), *(record(INVASION, date=date) for date in there)]
    report, row = invasion(games, reference=save("known.sgf", *others))
    assert (report.by, row["status"]) == ("steps", status)
    assert words in wording.describe_precedence(row)


def test_long_folder_names_are_numbered_and_explained_in_every_chart():
    for folder in (LONG, "short"):
        save(f"games/{folder}/a.sgf", record(INVASION), record(INVASION), record(APPROACH))
    report, row = invasion("games")
    assert row["first_seen"] == LONG
    assert wording.describe_dates(report, row).startswith("First seen in folder 1, peak in folder")
    for chart in sequences_chart(report, 1), discoveries_chart(report), style_chart(style("games")):
        assert chart.panels[0].x_axis.values.to_list() == [1, 2]
        assert f"Folder 1 is “{LONG}”. Folder 2 is “short”." in chart.caption
    printed = print_figure(discoveries_chart(report), 6)
    assert f"Folder 1 is “{LONG}”.\nFolder 2 is “short”." in printed.get_supxlabel()
    assert not printed.warnings


def test_the_marks_on_small_curves_are_explained():
    report, _ = invasion(games_by_year({2000: 10, 2001: 20}))
    assert describe_marks(sequences_chart(report, 1)) == [
        "Marks on the curves: a diamond for “adopted”, a cross for “peak”."
    ]


def test_style_gives_a_share_of_all_a_band_and_names_what_it_does_not_draw():
    records = [record(INVASION, date=year, winner="B") for year in [1900, 1901, *[2000, 2001] * 50]]
    chart = style_chart(style(save("games.sgf", *records)))
    (score,) = (panel.curves[0] for panel in chart.panels if panel.title == "Black's score")
    assert score.points.select("low", "y", "high").row(0) == pytest.approx((0.9287, 1, 1), 1e-4)
    assert chart.footnote == (
        "Not drawn: 2 periods with fewer than 50 games, from 1900 to 1901; "
        "“Margin of counted wins”, “Resignations” (no game gives a value)."
    )


def test_the_axis_says_what_a_share_is_of():
    games = games_by_year({2000: 1}, games=3)
    titles = [sequences_chart(count(games), 1).panels[0].y_title for count in (joseki, openings)]
    assert titles == ["Share of corners", "Share of games"]
