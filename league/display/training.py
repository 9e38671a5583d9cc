"""Shows a training run's losses and throughput in a terminal."""

from collections.abc import Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table

from goleague.analysis.formatting import duration
from goleague.league.display.terminal import make_table
from goleague.league.progress import TrainingProgress
from goleague.selfplay.training.game_runner import Figures

_ROWS = 8
_COLUMNS = {
    "games": ("Games", ","),
    "policy_loss": ("Policy", ".3f"),
    "value_loss": ("Value", ".3f"),
    "draw_loss": ("Draw", ".3f"),
    "ownership_loss": ("Owner", ".3f"),
    "held_out_accuracy": ("Accuracy", ".1%"),
    "held_out_value_error": ("Value error", ".3f"),
    "gate_score": ("Gate", ".0%"),
    "rival_score": ("Score", ".0%"),
    "resign": ("Resign", ".2f"),
    "game_length": ("Moves", ".0f"),
    "games_per_second": ("Games/s", ",.1f"),
}


def training_panel(progress: TrainingProgress) -> RenderableType:
    bar = ProgressBar(1, progress.share_done, width=60)
    table = history_table(progress.history[-_ROWS:]) if progress.history else ""
    return Group("", table, "", bar, "", training_summary(progress))


def history_table(rows: Sequence[Figures]) -> Table:
    shown = [key for key in _COLUMNS if key in rows[-1]]
    if "held_out_accuracy" in shown:
        shown.remove("game_length")  # It never changes, and the table must fit 80 columns.
    table = make_table(["Checkpoint"], [_COLUMNS[key][0] for key in shown])
    for row in rows:
        table.add_row(str(row["checkpoint"]), *(_cell(key, row.get(key)) for key in shown))
    return table


def checkpoint_line(row: Figures) -> str:
    """Return one row of the table as a line of text, for a log file."""
    cells = {_COLUMNS[key][0].lower(): _cell(key, row.get(key)) for key in _COLUMNS}
    figures = ", ".join(f"{heading} {cell}" for heading, cell in cells.items() if cell)
    return f"{row['checkpoint']}: {figures}"


def training_summary(progress: TrainingProgress) -> str:
    parts = [f"{progress.share_done:.0%}"]
    parts += [f"{name} loss {loss:.2f}" for name, loss in list(progress.losses.items())[:2]]
    if progress.moves:
        parts.append(f"{progress.moves / progress.seconds:,.0f} moves/s")
        parts.append(f"{progress.evaluations / progress.seconds:,.0f} evaluations/s")
    if (left := progress.seconds_left) is not None:
        parts.append(f"about {duration(left)} left")
    return ", ".join(parts)


def _cell(key: str, value: Any) -> str:
    return "" if value is None else format(value, _COLUMNS[key][1])
