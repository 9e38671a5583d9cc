"""An engine as a child process, whatever protocol it speaks."""

import os
import selectors
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from goleague.selfplay.core import reaper
from goleague.selfplay.core.errors import PlayerError, describe_exit
from goleague.selfplay.core.programs import find_program

LONGEST_REPLY = 1 << 20
MIN_START_SECONDS = 10
"""Loading a network may take longer than a move."""

_MOST_OUTPUT = 64 << 20  # An engine may write this many bytes to each stream during one command.
_TAIL = 300


class EngineProcess:
    """A running engine. It is killed, with a PlayerError, if it floods its output or closes it."""

    def __init__(self, command: Sequence[str]) -> None:
        command, pipe = [find_program(command[0]) or command[0], *command[1:]], subprocess.PIPE
        try:
            # Its own session keeps Ctrl-C from it, and lets a wrapper script be killed whole.
            self._process = subprocess.Popen(
                command, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except OSError as error:
            raise PlayerError(f"{command[0]} cannot be started ({error.strerror}).") from error
        reaper.watch(self._process.pid)
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._stdin, self._stdout = self._process.stdin, self._process.stdout
        self._stderr = self._process.stderr
        self._selector = selectors.PollSelector()
        self._selector.register(self._stdout, selectors.EVENT_READ)
        self._selector.register(self._stderr, selectors.EVENT_READ)
        self._unread = self._stderr_tail = b""
        self._command, self._written = "", {"stdout": 0, "stderr": 0}
        self.pid = self._process.pid

    @property
    def is_closed(self) -> bool:
        return self._stdin.closed

    def send(self, command: str) -> None:
        self._command, self._written = command, dict.fromkeys(self._written, 0)
        with suppress(BrokenPipeError):  # Reading will find out how it ended.
            self._stdin.write(os.fsencode(f"{command}\n"))

    def interrupt(self) -> None:
        """Kill the engine from another thread, which ends any wait for it."""
        if self._process.returncode is None:
            reaper.kill_group(self._process.pid)

    def close(self) -> None:
        if not self.is_closed:
            reaper.kill_group(self._process.pid)
            self._process.wait()
            reaper.forget(self._process.pid)
            for pipe in (self._stdin, self._stdout, self._stderr):
                pipe.close()

    def fail(self, cause: str, hint: str = "") -> NoReturn:
        self.close()
        tail = one_line(self._stderr_tail)
        raise PlayerError(f"{cause}. Its stderr ends: {tail}" if tail else f"{cause}.", hint)

    def time_out(self, command: str, seconds: float) -> NoReturn:
        self.fail(
            f"it did not answer {command!r} within {seconds:g} s",
            "If it is only slow, raise --move-timeout.",
        )

    def _read(self, deadline: float) -> None:
        """Wait until something arrives, at most until that `time.monotonic`. stderr comes first."""
        ready = {key.fileobj for key, _ in self._selector.select(deadline - time.monotonic())}
        if self._stderr in ready:
            logged = self._take("stderr", self._stderr.fileno())
            self._on_stderr(logged)
            self._stderr_tail = (self._stderr_tail + logged[-_TAIL:])[-_TAIL:]
            if not logged:
                self._selector.unregister(self._stderr)
        if self._stdout in ready:
            if not (data := self._take("stdout", self._stdout.fileno())):
                self.fail(f"it {self._how_it_ended()} during {self._command!r}")
            self._unread += data.replace(b"\r", b"")

    def _take(self, stream: str, descriptor: int) -> bytes:
        if (written := self._written[stream]) > _MOST_OUTPUT:
            self.fail(f"it flooded {stream} with {written >> 20} MB during {self._command!r}")
        data = os.read(descriptor, 1 << 16)
        self._written[stream] += len(data)
        return data

    def _on_stderr(self, logged: bytes) -> None:
        """A protocol whose engines report their searches there can read those."""

    def _how_it_ended(self) -> str:
        try:
            return describe_exit(self._process.wait(timeout=1))
        except subprocess.TimeoutExpired:
            return "closed its output"


def one_line(data: bytes) -> str:
    """Return the beginning of an engine's output as text that is safe to print."""
    text = "".join(c if c.isprintable() else " " for c in data[:_TAIL].decode(errors="replace"))
    return " ".join(text.split())
