"""The table of `league players`."""

import polars as pl
from rich.console import Console

from goleague.analysis.formatting import number
from goleague.league.display.costs import cost_cells, cost_headings, cost_notes
from goleague.league.display.terminal import make_table, plain


def print_players(console: Console, players: pl.DataFrame) -> None:
    costs = cost_headings(players)
    table = make_table(["Player", "Role"], ["Steps", "Games", *costs.values()])
    for row in players.iter_rows(named=True):
        name = plain(row["name"])
        if row["default_name"]:
            name.append(plain(f" (was {row['default_name']})", "dim"))
        role = plain(row["role"] + ", hidden" * row["hidden"])
        figures = number(row["steps"]), number(row["games"]), *cost_cells(row, costs)
        table.add_row(name, role, *figures, style="dim" * row["hidden"])
    console.print(table)
    for note in cost_notes(players):
        console.print(note)
    if players["hidden"].any():
        console.print("A hidden player's games are kept, and count in the others' ratings.")
