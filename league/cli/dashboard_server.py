"""`league dashboard`: hand this process over to Streamlit."""

import ipaddress
import os
import secrets
import socket
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NoReturn

from goleague.league.store.reader import read_league
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import Range, validated_call
from goleague.selfplay.networks.loader import Loader

HOST, _PORTS = "127.0.0.1", range(8501, 8601)
TOKEN_VARIABLE = "LEAGUE_DASHBOARD_TOKEN"
"""It hands the token to the server. Other users can read a command line, but not an environment."""


def serve(
    leagues: Sequence[Path],
    port: int | None,
    host: str,
    loader: Loader | None,
    *,
    opens_browser: bool,
    has_token: bool,
) -> NoReturn:
    """Replace this process with the dashboard's server. A league that cannot be read is refused."""
    port, token = free_port(host, port), secrets.token_hex(24) if has_token else ""
    has_screen = sys.platform == "darwin" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}
    words = [sys.executable, "-P", "-m", "goleague.dashboard", f"--host={host}", f"--port={port}"]
    words += ["--browser"] if opens_browser and has_screen else []
    words += loader.flags if loader else []
    for league in leagues:
        with read_league(league) as reader:
            words.append(f"--league={reader.folder}")
    print(f"The dashboard is at {address(host, port, token)} (Ctrl-C stops it).", flush=True)
    if not has_token:
        print("Note: it has no token. Whoever reaches this port can read the leagues.", flush=True)
    elif not _is_loopback(host):
        print("Note: the token and the pages cross the network unencrypted.", flush=True)
    os.execve(sys.executable, words, os.environ | {TOKEN_VARIABLE: token})


@validated_call
def free_port(host: str, port: Annotated[int | None, Range(1, 65_535)]) -> int:
    """Return `port` if it is free, or the first free port if it is None."""
    family, cause = socket.AF_INET6 if ":" in host else socket.AF_INET, None
    for candidate in _PORTS if port is None else [port]:
        try:
            socket.create_server((host, candidate), family=family).close()
        except OSError as error:
            cause = os.strerror(code) if (code := error.errno or 0) > 0 else "there is no such host"
        else:
            return candidate
    raise LeagueError(
        f"{address(host, candidate)} cannot be served ({cause}). Give another --port or --host."
    )


def address(host: str, port: int, token: str = "") -> str:
    query = f"/?token={token}" if token else ""
    return f"http://{f'[{host}]' if ':' in host else host}:{port}{query}"


def host_names(host: str) -> list[str]:
    """Return the only names to answer to, against DNS rebinding. An empty list allows any."""
    return ["localhost", HOST, host] if _is_loopback(host) else []


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
