"""Consoles and tables for the terminal."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from goleague.selfplay.core.text_files import printable


def plain(text: object, style: str = "") -> Text:
    """Return text that is never read as markup and cannot move the cursor."""
    return Text(printable(str(text)), style)


def make_console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = 250  # Names in a log file should stay on one line.
    return console


def make_table(names: Iterable[str], figures: Iterable[str]) -> Table:
    """Return a table with left-aligned columns of `names`, then right-aligned ones of `figures`."""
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
