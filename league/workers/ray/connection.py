"""Joins a Ray cluster or starts one, hides Ray's output, and fails early if it cannot connect."""

import logging
import os
import secrets
import signal
import site
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import psutil

from goleague.selfplay.core.errors import LeagueError, describe
from goleague.selfplay.core.machine import cores

_CONNECT_SECONDS, _PROBE_SECONDS = 5, 60
_LONGEST_TEMP = 20  # Ray's sockets lie deep in its folder, and their paths may have 103 bytes.
_STORE_BYTES = 1 << 30
_STDERR = 2

# Ray reads these as it is imported. Left alone, it tries a dead address for minutes.
_FEW_RETRIES = {
    "RAY_NUM_REDIS_GET_RETRIES": "1",
    "RAY_py_gcs_connect_timeout_s": "1",
}
_WITH_TOKEN = {"RAY_AUTH_MODE": "token"}
"""Before 2.61, a cluster asks for no token without this, even where there is one."""
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
"""On any system, this makes Ray use 127.0.0.1 and not look for a route to the outside."""


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Connect to Ray. With `auto`, a connection that the process has is used and left open."""
    if find_spec("ray") is None:
        raise LeagueError(
            "--ray needs Ray, which is an extra for Python 3.14 or older. In a clone of league, "
            'run: pip install ".[ray]"'
        )
    wanted = _FEW_RETRIES | _WITH_TOKEN
    defaults = {name: value for name, value in wanted.items() if name not in os.environ}
    with ExitStack() as stack:
        stack.enter_context(_environment(defaults | (_LOOPBACK if address == "local" else {})))
        import ray

        # Ray prints cluster events on stdout, whatever its settings.
        stack.enter_context(redirect_stdout(stack.enter_context(Path(os.devnull).open("w"))))
        if not ray.is_initialized():
            stack.enter_context(_own_cluster() if address == "local" else _their_cluster(address))
        elif address != "auto":
            raise LeagueError('This process is connected to Ray already. Give ray="auto".')
        yield


def isolated_environment(home: Path) -> dict[str, str]:
    """Return an environment in which a head node demands a token and contacts no other machine.

    Even with usage statistics off, it asks three clouds' metadata services where it is, unless
    its home has the file that Ray's own launcher leaves; and it reports that they are off, unless
    it has nowhere to.
    """
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    paths = {"HOME": str(home), "PYTHONUSERBASE": site.getuserbase()}
    no_statistics = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_USAGE_STATS_REPORT_URL": ""}
    return _LOOPBACK | _WITH_TOKEN | paths | no_statistics | _token()


@cache
def _token() -> dict[str, str]:
    """Return the user's token, or else one for this whole process, since Ray reads it only once."""
    if given := os.environ.keys() & {"RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH"}:
        return {name: os.environ[name] for name in given}
    if (usual := Path.home() / ".ray" / "auth_token").is_file():
        return {"RAY_AUTH_TOKEN_PATH": str(usual)}
    return {"RAY_AUTH_TOKEN": secrets.token_hex(32)}


@contextmanager
def scratch_folder() -> Iterator[Path]:
    parent = None if len(tempfile.gettempdir()) <= _LONGEST_TEMP else "/tmp"
    with tempfile.TemporaryDirectory(prefix="ray-", dir=parent, ignore_cleanup_errors=True) as name:
        yield Path(name)


@contextmanager
def _own_cluster() -> Iterator[None]:
    options = {
        "num_cpus": cores(),
        "include_dashboard": False,
        "object_store_memory": min(_STORE_BYTES, psutil.virtual_memory().available // 4),
        "runtime_env": {"env_vars": {"HOME": str(Path.home())}},
    }
    with scratch_folder() as folder, ExitStack() as stack:
        with _environment(isolated_environment(folder)):
            advice = "Leave out --ray to play on this machine without it."
            stack.enter_context(_session("local", advice, _temp_dir=str(folder), **options))
        yield


@contextmanager
def _their_cluster(address: str) -> Iterator[None]:
    advice = "Give the address that `ray start --head` printed, or --ray local."
    if address != "auto":
        host, _, port = address.rpartition(":")
        try:
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
        except (OSError, OverflowError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise LeagueError(f"Nothing answers at {address} ({cause}). {advice}") from error
    if not any(process.info["name"] == "raylet" for process in psutil.process_iter(["name"])):
        raise LeagueError(
            "This machine is not a node of a Ray cluster. Run league on one that is, or let this "
            "one join without playing: ray start --address HOST:PORT --num-cpus 0 --num-gpus 0"
        )
    if os.environ["RAY_AUTH_MODE"] != "disabled" and accepts_clients_without_token(address):
        raise LeagueError(
            f"The cluster at --ray {address} asks for no token, so anyone who can reach it can run "
            "programs as you. Stop it, run `ray get-auth-token --generate`, copy ~/.ray/auth_token "
            "to every node, and start each with RAY_AUTH_MODE=token in its environment. To use an "
            "open cluster knowingly, set RAY_AUTH_MODE=disabled."
        )
    with _session(address, advice):
        yield


def accepts_clients_without_token(address: str) -> bool:
    """Return whether the head answers a client that has no token."""
    command = [sys.executable, "-P", "-m", "ray.scripts.scripts", "health-check"]
    command += [] if address == "auto" else [f"--address={address}"]
    environment = os.environ | _FEW_RETRIES | {"RAY_AUTH_MODE": "disabled"}
    with suppress(subprocess.TimeoutExpired):  # Connecting will say what is wrong.
        return not subprocess.run(
            command, capture_output=True, env=environment, timeout=_PROBE_SECONDS
        ).returncode
    return False


@contextmanager
def _session(address: str, advice: str, **options: Any) -> Iterator[None]:
    import ray

    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        try:
            # Ray has read its settings already if the calling program imported it first.
            ray._raylet.Config.initialize("")
            with _without_stderr():
                ray.init(address, logging_level=logging.CRITICAL, log_to_driver=False, **options)
        except ray.exceptions.RayError as error:  # Ray's message says what to do.
            raise LeagueError(f"--ray {address} failed. {error}") from error
        except Exception as error:
            raise LeagueError(f"--ray {address} failed ({describe(error)}). {advice}") from error
        finally:
            if on_terminate is not None and threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGTERM, on_terminate)  # Ray's handler would print no table.
        yield
    finally:
        ray.shutdown()


@contextmanager
def _without_stderr() -> Iterator[None]:
    """Until it is connected, Ray's C++ logs to the terminal."""
    stderr = os.dup(_STDERR)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), _STDERR)
        yield
    finally:
        os.dup2(stderr, _STDERR)
        os.close(stderr)


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)
