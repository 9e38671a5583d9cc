"""Real Ray clusters on 127.0.0.1, which make no contact with the outside."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from importlib.util import find_spec

import psutil
import pytest

from goleague.league.workers.ray.connection import isolated_environment, scratch_folder
from goleague.selfplay.core.machine import cache_folder
from support import missing
from support.leagues import wait_until

# The `ray` command. With its setting for loopback it starts no second node, and without that it
# looks for a route to the outside, so the one process that checks is given the answer.
_RAY = """
from ray._private import ray_constants, services
from ray.scripts.scripts import main
ray_constants.ENABLE_RAY_CLUSTER = True
services.get_node_ip_address = lambda address=None: "127.0.0.1"
main()
"""


def require_ray():
    if find_spec("ray") is None:
        missing("Ray")


class Node:
    def __init__(self, log, environment, *flags):
        command = [sys.executable, "-c", _RAY, "start", "--block", *flags]
        command += ["--node-ip-address=127.0.0.1", "--disable-usage-stats", "--num-gpus=0"]
        command += ["--object-store-memory=100000000", "--include-log-monitor=false"]
        command += ["--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"]
        self._log = log
        with log.open("w") as file:
            self._process = subprocess.Popen(
                command,
                stdout=file,
                stderr=file,
                cwd=log.parent,
                env=environment | {"PYTHONUNBUFFERED": "1"},
                start_new_session=True,
            )

    def wait(self):
        wait_until(lambda: "runtime started" in self._log.read_text() or self._process.poll())
        assert self._process.poll() is None, self._log.read_text()

    def family(self):
        top = psutil.Process(self._process.pid)
        return [top, *top.children(recursive=True)]

    def kill(self):
        """As a power cut would."""
        for process in self.family() if self._process.poll() is None else ():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._process.wait()


class Cluster:
    def __init__(self, folder, environment):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.address, self.folder, self.nodes = f"127.0.0.1:{self.port}", folder, []
        self.programs = folder / "bin"
        """On the nodes' PATH, and not on the coordinator's."""
        self.programs.mkdir()
        self._environment = environment | {"PATH": f"{self.programs}:{environment['PATH']}"}

    def add(self, cpus=1, **environment):
        """The first is the head. It does not wait for the node to be up."""
        head = ["--head", f"--port={self.port}", f"--temp-dir={self.folder}", "--no-monitor"]
        flags = (
            [f"--address={self.address}"] if self.nodes else [*head, "--include-dashboard=false"]
        )
        log = self.folder / f"{len(self.nodes)}.log"
        self.nodes.append(Node(log, self._environment | environment, f"--num-cpus={cpus}", *flags))
        return self.nodes[-1]


@contextmanager
def running_cluster(**settings):
    """With a head of one CPU. This process, and those that it starts, may connect."""
    require_ray()
    with scratch_folder() as folder, pytest.MonkeyPatch.context() as patch:
        apart = isolated_environment(folder) | settings
        for name in apart.keys() - {"HOME"}:
            patch.setenv(name, apart[name])
        own = {"LEAGUE_CACHE": str(cache_folder()), "TMPDIR": str(folder)}
        cluster = Cluster(folder, os.environ | apart | own)
        try:
            cluster.add().wait()
            yield cluster
        finally:
            for node in cluster.nodes:
                node.kill()
