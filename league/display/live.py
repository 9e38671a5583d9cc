"""Show a command's choices and progress on stderr."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.text import Text

from goleague.analysis.formatting import duration, number, rating_interval
from goleague.league.display.standings import standings_table
from goleague.league.display.terminal import make_console, plain
from goleague.league.display.training import checkpoint_line, training_panel, training_summary
from goleague.league.progress import Progress, ProgressListener, TrainingProgress
from goleague.league.standings.standings import quick_standings
from goleague.selfplay.training.game_runner import Figures

_LIVE_ROWS = 12
_LOG_SECONDS = 10  # A line of progress is written this often when stderr is not a terminal.
_TRAINING_LOG_SECONDS = 60
_PAUSE_FACTOR = 50  # The table is kept this many times as long as it took to compute.


def _out_of(progress: Progress) -> str:
    if progress.total is None:
        return ""
    if progress.is_estimate and progress.in_play:
        step = 10 ** max(0, len(str(progress.total)) - 2)
        return f" of about {math.ceil(progress.total / step) * step:,}"
    return f"/{progress.total:,}"


def _summary(progress: Progress) -> str:
    parts = [f"{progress.counted:,}{_out_of(progress)} games"]
    if progress.in_play:
        parts.append(f"{progress.in_play} in play")
    if progress.moves:
        parts.append(f"{progress.played / progress.seconds:,.2f} games/s")
        parts.append(f"{progress.moves / progress.seconds:,.0f} moves/s")
    if not progress.in_play:
        parts.append(f"took {duration(progress.seconds)}")
    elif progress.seconds_left is not None:
        parts.append(f"about {duration(progress.seconds_left)} left")
    return ", ".join(parts)


class LiveDisplay(ProgressListener):
    """Redraws the progress in a terminal. Anywhere else, it writes a line now and then."""

    def __init__(self, console: Console, live: Live) -> None:
        self._console, self._live = console, live
        self._spinner = Spinner("dots", "Starting workers")
        self._compiled, self._stage = 0, ""
        self._table: RenderableType = ""
        self._rated_games, self._next_rating, self._next_line = 0, 0.0, 0.0
        self._league: Path | None = None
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

    def checking(self, done: int, total: int) -> None:
        self._status("Checking", f"{done} of {total} players")

    def playing(self, progress: Progress) -> None:
        if not self._console.is_terminal:
            self._status("Playing", _summary(progress))
            return
        self._refresh_table(progress)
        bar = ProgressBar(progress.total, progress.counted, width=60)
        self._live.update(Group("", self._table, "", bar, "", _summary(progress)))
        self._stage = "Playing"

    def finished(self, progress: Progress) -> None:
        if self._stage != "Waiting":  # Otherwise the pool changed, but no game was due.
            self._live.update("")
            self._stage, self._league = "", progress.league
        if progress.played:
            self.note(_summary(progress))

    def waiting(self, text: str, newest: Sequence[str] = ()) -> None:
        if self._stage == "Waiting":
            return
        if self._league and (now := quick_standings(self._league)).games:
            self._table = standings_table(now, _LIVE_ROWS)
            for row in now.players.drop_nulls("elo").iter_rows(named=True):
                if row["name"] in newest:
                    self.note(f"{row['name']}: {number(row['elo'])} Elo ({rating_interval(row)})")
        self._status("Waiting", text)
        self._live.update(Group("", self._table, "", self._spinner))

    def training(self, progress: TrainingProgress) -> None:
        if self._console.is_terminal:
            self._live.update(training_panel(progress))
        else:
            self._status("Training", training_summary(progress), _TRAINING_LOG_SECONDS)

    def checkpointed(self, figures: Figures) -> None:
        if not self._console.is_terminal:
            self.note(checkpoint_line(figures))

    def _refresh_table(self, progress: Progress) -> None:
        start = time.monotonic()
        if progress.counted > self._rated_games and start > self._next_rating:
            if progress.summary:
                self._table = plain(progress.summary())
            else:
                self._table = standings_table(quick_standings(progress.league), _LIVE_ROWS)
            self._rated_games = progress.counted
            self._next_rating = start + max(1, _PAUSE_FACTOR * (time.monotonic() - start))

    def _status(self, stage: str, text: str, interval: float = _LOG_SECONDS) -> None:
        self._spinner.update(text=plain(f"{stage}: {text}"))
        self._live.update(self._spinner)
        is_due = stage != self._stage or time.monotonic() > self._next_line
        self._stage = stage
        if is_due and not self._console.is_terminal:
            self._next_line = time.monotonic() + interval
            self.note(f"{stage}: {text}")


@contextmanager
def show_progress(quiet: bool) -> Iterator[ProgressListener]:
    """Give a listener that shows the progress, or one that shows nothing if `quiet`."""
    console = make_console(stderr=True)
    live = Live(console=console, transient=True, redirect_stdout=False, redirect_stderr=False)
    if console.is_terminal and not quiet:
        live.start()
    try:
        yield ProgressListener() if quiet else LiveDisplay(console, live)
    finally:
        live.stop()
