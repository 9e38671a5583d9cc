"""Makes sure that no engine outlives the process that started it, even after `kill -9`.

Run as a script, this file reads `+GROUP` and `-GROUP` lines, and when its input closes for any
reason it kills the process groups that are still listed. It imports the standard library only.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

_lock = threading.Lock()
_process: subprocess.Popen[bytes] | None = None


def kill_group(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def watch(group: int) -> None:
    _tell(f"+{group}\n")


def forget(group: int) -> None:
    if _process is not None:
        _tell(f"-{group}\n")


def reap() -> None:
    """Kill every listed group now, and wait until that is done."""
    global _process
    with _lock:
        if _process is not None:
            _process.communicate()
            _process = None


def _tell(line: str) -> None:
    global _process
    with _lock:
        if _process is None:
            command = [sys.executable, "-I", "-S", __file__]
            _process = subprocess.Popen(
                command, bufsize=0, stdin=subprocess.PIPE, start_new_session=True
            )
        assert _process.stdin is not None
        with suppress(BrokenPipeError):
            _process.stdin.write(line.encode())


def _main() -> None:
    groups = set()
    for line in sys.stdin:
        if int(line) > 0:
            groups.add(int(line))
        else:
            groups.discard(-int(line))
    for group in groups:
        kill_group(group)


if __name__ == "__main__":
    _main()
