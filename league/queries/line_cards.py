"""Openings and joseki as the dashboard and the report show them: a card for each line."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import plotly.graph_objects as go
import polars as pl

from goleague.analysis.charts import games as charts
from goleague.analysis.charts.chart import Chart, CurvePanel
from goleague.analysis.charts.openings import openings_chart
from goleague.analysis.charts.strategies import strategy_chart
from goleague.analysis.diagram import Diagram
from goleague.analysis.figures.games import describe_marks, plot_discoveries, plot_frequency
from goleague.analysis.openings import wording
from goleague.analysis.openings.preferred import MOST_STUDIED
from goleague.analysis.openings.sequences import (
    NamedSequences,
    OpeningQuery,
    Sequences,
    SequencesWithStrategies,
    diagram_of,
)
from goleague.league.queries import summaries
from goleague.league.queries.league_view import LeagueView, cached_in_view
from goleague.league.queries.opening_results import with_results
from goleague.league.queries.selection import Selection
from goleague.selfplay.networks.loader import Loader

_POPULAR = 6


class LineCard(NamedTuple):
    """All that is shown of one line."""

    row: Mapping[str, Any]
    title: str
    status: str
    """How it stands to the reference, if there is one."""
    facts: Sequence[str]
    examples: str
    """The words that introduce the row's examples."""
    diagram: Diagram
    curve: go.Figure


class LineCards(NamedTuple):
    """Some cards, and the same lines as one chart for print."""

    report: Sequences
    cards: Sequence[LineCard]
    chart: Chart
    printed: Chart | None = None
    """What to print, if that says more than the `chart`."""

    @property
    def remarks(self) -> list[str]:
        """How to read the cards, and what their curves leave out."""
        notes = [wording.define_count(self.report), *self.chart.notes, *describe_marks(self.chart)]
        return replace(self.chart, notes=list(dict.fromkeys(filter(None, notes)))).remarks

    @property
    def frequencies(self) -> pl.DataFrame:
        names = {card.row["moves"]: card.row["vertices"] for card in self.cards}
        shown = self.report.frequency.filter(pl.col("moves").is_in(list(names)))
        return shown.with_columns(vertices=pl.col("moves").replace(names))


class StrategyCards(NamedTuple):
    """One group of strategies, such as the castles of shogi."""

    chart: Chart
    table: pl.DataFrame
    """It has those that anybody chose, the commonest first."""


class Discoveries(NamedTuple):
    """When each line was found, for a page and for print."""

    figure: go.Figure
    chart: Chart


@cached_in_view(8)
def popular_openings(league: LeagueView, selection: Selection, length: int) -> LineCards:
    query = OpeningQuery(length=length, top=_POPULAR)
    return dated_cards(league.sequences(selection, False, query, None))


@cached_in_view(8)
def named_openings(
    league: LeagueView,
    selection: Selection,
    top: int,
    wanted: tuple[str, ...],
    pair: tuple[str, str] | None,
    prefers: bool = False,
    loader: Loader | None = None,
) -> LineCards:
    """Return the commonest named openings, or else those that `--opening` would find.

    With a `pair`, they have the first player's results against the second, in all their games.
    With `prefers`, they have the line that this player or else the last checkpoint prefers.
    """
    query = OpeningQuery(top=top, opening=wanted, sort="count")
    report = league.sequences(selection, False, query, None)
    assert isinstance(report, NamedSequences)
    unknown: list[str] = []
    if prefers:
        counted = report
        report = _with_preferred_lines(league, counted, selection, pair and pair[0], loader)
        unknown = [text for text in report.warnings if text not in counted.warnings]
    if pair:
        with league.open_games() as source:
            report = with_results(replace(report, player=pair[0]), source, pair[:1], pair[1])
    cards = dated_cards(report)
    chart = replace(cards.chart, notes=[*cards.chart.notes, *unknown])
    return cards._replace(chart=chart, printed=openings_chart(report, MOST_STUDIED))


