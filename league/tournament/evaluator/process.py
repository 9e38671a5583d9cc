"""The process that rates a trainer's checkpoints. It runs as `python -m`, with their socket.

It ends, and its workers with it, when that socket closes or the trainer is gone.
"""

import os
import signal
import sys
import threading
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue

from goleague.league.config import league_folder
from goleague.league.progress import ProgressListener
from goleague.league.tournament.evaluator.messages import RatingJob, Submission
from goleague.league.tournament.evaluator.rater import Rater
from goleague.league.workers.messages import WorkerFailed, WorkerWarning
from goleague.selfplay.core.errors import LeagueError, describe
from goleague.selfplay.core.locks import locked

_POLL_SECONDS = 0.5


class _WarningSender(ProgressListener):
    """Passes warnings on to the trainer."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.latest = ""

    def warn(self, text: str) -> None:
        self._connection.send(WorkerWarning(text))
        self.latest = text


def _listen(connection: Connection, trainer: int, inbox: SimpleQueue[list[Submission]]) -> None:
    """A process that the trainer forked may keep the socket open, so watch the trainer too."""
    try:
        with suppress(EOFError, OSError):
            while os.getppid() == trainer:
                if connection.poll(_POLL_SECONDS):
                    inbox.put(connection.recv())
    finally:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def _serve(connection: Connection) -> None:
    trainer, path = connection.recv()
    sys.path += [folder for folder in path if folder not in sys.path]
    job: RatingJob = connection.recv()
    inbox: SimpleQueue[list[Submission]] = SimpleQueue()
    threading.Thread(target=_listen, args=(connection, trainer, inbox), daemon=True).start()
    listener = _WarningSender(connection)
    try:
        # After a kill, the rater of the trainer before this one may need a moment to end.
        with locked(league_folder(job.settings) / ".rater.lock", wait=True):
            for update in Rater(job, inbox, listener).updates():
                connection.send(update)
                listener.latest = ""
    except LeagueError as error:
        connection.send(WorkerFailed(f"{listener.latest} {error.message}".strip(), error.hint))
    except Exception as error:
        if os.environ.get("LEAGUE_DEBUG"):
            traceback.print_exc()
        connection.send(WorkerFailed(f"{describe(error)}.", "LEAGUE_DEBUG=1 shows where."))


def main() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's `&` has it ignored.
    with suppress(KeyboardInterrupt, EOFError, OSError):
        _serve(Connection(int(sys.argv[1])))
        signal.signal(signal.SIGINT, signal.SIG_IGN)


if __name__ == "__main__":
    main()
