"""The error that users are meant to read."""


class LeagueError(Exception):
    """Bad input or a bad environment. Its text names the cause and the way out.

    A way out that names flags goes into `hint`, so that a page can show the `message` alone.
    """

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(f"{message} {hint}" if hint else message)
        self.message, self.hint = message, hint


class PlayerError(LeagueError):
    """One player cannot play. The others can."""


class InvalidOutputs(PlayerError):
    """A network ran, but gave NaN, infinity or a value out of range."""


class OutOfMemory(LeagueError):
    """The machine's fault, and never a player's."""


def describe(error: BaseException) -> str:
    """One line about an exception from code that is not ours."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    return f"{type(error).__name__}: {' '.join(lines[:2])}"[:400].removesuffix(": ")


def describe_exit(status: int) -> str:
    return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
