"""Print the results of `league experiment`."""

from rich.console import Console

from goleague.analysis.formatting import number
from goleague.league.display.comparison import print_comparison
from goleague.league.display.terminal import make_table, plain, print_warnings
from goleague.league.experiments.runner import Experiment


def print_experiment(console: Console, experiment: Experiment) -> None:
    console.print(plain(experiment.title, "bold"))
    if experiment.comparison:
        print_comparison(console, experiment.comparison)
        return
    table = make_table(["Player"], ["Elo", "95% error", "Games", "ms a move"])
    for row in experiment.points.iter_rows(named=True):
        figures = (number(row[column]) for column in ("elo", "error", "games"))
        table.add_row(
            plain(row["name"]), *figures, number(row["seconds"] and 1000 * row["seconds"], 2)
        )
    console.print(table)
    console.print("The ratings and their errors are relative to the mean of these players.")
    print_warnings(console, experiment.warnings)
