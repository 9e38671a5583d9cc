"""Standings and progress in a terminal. Users' text is never read as markup."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl
from rich import box
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Column, Table
from rich.text import Text

from goleague.league.observer import Observer, Progress
from goleague.league.standings import Standings

_LIVE_ROWS = 12
_LOG_SECONDS = 10  # Between lines of progress when stderr is not a terminal.
_TIME_COLUMNS = {"steps": "Steps", "training_games": "Trained on", "hours": "Hours"}


def plain(text: object, style: str = "") -> Text:
    """Text that can neither be markup nor move the cursor."""
    return Text("".join(c if c.isprintable() else "?" for c in str(text)), style)


def make_console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = 250  # A log should not fold names.
    return console


def standings_table(standings: Standings, limit: int | None = None) -> Table:
    players = standings.players if limit is None else standings.players.head(limit)
    grouped = len(standings.groups) > 1
    times = [c for c in _TIME_COLUMNS if c in players.columns and players[c].count()][:1]
    headings = ["Elo", "95% interval", "±Mean", "Games", "Score"]
    headings += [_TIME_COLUMNS[column] for column in times] + ["Group"] * grouped
    table = Table(
        Column("Player", overflow="fold"),
        *(Column(heading, justify="right", no_wrap=True) for heading in headings),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for row in players.iter_rows(named=True):
        cells = [
            _number(row["elo"]),
            _interval(row),
            _number(row["se_mean"] and 1.96 * row["se_mean"]),
            _number(row["games"]),
            "" if row["score"] is None else f"{row['score']:.0%}",
            *(_number(row[column], 2 if column == "hours" else 0) for column in times),
            *[_number(row["group"])] * grouped,
        ]
        table.add_row(plain(row["name"]), *cells, style="dim" * (row.get("role") == "baseline"))
    return table


def print_standings(console: Console, standings: Standings) -> None:
    console.print(standings_table(standings))
    groups = standings.groups.filter(pl.col("reference").is_not_null())
    console.print()
    for group in groups.iter_rows(named=True):
        text = f"Group {group['group']}: " * (len(standings.groups) > 1)
        text += f"Elo and intervals are relative to {group['reference']}."
        if group["black_advantage"] is not None:
            advantage, error = group["black_advantage"], 1.96 * group["black_advantage_se"]
            text += f" Black's advantage is {_number(advantage)} ± {_number(error)}."
        console.print(plain(text))
    has_pool = "role" in standings.players.columns and "checkpoint" in standings.players["role"]
    whose = "checkpoints'" if has_pool else "players'"
    console.print(f"{standings.games:,} games. ±Mean is the 95% error about the {whose} mean.")
    for warning in standings.warnings:
        console.print(plain(f"Note: {warning}", "yellow"))


def _number(value: float | None, digits: int = 0) -> str:
    return "" if value is None else f"{value:z,.{digits}f}"


def _interval(row: dict[str, Any]) -> str:
    if not row["se"]:
        return "" if row["se"] is None else "reference"
    low, high = _number(row["low"]), _number(row["high"])
    if low and high:
        return f"{low} to {high}"
    return f"over {low}" if low else f"under {high}" if high else "no limit"


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def _summary(progress: Progress) -> str:
    parts = [f"{progress.counted:,}/{progress.total:,} games"]
    if progress.in_play:
        parts.append(f"{progress.in_play} in play")
    if progress.moves:
        parts.append(f"{progress.played / progress.seconds:,.2f} games/s")
        parts.append(f"{progress.moves / progress.seconds:,.0f} moves/s")
    if not progress.in_play:
        parts.append(f"took {_duration(progress.seconds)}")
    elif progress.seconds_left is not None:
        parts.append(f"about {_duration(progress.seconds_left)} left")
    return ", ".join(parts)


class _Display(Observer):
    """Redraws itself in a terminal, and writes a line now and then anywhere else."""

    def __init__(self, console: Console, live: Live) -> None:
        self._console, self._live = console, live
        self._spinner = Spinner("dots", "Starting workers")
        self._compiled, self._stage = 0, ""
        self._table: RenderableType = ""
        self._rated_games, self._next_rating, self._next_line = 0, 0.0, 0.0
        live.update(self._spinner)

    def choice(self, topic: str, text: str) -> None:
        self._console.print(Text.assemble((f"{topic:<12}", "bold"), plain(text)))

    def note(self, text: str) -> None:
        self._console.print(plain(text))

    def warn(self, text: str) -> None:
        self._console.print(plain(text, "yellow"))

    def compiling(self, function: str) -> None:
        if not self._compiled:
            self.note("Compiling the kernels. This happens once, and takes under a minute.")
        self._compiled += 1
        self._status("Compiling", f"function {self._compiled}, {function}")

    def rehearsing(self, done: int, total: int) -> None:
        self._status("Rehearsing", f"{done} of {total} players")

    def playing(self, progress: Progress) -> None:
        if not progress.in_play:
            self._live.update("")
            if progress.played:
                self.note(_summary(progress))
        elif self._console.is_terminal:
            self._refresh_table(progress)
            bar = ProgressBar(progress.total, progress.counted, width=60)
            self._live.update(Group("", self._table, "", bar, "", _summary(progress)))
        else:
            self._status("Playing", _summary(progress))

    def _refresh_table(self, progress: Progress) -> None:
        """Rating gets a twentieth of the time at most, however large the league."""
        start = time.monotonic()
        if progress.counted > self._rated_games and start > self._next_rating:
            self._table = standings_table(progress.standings(), _LIVE_ROWS)
            self._rated_games = progress.counted
            self._next_rating = start + max(1, 20 * (time.monotonic() - start))

    def _status(self, stage: str, text: str) -> None:
        self._spinner.update(text=f"{stage}: {text}")
        is_due = stage != self._stage or time.monotonic() > self._next_line
        if is_due and not self._console.is_terminal:
            self._stage, self._next_line = stage, time.monotonic() + _LOG_SECONDS
            self.note(f"{stage}: {text}")


@contextmanager
def watching() -> Iterator[Observer]:
    console = make_console(stderr=True)
    live = Live(console=console, transient=True, redirect_stdout=False, redirect_stderr=False)
    if console.is_terminal:
        live.start()
    try:
        yield _Display(console, live)
    finally:
        live.stop()
