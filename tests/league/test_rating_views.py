"""What the pages of ratings and the report say, asked of the queries that they share."""

import html
import math
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest
from plotly.graph_objects import Figure

from goleague import league
from goleague.analysis.figures.parts import Subplot
from goleague.analysis.printing.layout import print_figure
from goleague.league.queries import charts, summaries
from goleague.league.queries.elo_progress import axes_for, elo_progress
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.method_comparison import ComparisonQuery, compared
from goleague.league.queries.rating_choice import RatingChoice, chosen_standings, rating_options
from goleague.league.store.lock import has_writer
from goleague.league.store.schema import FILE
from goleague.league.store.writer import write_league
from goleague.selfplay import LeagueError
from goleague.selfplay.core.locks import locked
from support.pages import REFERENCE
from support.rated_leagues import baseline, checkpoints, rated_league
from support.records import command, random_moves, record, save


def view_of(*groups, **options):
    return LeagueView(rated_league("league", *groups, **options))


def progress_of(view, axis="steps", **choices):
    return elo_progress(view, RatingChoice(**choices), 0, axis, False)


def names_in(progress):
    lines = (it for it in progress.figure.data if it.customdata and it.name is not None)
    return {name for trace in lines for name in trace.customdata}


def imported(results, size=5):
    games = [
        record(random_moves(size, n, 8), size, black=black, white=white, winner=winner)
        for n, (black, white, winner) in enumerate(results)
    ]
    return LeagueView(league.import_games(save("a.sgf", *games), "league").league)


def test_one_run_has_its_own_headline_and_regressions_and_keeps_its_colour():
    view = view_of([*checkpoints("a", [0, 700, 100]), *checkpoints("b", [50, 200, 400])], games=30)
    both, alone = progress_of(view), progress_of(view, run="b")
    assert (both.headline[1], both.regressions["name"].to_list()) == ("a/100", ["a/200"])
    assert (alone.headline[1], len(alone.regressions)) == ("b/200", 0)
    assert names_in(alone) == {"b/0", "b/100", "b/200"}
    colours = [
        next(it.line.color for it in drawn.figure.data if "b/0" in (it.customdata or ()))
        for drawn in (both, alone)
    ]
    assert colours[0] == colours[1] == "#D55E00"
    warnings = [chosen_standings(view, RatingChoice(run=run)).warnings for run in "ab"]
    assert ["Regression" in str(it) for it in warnings] == [True, False]


def test_a_regressions_interval_is_that_of_its_warning():
    view = view_of(checkpoints("a", [0, 700, 100]), games=30)
    _, _, drop, low, high = progress_of(view).regressions.row(0)
    assert f"{drop:,.0f} ± {high - drop:,.0f} Elo" in str(view.standings(None, None).warnings)
    assert low == pytest.approx(2 * drop - high)


def test_the_first_imported_checkpoint_is_the_zero_of_pages_and_commands():
    view = imported([("step-300", "step-200", "B"), ("step-200", "step-100", "W")])
    assert rating_options(view, None).usual_zero == "step-100"
    assert league.rate("league").groups["reference"].to_list() == ["step-100 = 0"]


def test_a_checkpoint_without_steps_is_named_and_has_another_axis():
    final = {"name": "a/final", "elo": 500, "role": "checkpoint", "run": "a", "steps": None}
    view = view_of([*checkpoints("a", [0, 100, 200]), final])
    said = progress_of(view).notes[1]
    assert said.startswith("Not drawn: a/final (steps unknown). The strongest, a/final, is among")
    assert axes_for(view.standings(None, None), 0) == ["steps", "order"]
    by_order = progress_of(view, "order")
    assert ("a/final" in names_in(by_order), by_order.notes[1:]) == (True, [])


def test_a_run_without_hours_is_named_and_the_other_keeps_its_colour():
    timed = [it | {"hours": it["steps"] / 50} for it in checkpoints("b", [50, 150, 250])]
    untimed = [it | {"hours": None} for it in checkpoints("a", [0, 100])]
    progress = progress_of(view_of(untimed + timed), "hours")
    assert "Not drawn: a/0, a/100 (hours unknown)." in progress.notes[1]
    assert [curve.style for curve in progress.chart.panels[0].curves] == [1]


