import fcntl
import subprocess
import sys

import pytest

from goleague.selfplay.core.locks import locked
from goleague.selfplay.core.machine import one_at_a_time


def test_a_lock_excludes_a_plain_flock_in_both_directions(tmp_path):
    """Earlier releases call `flock` themselves, and may be running in the same folder."""
    path = tmp_path / "lock"
    with path.open("a") as file:
        with locked(path, wait=False), pytest.raises(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with pytest.raises(BlockingIOError), locked(path, wait=False):
            pass
    assert path.exists()


def test_a_second_holder_is_refused_and_a_child_does_not_keep_the_lock(tmp_path):
    path = tmp_path / "lock"
    with locked(path, wait=True):
        with pytest.raises(BlockingIOError), locked(path, wait=False):
            pass
        command = [sys.executable, "-c", "input()"]
        child = subprocess.Popen(command, stdin=subprocess.PIPE, close_fds=False)
    with child, locked(path, wait=False):
        assert child.poll() is None
        child.communicate(b"\n")


def test_a_cached_job_runs_even_if_its_lock_cannot_be_taken(tmp_path, monkeypatch):
    monkeypatch.setenv("LEAGUE_CACHE", str(tmp_path))
    (tmp_path / "job.lock").mkdir()
    with one_at_a_time("job"):
        (tmp_path / "result").touch()
    assert (tmp_path / "result").exists()
