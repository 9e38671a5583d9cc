"""The AlphaZero paper's figure of openings: each with its board, share, results and line."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from goleague.analysis.charts.chart import BarPanel, Chart, CurvePanel, OpeningPanel
from goleague.analysis.charts.games import sequences_chart
from goleague.analysis.charts.strategies import strategy_chart
from goleague.analysis.formatting import counted, share
from goleague.analysis.openings import wording
from goleague.analysis.openings.sequences import NamedSequences, SequencesWithStrategies
from goleague.analysis.results import OUTCOMES
from goleague.selfplay.core.colours import COLOUR_NAMES


def openings_chart(report: NamedSequences, most: int) -> Chart:
    dated = sequences_chart(replace(report, changes=report.sequences.clear()), most)
    panels = [
        _panel(report, row, curves)
        for row, curves in zip(report.sequences.iter_rows(named=True), dated.panels, strict=False)
        if isinstance(curves, CurvePanel)
    ]
    first_side = COLOUR_NAMES[report.analysis.game.first_side]
    key = f"Bars: {first_side}'s wins / draws / losses in these games."
    if report.opponent:
        key = f"Bars: wins / draws / losses of {report.player} against {report.opponent}."
    if report.visits:
        key += f" Preferred lines: {report.player}, at {counted(report.visits, 'visit')} a move."
    chart = replace(
        dated,
        panels=panels,
        is_wide=True,
        notes=[wording.define_count(report)],
        key=[f"Curves: share of games. {key}", *dated.key],
    )
    return _with_strategies(chart, report) if isinstance(report, SequencesWithStrategies) else chart


def _with_strategies(chart: Chart, report: SequencesWithStrategies) -> Chart:
    parts = [strategy_chart(report, group) for group in report.groups]
    omissions = dict.fromkeys(text for part in (chart, *parts) for text in part.omissions)
    return replace(
        chart,
        below=[it for part in parts for it in part.panels if isinstance(it, CurvePanel)],
        notes=[*chart.notes, *(group.rule for group in report.groups)],
        omissions=list(omissions),
    )


def _panel(report: NamedSequences, row: Mapping[str, Any], dated: CurvePanel) -> OpeningPanel:
    in_games = {
        f"For {COLOUR_NAMES[report.analysis.game.first_side]}": (
            row["wins"],
            row["draws"],
            row["losses"],
        )
    }
    bars = wording.results_by_colour(report, row) if report.opponent else in_games
    assert dated.diagram
    return OpeningPanel(
        title=wording.title_of(row),
        moves=row["vertices"] if row["name"] else wording.describe_name(row),
        count=f"{counted(row['count'], 'game')}, {share(row['share'])}",
        diagram=dated.diagram,
        shares=replace(dated, curves=dated.curves[:1], y_title="", diagram=None),
        results=BarPanel(title="", parts=OUTCOMES, bars=bars),
        line=f"Preferred: {line}" if (line := row.get("preferred_text")) else "",
    )