def test_fourteen_runs_are_told_apart_and_a_fifteenth_is_named():
    runs = [it for n in range(15) for it in checkpoints(f"run{n}", [n, 100 + n])]
    view = view_of(runs, games=2, reach=3)
    progress = progress_of(view)
    lines = [(it.line.color, it.line.dash) for it in progress.figure.data if it.showlegend]
    assert len(set(lines)) == 14
    assert "run14 (a figure holds 14 curves)" in progress.notes[1]
    assert names_in(progress_of(view, run="run14")) == {"run14/0", "run14/100"}


def test_checkpoints_with_few_games_are_drawn_off_the_line():
    results = [(n // 2, 20, "BW"[n % 2]) for n in range(24)]  # The first twelve play twice.
    results += [(20 + n % 12, 20 + (n + 1) % 12, "BW"[n % 5 % 2]) for n in range(72)]
    view = imported([(f"step-{black}", f"step-{white}", won) for black, white, won in results])
    progress = progress_of(view)
    assert len(names_in(progress)) == 24
    assert [(it.mode, len(it.points)) for it in progress.chart.panels[0].curves] == [
        ("line", 12),
        ("points", 12),
    ]
    assert "fewer than 10 games: 12 checkpoints" in progress.notes[0]
    printed = print_figure(progress.chart, 3.25).axes[0].lines
    assert [len(line.get_xdata()) for line in printed[:2]] == [12, 12]
    notes = summaries.player_tables(view, RatingChoice()).notes
    assert "Not listed: 12 players with fewer than 10 games." in notes


def test_a_band_without_an_upper_limit_reaches_the_top_in_arrows():
    progress = progress_of(view_of(checkpoints("a", [0, 2000, 2100])))
    assert progress.chart.panels[0].curves[0].points["high"].to_list() == [0, math.inf, math.inf]
    band, _, arrows = progress.figure.data
    top = progress.figure.layout.yaxis.range[1]
    assert (band.y[1:3], arrows.y, arrows.marker.symbol) == ((top, top), (top, top), "arrow-up")
    assert len({trace.legendgroup for trace in progress.figure.data}) == 1


def test_a_band_does_not_bridge_what_was_not_measured():
    subplot, y = Subplot(Figure()), pl.Series([1, 2, None, 4])
    subplot.curve(list("abcd"), y, (y - 1, y + 1))
    band = subplot.figure.data[0]
    assert (band.x, band.y) == ((*"abba", None, *"dd"), (2, 3, 1, 0, None, 5, 3))
    assert band.mode == "lines"


def test_a_baseline_is_placed_only_between_checkpoints_that_are_close():
    players = [*checkpoints("a", [0, 200, 900]), baseline("near", 100), baseline("far", 500)]
    progress = progress_of(view_of(players, games=30))
    assert progress.passed.rows() == [
        ("near", "a", "a/0", "a/100", 100),
        ("far", "a", "a/100", "a/200", 200),
    ]
    *_, diamond, bar = progress.figure.data
    assert (diamond.x, bar.x) == ((pytest.approx(50, abs=5),), (100, 200))
    assert bar.hovertext == "far is passed<br>between a/100<br>and a/200"


def test_the_cross_table_keeps_the_steps_of_long_names():
    names = [f"kata1-b18c384nbt-s{steps}-d3436340562" for steps in (6645609216, 6701234567)]
    view = imported([(*names, "B"), (*names, "W")])
    labels = charts.cross_table_chart(view, None, tuple(names)).layout.yaxis.ticktext
    assert [label.split()[1] for label in labels] == ["6,645,609,216", "6,701,234,567"]


def test_the_count_of_rated_games_explains_the_rest():
    view = LeagueView(REFERENCE)
    assert summaries.run_status(view)[0].startswith("28,286 games in all.")
    assert summaries.rated_games_sentence(view, None) == (
        "The ratings come from 26,052 of the 28,286 games. Not rated: 2,234 from self-play."
    )


def test_a_run_has_stopped_once_its_writer_is_gone():
    folder = rated_league("league", checkpoints("a", [0, 100]))
    with closing(sqlite3.connect(folder / FILE)) as connection, connection:
        ended = datetime.now(UTC) - timedelta(minutes=2)
        connection.execute("UPDATE games SET finished_at = ?", [ended.isoformat()])
    with write_league(folder) as writer:
        outlook = {"total": 80, "counted": 20, "is_estimate": False, "seconds_left": 3720}
        writer.save_settings({"outlook": outlook})
        playing, _ = summaries.run_status(view := LeagueView(folder))
    assert playing.endswith("The run is at 20 of 80, with about 60 min left.")
    stopped, share = summaries.run_status(view)
    assert stopped.endswith(
        "2 min ago. The run has stopped at 20 of 80. Repeat its command to go on."
    )
    assert share == 0.25


def test_a_look_at_the_lock_does_not_refuse_a_run(monkeypatch):
    folder = rated_league("league", checkpoints("a", [0, 100]))
    look = locked(folder / "league.lock", wait=False)
    look.__enter__()
    monkeypatch.setattr("time.sleep", lambda _: look.__exit__(None, None, None))
    with write_league(folder):
        assert has_writer(folder)
    assert not has_writer(folder)


def test_a_comparison_is_that_of_the_command_and_names_controls_for_flags():
    ends = {"big/1": 500, "big/2": 520, "big/3": 540, "small/1": 100, "small/2": 120}
    view = view_of([it for run, end in ends.items() for it in checkpoints(run, [0, end])], games=20)
    found = compared(view, ComparisonQuery(anchor="small/1/100"))
    same = league.compare("league", anchor={"small/1/100": 0})
    assert found.methods["elo"].to_list() == same.methods["elo"].to_list()
    assert found.headline.startswith("At 100 steps, big is better than small.")
    assert found.differences.select("lead", "verdict").rows() == [
        (round(same.differences["elo"][0]), "better")
    ]
    lone = compared(view, ComparisonQuery(group="(.*/1)"))
    assert lone.methods["95% interval"].to_list() == ["needs more seeds"] * 2
    assert "name their method with “Grouping”" in lone.advice
    for query, message in [({"at": "900"}, "^“At” 900 is outside"), ({"at": "x"}, "be a number")]:
        with pytest.raises(LeagueError, match=message):
            compared(view, ComparisonQuery(**query))


def test_the_report_has_every_group_and_follows_the_choices():
    linked = [*checkpoints("a", [0, 200]), *checkpoints("b", [50, 100])]
    rated_league("league", linked, checkpoints("c", [0, 300]))
    page = league.report("league").read_text().partition("</script>")[2]
    assert re.findall("<h3>(Group .*)</h3>", page) == [
        *("Group 0", "Group 1"),
        *("Group 0, relative to a/0 = 0", "Group 1, relative to c/0 = 0"),
    ]
    assert '"customdata":["c/0","c/100"]' in page
    command("report", "league", "--run=b", "--zero=b/100")
    page = html.unescape(Path("report.html").read_text())
    assert "<b>b/100</b>, at 0 Elo (the reference)" in page
    assert re.findall(r'<tr><td class="text">([^<]*)<td>', page) == ["b/100", "b/0"]
    with pytest.raises(LeagueError, match=r"no rated run 'd'\. Give --run one of a, b, c"):
        league.report("league", run="d")
    with pytest.raises(LeagueError, match=r"no rated player 'e'\. Give --zero one of mean"):
        league.report("league", zero="e")


def test_the_report_has_the_size_that_it_advises():
    imported([("ann", "bob", "B"), ("ann", "bob", "W")])
    imported([("cy", "di", "B")], size=9)
    command("report", "league", "--size=9", "--out=nine.html")
    page = Path("nine.html").read_text()
    assert re.findall(r'<tr><td class="text">([^<]*)<td>', page) == ["cy", "di"]
    assert "We rated 2 players from 1 game." in page
