"""Reads a line's dates off its drawn curve, as the page tells a user to."""

from itertools import pairwise

import pytest

from goleague.analysis.charts.games import sequences_chart


def assert_dates_agree(report, corpus):
    timeline = corpus.timeline
    order = {time: place for place, time in enumerate(timeline.unit_labels)}
    periods = {row["period"]: row for row in report.periods.rows(named=True)}
    times_of = dict(zip(corpus.table["id"], timeline.units.tolist(), strict=True))

    def period_of(time):
        holds = (p for p, it in periods.items() if order[p] <= order[time] <= order[it["last"]])
        return None if time is None else next(holds)

    panels = sequences_chart(report, len(report.sequences)).panels
    for row, panel in zip(report.sequences.rows(named=True), panels, strict=True):
        curve = dict(panel.curves[0].points.select("period", "y").rows())
        games = dict(report.frequency.filter(moves=row["moves"]).select("period", "games").rows())
        top, points = max(curve.values(), default=0), list(curve)
        used = {p: curve[p] >= report.adoption and games[p] >= 5 for p in points}
        adopted = next((p for p, after in pairwise(points) if used[p] and used[after]), None)
        peak = next((p for p in points if curve[p] == top > 0), None)
        low = []
        while adopted is not None and curve[points[-1]] < min(report.adoption, top / 5):
            low.insert(0, points.pop())
        abandoned = low[0] if sum(periods[p]["games"] for p in low) >= 50 else None
        expected = {"adopted": adopted, "peak": peak, "abandoned": abandoned}
        assert {name: period_of(row[name]) for name in expected} == expected, row
        assert row["peak_share"] == (pytest.approx(top) if top else None)
        marks = {it.label.lower(): it.points["y"].item() for it in panel.curves[1:]}
        assert marks == {name: curve[p] for name, p in expected.items() if p is not None}

        assert period_of(row["first_seen"]) == next((p for p in games if games[p]), None)
        if row["first_seen"] is None:
            continue
        first, dates = order[row["first_seen"]], [row[name] for name in expected]
        assert all(first <= order[date] for date in dates if date is not None)
        assert first in times_of[row["first_game"]]
        shown = period_of(row["examples_from"])
        assert shown == next(p for p in (adopted, peak, shown) if p is not None)
        assert len(row["examples"]) == min(3, games[shown]) > 0
        span = range(order[shown], order[periods[shown]["last"]] + 1)
        assert all(any(t in span for t in times_of[it["game"]]) for it in row["examples"])
