"""The table of what each player's moves cost."""

from collections.abc import Iterator

import polars as pl
from rich.console import Console

from goleague.analysis.costs import ESTIMATE
from goleague.analysis.formatting import number
from goleague.league.display.terminal import make_table, plain

_HEADINGS = {
    "positions_per_second": "Positions/s",
    "cpu_seconds_per_move": "CPU s/move",
    "gpu_seconds_per_move": "GPU s/move",
    "joules_per_move": "J/move",
}
_SOURCES = {
    ESTIMATE: "Joules with a ~ are an estimate from --watts.",
    "rapl": "Joules are from the CPUs' counters (RAPL).",
    "nvml": "A GPU's joules are from its counter (NVML), and leave out the CPUs.",
    "rapl+nvml": "Joules on a GPU are from its counter (NVML) and the CPUs' (RAPL).",
}


def cost_headings(players: pl.DataFrame) -> dict[str, str]:
    """Return by column the heading of each cost that some player has."""
    return {c: text for c, text in _HEADINGS.items() if c in players and (players[c] > 0).any()}


def cost_cells(player: dict[str, object], columns: dict[str, str]) -> Iterator[str]:
    for column in columns:
        is_estimate = column == "joules_per_move" and player["joules_source"] == ESTIMATE
        value = player[column]
        yield "~" * is_estimate + _three_digits(value) if isinstance(value, float) else ""


def cost_notes(players: pl.DataFrame) -> Iterator[str]:
    """Say where the joules come from, and what they leave out."""
    if "joules_per_move" not in cost_headings(players):
        return
    yield from (text for source, text in _SOURCES.items() if source in players["joules_source"])
    if players.drop_nulls("joules_per_move")["gpu_seconds_per_move"].null_count():
        yield "An external engine's joules leave out any GPU that it uses."


def print_costs(console: Console, players: pl.DataFrame) -> None:
    """Print a table of the players' costs alone, or nothing if none is known."""
    if columns := cost_headings(players):
        table = make_table(["Player"], columns.values())
        for row in players.iter_rows(named=True):
            table.add_row(plain(row["name"]), *cost_cells(row, columns))
        console.print()
        console.print(table)
        for note in cost_notes(players):
            console.print(note)


def _three_digits(value: float) -> str:
    if not value or value >= 100:
        return number(value)
    return number(value, 2 - int(f"{value:.2e}".partition("e")[2]))
