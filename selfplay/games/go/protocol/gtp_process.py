"""A GTP engine as a child process, with a deadline on every command."""

import re
import time
from collections.abc import Sequence

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.games.go.protocol.presets import with_local_paths
from goleague.selfplay.players.engine_process import LONGEST_REPLY, EngineProcess, one_line

_REPLY = re.compile(rb"\s*([=?])\d*(.*?)\n[ \t]*\n", re.DOTALL)
_PLAYOUTS = re.compile(
    rb"^New playouts: (\d{1,15})\s*$| nodes, (\d{1,15}) playouts, ", re.MULTILINE
)
"""How KataGo and Leela Zero report a search on stderr."""


class GtpError(PlayerError):
    """A well-formed `?` reply. The engine is still usable, unlike after any other error."""


class GtpProcess(EngineProcess):
    """A running engine, which is also killed if it hangs or does not speak GTP."""

    def __init__(self, command: Sequence[str]) -> None:
        super().__init__(with_local_paths(command))
        self.playouts: list[int] = []
        """Those of each search that the engine has reported, until the caller clears them."""

    def ask(self, command: str, timeout: float) -> str:
        """Send a command and return the reply. Raises PlayerError after `timeout` seconds."""
        self.send(command)
        deadline = time.monotonic() + timeout
        while not (reply := _REPLY.match(self._unread)):
            if self._unread.lstrip()[:1] not in b"=?" or len(self._unread) > LONGEST_REPLY:
                text = one_line(self._unread[:80])
                self.fail(f"it answered {command!r} with {text!r}, which is not GTP")
            if time.monotonic() > deadline:
                self.time_out(command, timeout)
            self._read(deadline)
        self._unread = self._unread[reply.end() :]
        if reply[1] == b"?":
            raise GtpError(f"it refused {command!r}: {one_line(reply[2])}.")
        return reply[2].decode(errors="replace").strip()

    def _on_stderr(self, logged: bytes) -> None:
        """A line counts once it is whole. Its start may have come with an earlier read."""
        lines = (self._stderr_tail.rpartition(b"\n")[2] + logged).rpartition(b"\n")[0]
        self.playouts += [int(first or second) for first, second in _PLAYOUTS.findall(lines)]
