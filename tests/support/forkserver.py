"""Workers forked from a process that has loaded torch and the kernels, which saves 3 s each.

A test's own process uses these. A command that a test starts uses fresh interpreters.
"""

import multiprocessing
import os
import subprocess
import sys
from multiprocessing import forkserver
from unittest.mock import patch

from support import ROOT

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["support.warm_worker"])


class Forked(_CONTEXT.Process):
    def wait(self, timeout=None):
        self.join(timeout)
        if self.exitcode is None:
            raise subprocess.TimeoutExpired("worker", timeout)
        return self.exitcode


def spawn(folder):
    """Stands in for `processes._spawn`."""
    with patch.dict(os.environ, PYTHONPATH=str(ROOT / "tests"), OPENBLAS_NUM_THREADS="1"):
        forkserver.ensure_running()
    ours, theirs = _CONTEXT.Pipe()
    with theirs:
        process = Forked(target=_work, args=(theirs, dict(os.environ), folder))
        process.start()
    return process, ours


def _work(connection, environment, folder):
    from goleague.league.workers import worker

    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder or ".")
    os.setpgid(0, 0)
    os.dup2(2, 1)
    sys.argv[1:] = [str(os.dup(connection.fileno()))]
    worker.main()
