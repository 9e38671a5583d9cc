"""A printed chart says what the same chart says on a screen."""

import polars as pl

from goleague.analysis.charts.chart import Chart, Curve, CurvePanel
from goleague.analysis.charts.cross_table import scores_chart
from goleague.analysis.charts.x_axis import XAxis
from goleague.analysis.printing.layout import print_figure


def printed(curve):
    panel = CurvePanel(x_axis=XAxis.of(curve.points["x"], "Steps", False), curves=[curve])
    return print_figure(Chart(title="", panels=[panel]), 3.25).axes[0]


def test_a_band_has_a_gap_where_nothing_was_measured():
    y = pl.Series([1.0, 2, None, 3, None, 4, 5])
    points = pl.DataFrame({"x": range(7), "y": y, "low": y - 1, "high": y + 1})
    bar, band = printed(Curve(points)).collections
    assert [set(path.vertices[:, 0]) for path in band.get_paths() if len(path) > 5] == [
        {0, 1},
        {5, 6},
    ]
    assert [segment.tolist() for segment in bar.get_segments()] == [[[3, 2], [3, 4]]]


def test_minor_points_are_pale():
    points = pl.DataFrame({"x": [0, 1], "y": [0.0, 1]})
    (line,) = printed(Curve(points, mode="points", is_minor=True)).lines
    assert line.get_alpha() < 0.5


def test_a_cross_table_has_each_score_in_its_row_and_frames_a_surprise():
    pairs = pl.DataFrame(
        [("a", "b", 0.75, True), ("b", "a", 0.25, False), ("a", "unlisted", 1.0, False)],
        ["name", "opponent", "score", "surprising"],
        orient="row",
    ).with_columns(games=4, expected=0.5)
    players = pl.DataFrame({"name": ["b", "a"], "curve": "run", "steps": [1, 2]})
    axes = print_figure(scores_chart(pairs, players), 3.25).axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["b · 1", "a · 2"]
    assert {it.get_position(): it.get_text() for it in axes.texts} == {(0, 1): "75", (1, 0): "25"}
    assert [bool(cell.get_linewidth()) for cell in axes.patches] == [True, False]
