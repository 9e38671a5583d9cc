"""A GTP engine as a child process, with a deadline on every command."""

import os
import re
import selectors
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from goleague.selfplay.core import reaper
from goleague.selfplay.core.errors import PlayerError, describe_exit
from goleague.selfplay.games.go.protocol.presets import with_local_paths

_MAX_REPLY = 1 << 20
_MAX_STDERR = 64 << 20  # An engine may write this many bytes during one command.
_TAIL = 300
_REPLY = re.compile(rb"\s*([=?])\d*(.*?)\n[ \t]*\n", re.DOTALL)
_PLAYOUTS = re.compile(
    rb"^New playouts: (\d{1,15})\s*$| nodes, (\d{1,15}) playouts, ", re.MULTILINE
)
"""How KataGo and Leela Zero report a search on stderr."""


class GtpError(PlayerError):
    """A well-formed `?` reply. The engine is still usable, unlike after any other error."""


class GtpProcess:
    """A running engine. It is killed if it hangs, floods its output or does not speak GTP."""

    def __init__(self, command: Sequence[str]) -> None:
        command, pipe = with_local_paths(command), subprocess.PIPE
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
        self.pid = self._process.pid
        self.playouts: list[int] = []
        """Those of each search that the engine has reported, until the caller clears them."""

    @property
    def is_closed(self) -> bool:
        return self._stdin.closed

    def ask(self, command: str, timeout: float) -> str:
        """Send a command and return the reply. Raises PlayerError after `timeout` seconds."""
        with suppress(BrokenPipeError):  # Reading will find out how it ended.
            self._stdin.write(f"{command}\n".encode())
        deadline, stderr_bytes = time.monotonic() + timeout, 0
        while not (reply := _REPLY.match(self._unread)):
            if self._unread.lstrip()[:1] not in b"=?" or len(self._unread) > _MAX_REPLY:
                text = _printable(self._unread[:80])
                self._fail(f"it answered {command!r} with {text!r}, which is not GTP")
            if stderr_bytes > _MAX_STDERR:
                self._fail(f"it flooded stderr with {stderr_bytes >> 20} MB during {command!r}")
            if time.monotonic() > deadline:
                self._fail(
                    f"it did not answer {command!r} within {timeout:g} s",
                    "If it is only slow, raise --move-timeout.",
                )
            stderr_bytes += self._read(command, deadline)
        self._unread = self._unread[reply.end() :]
        text = reply[2].decode(errors="replace").strip()
        if reply[1] == b"?":
            raise GtpError(f"it refused {command!r}: {_printable(reply[2][:_TAIL])}.")
        return text

    def interrupt(self) -> None:
        """Kill the engine from another thread, which ends any `ask` under way."""
        if self._process.returncode is None:
            reaper.kill_group(self._process.pid)

    def close(self) -> None:
        if not self.is_closed:
            reaper.kill_group(self._process.pid)
            self._process.wait()
            reaper.forget(self._process.pid)
            for pipe in (self._stdin, self._stdout, self._stderr):
                pipe.close()

    def _read(self, command: str, deadline: float) -> int:
        """Read what has arrived, stderr first. Returns how many bytes came on stderr."""
        ready = {key.fileobj for key, _ in self._selector.select(deadline - time.monotonic())}
        logged = b""
        if self._stderr in ready:
            logged = os.read(self._stderr.fileno(), 1 << 16)
            self._note_playouts(logged)
            self._stderr_tail = (self._stderr_tail + logged[-_TAIL:])[-_TAIL:]
            if not logged:
                self._selector.unregister(self._stderr)
        if self._stdout in ready:
            if not (data := os.read(self._stdout.fileno(), 1 << 16)):
                self._fail(f"it {self._how_it_ended()} during {command!r}")
            self._unread += data.replace(b"\r", b"")
        return len(logged)

    def _note_playouts(self, logged: bytes) -> None:
        """A line counts once it is whole. Its start may have come with an earlier read."""
        lines = (self._stderr_tail.rpartition(b"\n")[2] + logged).rpartition(b"\n")[0]
        self.playouts += [int(first or second) for first, second in _PLAYOUTS.findall(lines)]

    def _how_it_ended(self) -> str:
        try:
            return describe_exit(self._process.wait(timeout=1))
        except subprocess.TimeoutExpired:
            return "closed its output"

    def _fail(self, cause: str, hint: str = "") -> NoReturn:
        self.close()
        tail = _printable(self._stderr_tail)
        raise PlayerError(f"{cause}. Its stderr ends: {tail}" if tail else f"{cause}.", hint)


def _printable(data: bytes) -> str:
    text = "".join(c if c.isprintable() else " " for c in data.decode(errors="replace"))
    return " ".join(text.split())
