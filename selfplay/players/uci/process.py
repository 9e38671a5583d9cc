"""A UCI or USI engine as a child process, whose output is read a line at a time."""

import time
from collections import deque
from collections.abc import Iterator, Sequence

from goleague.selfplay.players.engine_process import LONGEST_REPLY, EngineProcess


class UciProcess(EngineProcess):
    """A running engine. The protocol says to ignore any line that is not understood."""

    def __init__(self, command: Sequence[str]) -> None:
        super().__init__(command)
        self._lines = deque[bytes]()

    def lines(self, deadline: float) -> Iterator[str]:
        """Yield each line that is not blank, until that `time.monotonic`."""
        is_late = False
        while self._lines or not is_late:
            if not self._lines:
                is_late = time.monotonic() > deadline  # It may be we who are late, so look again.
                self._read_lines(deadline)
            elif line := self._lines.popleft().decode(errors="replace").strip():
                yield line

    def ask(self, command: str, answer: str, timeout: float) -> list[str]:
        """Send a command, and return the lines that come before the `answer`."""
        self.send(command)
        before = deque[str](maxlen=10_000)
        for line in self.lines(time.monotonic() + timeout):
            if line == answer:
                return list(before)
            if line.lower() in ("=", "? unknown command"):
                self.fail(f"it answered {command!r} with {line!r}, as an engine for Go would")
            if line.lower().startswith("unknown command") and command in line:
                self.fail(f"it does not know the command {command!r}, so it plays another game")
            before.append(line)
        return self.time_out(command, timeout)

    def discard_output(self) -> None:
        """Drop the lines that have come so far."""
        self._read_lines(time.monotonic())
        self._lines.clear()

    def _read_lines(self, deadline: float) -> None:
        self._read(deadline)
        *lines, self._unread = self._unread.split(b"\n")
        self._lines += lines
        if len(self._unread) > LONGEST_REPLY:
            self.fail(f"it flooded stdout with a line of over 1 MB during {self._command!r}")