@cached_in_view(8)
def strategy_cards(league: LeagueView, selection: Selection) -> list[StrategyCards]:
    """Return each group of the game's strategies. Most games have none."""
    if not league.analysis(None).has_strategies:
        return []
    report = league.sequences(selection, False, OpeningQuery(top=1), None)
    assert isinstance(report, SequencesWithStrategies)
    chosen = report.strategies.filter(pl.col("count") > 0)
    return [
        StrategyCards(strategy_chart(report, group), chosen.filter(group=group.name).drop("group"))
        for group in report.groups
    ]


@cached_in_view(8)
def joseki_cards(
    league: LeagueView,
    selection: Selection,
    top: int,
    is_named: bool,
    reference: LeagueView | None,
    anchor: str | None,
) -> tuple[LineCards, Discoveries | None]:
    """Return the most interesting joseki or the commonest named ones, and when each was found."""
    query = OpeningQuery(top=top, sort="count" if is_named else "time", known=is_named)
    report = league.sequences(selection, True, query, reference)
    report = replace(report, sequences=report.sequences.filter(pl.col("count") > 0).head(top))
    return dated_cards(report), discoveries(league, selection, report, anchor)


@cached_in_view(8)
def changed_lines(
    league: LeagueView, selection: Selection, in_corners: bool, top: int, after: str | None
) -> LineCards:
    """Return the `changes` of `--after`. Without a time, two halves are compared."""
    report = league.sequences(selection, in_corners, OpeningQuery(top=top, after=after), None)
    chart = charts.changes_chart(report)
    cards = [
        _card(report, row, chart, index, [wording.describe_change(report, row)])
        for index, row in enumerate(report.changes.iter_rows(named=True))
    ]
    return LineCards(report, cards, chart)


def dated_cards(report: Sequences) -> LineCards:
    """Return a card for each of the report's `sequences`."""
    chart = charts.sequences_chart(
        replace(report, changes=report.changes.clear()), len(report.sequences)
    )
    cards = []
    for index, row in enumerate(report.sequences.iter_rows(named=True)):
        facts = [wording.describe_count(report, row), wording.describe_results(report, row)]
        facts += wording.describe_study(report, row) if isinstance(report, NamedSequences) else []
        facts += [wording.describe_dates(report, row), wording.describe_precedence(row)]
        cards.append(_card(report, row, chart, index, facts))
    return LineCards(report, cards, chart)


def discoveries(
    league: LeagueView, selection: Selection, report: Sequences, anchor: str | None
) -> Discoveries | None:
    """Return None if no line has a date. If time is in steps, the figure has the Elo curve too."""
    if not report.sequences["first_seen"].count():
        return None
    chart, checkpoints = charts.discoveries_chart(report), pl.DataFrame()
    if report.by == "steps":
        checkpoints = summaries.checkpoints_behind(league, selection, anchor).drop_nulls(
            ["steps", "elo"]
        )
    return Discoveries(plot_discoveries(_panel(chart, 0), checkpoints), chart)


def _with_preferred_lines(
    league: LeagueView,
    report: NamedSequences,
    selection: Selection,
    player: str | None,
    loader: Loader | None,
) -> NamedSequences:
    from goleague.league.queries.opening_study import StudyQuery, study_openings

    selection = replace(selection, player=player or selection.player)
    with league.open_games() as source:
        return study_openings(
            report, source, selection, StudyQuery(None, None, None, loader, "cpu")
        )


def _card(
    report: Sequences, row: Mapping[str, Any], chart: Chart, index: int, facts: list[str]
) -> LineCard:
    diagram = diagram_of(report, row["moves"])
    if report.analysis.notation and row["name"]:  # Its board does not show the order of its moves.
        facts = [f"{row['vertices']}.", *facts]
    return LineCard(
        row=row,
        title=f"{index + 1}. {wording.title_of(row)}",
        status=wording.describe_status(row),
        facts=list(filter(None, facts)),
        examples=wording.describe_examples(report, row),
        diagram=diagram,
        curve=plot_frequency(_panel(chart, index)),
    )


def _panel(chart: Chart, index: int) -> CurvePanel:
    panel = chart.panels[index]
    assert isinstance(panel, CurvePanel)
    return panel
