"""Locks on files, which the system releases when their process ends."""

from typing import IO, Any

try:
    import fcntl
except ImportError:
    raise ImportError(
        "league runs on Linux and macOS, so on Windows install it inside WSL (`wsl --install`)."
    ) from None


def lock(file: IO[Any], *, wait: bool) -> None:
    """Held until the file is closed. Without `wait`, a taken lock raises BlockingIOError."""
    fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
