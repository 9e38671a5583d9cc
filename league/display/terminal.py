"""Consoles, tables and numbers."""

import math
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from goleague.selfplay.core.text_files import printable


def plain(text: object, style: str = "") -> Text:
    """Text that can neither be markup nor move the cursor."""
    return Text(printable(str(text)), style)


def make_console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = 250  # A log should not fold names.
    return console


def make_table(names: Iterable[str], figures: Iterable[str]) -> Table:
    return Table(
        *(Column(heading, overflow="fold") for heading in names),
        *(Column(heading, justify="right", no_wrap=True) for heading in figures),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )


def print_warnings(console: Console, warnings: Iterable[str]) -> None:
    for warning in warnings:
        console.print(plain(f"Note: {warning}", "yellow"), soft_wrap=True)


def number(value: float | None, digits: int = 0) -> str:
    return "" if value is None else f"{value:z,.{digits}f}"


def percent(value: float | None) -> str:
    return "" if value is None else f"{value:.0%}"


def share(value: float) -> str:
    """With two digits, however small."""
    digits = min(max(1 - math.floor(math.log10(100 * value)), 0), 4) if value else 0
    return f"{value:.{digits}%}"


def interval(low: float | None, high: float | None) -> str:
    start, end = number(low), number(high)
    if start and end:
        return f"{start} to {end}"
    return f"over {start}" if start else f"under {end}" if end else "no limit"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def cost(cpu_hours: float, gpu_hours: float) -> str:
    hours = {"CPU": cpu_hours} | ({"GPU": gpu_hours} if gpu_hours else {})
    return " and ".join(f"{n:,.{3 if n < 0.1 else 2}f} {kind} hours" for kind, n in hours.items())
