"""Print a comparison of methods."""

from collections.abc import Mapping
from typing import Any

import polars as pl
from rich.console import Console

from goleague.analysis.comparison import Comparison
from goleague.analysis.comparison_text import (
    UNITS,
    VERDICTS,
    reach_title,
    training_amount,
    training_span,
)
from goleague.analysis.formatting import counted, interval, number
from goleague.league.display.terminal import make_table, plain, print_warnings


def print_comparison(console: Console, comparison: Comparison) -> None:
    unit = UNITS.get(comparison.axis, "")
    point = (
        "the end of each run"
        if comparison.at is None
        else f"{training_amount(comparison.at)} {unit}"
    )
    console.print(plain(f"At {point}, from {counted(comparison.games, 'game')}", "bold"))
    table = make_table(["Method"], ["Seeds", "Elo", "95% interval"])
    for row in comparison.methods.iter_rows(named=True):
        table.add_row(
            plain(row["name"]),
            number(row["runs"]),
            number(row["elo"]),
            _interval(row, row["runs"] > 1),
        )
    console.print(table)
    zero = f"The scale has {comparison.zero}."
    if comparison.zero_error:
        zero += (
            f" That zero is known to ±{comparison.zero_error:,.0f} Elo. The intervals leave "
            "this out, since it would shift all methods alike."
        )
    console.print(plain(zero), soft_wrap=True)
    if len(comparison.differences):
        _print_differences(console, comparison.differences)
    if comparison.reach is not None:
        _print_reach(console, comparison.reach, unit)
    console.print()
    console.print(plain(comparison.advice, "bold"), soft_wrap=True)
    print_warnings(console, comparison.warnings)


def _print_differences(console: Console, differences: pl.DataFrame) -> None:
    table = make_table(["A", "B"], ["A − B", "95% interval", "p", "A is"])
    for row in differences.iter_rows(named=True):
        p_value = "" if row["p_value"] is None else f"{row['p_value']:.2g}"
        figures = (
            f"{row['elo']:+z,.0f}",
            _interval(row, bool(p_value)),
            p_value,
            VERDICTS[row["different"]],
        )
        table.add_row(plain(row["a"]), plain(row["b"]), *figures)
    console.print()
    console.print(table)
    if (tests := differences["p_value"].count()) > 1:
        console.print(f"The last column allows for the {tests} tests, by Holm's method.")


def _print_reach(console: Console, reach: pl.DataFrame, unit: str) -> None:
    goal = reach_title(unit, reach["level"][0])
    table = make_table(["Method"], [goal, "95% interval", "Seeds that got there"])
    for row in reach.iter_rows(named=True):
        span = training_span(row["low"], row["high"])
        table.add_row(
            plain(row["method"]), training_amount(row["at"]) or "not yet", span, str(row["runs"])
        )
    console.print()
    console.print(table)


def _interval(row: Mapping[str, Any], has_seeds: bool) -> str:
    return interval(row["low"], row["high"]) if has_seeds else "unknown"
