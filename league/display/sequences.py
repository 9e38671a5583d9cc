"""Prints the results of `league openings` and `league joseki`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from rich.console import Console, Group
from rich.table import Column, Table
from rich.text import Text

from goleague.analysis.formatting import counted, number, percent, share
from goleague.analysis.openings import wording
from goleague.analysis.openings.sequences import NamedSequences, Sequences, SequencesWithStrategies
from goleague.analysis.timeline import time_label
from goleague.league.display.terminal import make_table, plain, print_warnings

_PERIODS, _ORDERS, _STRATEGY_PERIODS = 20, 4, 4


def print_sequences(console: Console, report: Sequences, changes_first: bool) -> None:
    where = f" on {report.size}×{report.size}"
    kind = "Corner sequences, shown top left," if report.region == "corner" else "Whole-board lines"
    if isinstance(report, NamedSequences):
        kind, where = "Openings", ""
    console.print(
        plain(f"{kind} in {counted(report.games, 'game')}{where}, by {report.by}", "bold")
    )
    parts = [_print_changes, _print_lines] if changes_first else [_print_lines, _print_changes]
    for part in (*parts, _print_strategies, _print_positions, _print_periods, _print_main_line):
        part(console, report)
    for league in report.matches if isinstance(report, NamedSequences) else ():
        console.print(plain(f"The new games are kept in {league}."), soft_wrap=True)
    print_warnings(console, report.warnings)


def _print_lines(console: Console, report: Sequences) -> None:
    table = Table.grid(Column(justify="right", no_wrap=True), Column(), padding=(0, 1))
    for rank, row in enumerate(report.sequences.iter_rows(named=True), start=1):
        examples = ", ".join(str(example["game"]) for example in row["examples"])
        lines = [
            [wording.describe_count(report, row), wording.describe_results(report, row)],
            [
                wording.describe_dates(report, row),
                examples and f"{wording.describe_examples(report, row)} game {examples}.",
            ],
            [wording.describe_precedence(row)],
            *([text] for text in wording.describe_study(report, row)),
        ]
        texts = (plain(" ".join(filter(None, line))) for line in lines if any(line))
        table.add_row(f"{rank}.", Group(_described(row), *texts))
    console.print()
    if report.sequences.is_empty():
        is_named = isinstance(report, NamedSequences) and report.counted_by != "line"
        console.print("No game has a named line." if is_named else f"No line has {_moves(report)}.")
        return
    console.print(table)
    console.print()
    notes = wording.define_count(report), wording.define_dates(report)
    for note in filter(None, (*notes, *wording.name_folders(report))):
        console.print(plain(note, "dim"))


def _print_changes(console: Console, report: Sequences) -> None:
    if not report.compared:
        return
    console.print("\nWhat rose and fell most", style="bold")
    console.print(plain(wording.describe_comparison(report)))
    table = make_table(["Line"], ["Before", "After", ""])
    for row in report.changes.iter_rows(named=True):
        way = wording.direction(row)
        table.add_row(_described(row), share(row["before"]), share(row["after"]), way)
    console.print(table if len(report.changes) else wording.NO_CHANGE)


def _print_strategies(console: Console, report: Sequences) -> None:
    """The last columns have the shares in a few periods, from the first to the last."""
    if not isinstance(report, SequencesWithStrategies):
        return
    drawn = report.periods.filter("drawn")["period"]
    periods = drawn.gather(_evenly(len(drawn), _STRATEGY_PERIODS) if len(drawn) > 1 else [])
    headings = ["Count", "Share", "Scores", *map(report.time.name, periods)]
    by_time = f", and their shares by {report.by}" * bool(len(periods))
    for group in report.groups:
        title = f"\n{group.title} in {wording.describe_players(report)}{by_time}"
        console.print(title, style="bold")
        table = make_table([""], headings)
        for row in report.strategies.filter(pl.col("count") > 0, group=group.name).to_dicts():
            frequency = report.strategy_frequency.filter(group=group.name, name=row["name"])
            shares = dict(frequency.select("period", "share").rows())
            figures = number(row["count"]), share(row["share"]), percent(row["score"])
            table.add_row(row["name"], *figures, *(share(shares.get(it, 0)) for it in periods))
        console.print(table if table.row_count else "Nobody has one.")
        console.print(plain(group.rule, "dim"))


def _print_positions(console: Console, report: Sequences) -> None:
    if report.positions is None:
        return
    console.print(f"\nPositions after {_moves(report)}", style="bold")
    table = make_table(["Commonest move orders"], ["Count", "Orders"])
    for row in report.positions.iter_rows(named=True):
        orders = (
            f"{report.analysis.line_text(o['moves'])} ({o['count']:,})"
            for o in row["orders"][:_ORDERS]
        )
        table.add_row("\n  ".join(orders), number(row["count"]), number(row["move_orders"]))
    console.print(table)


def _print_periods(console: Console, report: Sequences) -> None:
    periods = report.periods.filter(pl.col("favourite_count") > 1)
    if periods.is_empty():
        return
    shown = _evenly(len(periods), _PERIODS)
    some = f" ({len(shown)} of {len(report.periods):,} periods)" * (
        len(shown) < len(report.periods)
    )
    console.print(f"\nFavourite line of {_moves(report)}{some}", style="bold")
    table = make_table([report.by.title(), "Line"], ["Count", "Games", "Distinct", "Diversity"])
    for row in periods[shown].iter_rows(named=True):
        figures = (number(row[name]) for name in ("favourite_count", "games", "distinct"))
        period = time_label(row["period"], report.by)
        line = report.analysis.line_text(row["favourite"])
        table.add_row(plain(period), line, *figures, number(row["diversity"], 1))
    console.print(table)


def _print_main_line(console: Console, report: Sequences) -> None:
    if len(steps := report.main_line.filter(pl.col("count") * 100 >= pl.first("count"))):
        moves, count, _ = steps.row(-1)
        console.print(f"\nMain line: {report.analysis.line_text(moves)} ({count:,} times)")


def _evenly(count: int, most: int) -> list[int]:
    return list(map(round, np.linspace(0, count - 1, min(count, most)).tolist()))


def _moves(report: Sequences) -> str:
    return counted(report.length, "half-move" if report.analysis.counts_plies else "move")


def _described(row: Mapping[str, Any]) -> Text:
    remarks = filter(None, [wording.describe_name(row), wording.describe_status(row)])
    return Text.assemble(
        (row["vertices"], "bold"), *((f"\n  {remark}", "dim") for remark in remarks)
    )
