"""`league dashboard`: hand this process over to Streamlit."""

import ipaddress
import os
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
_STREAMLIT_FLAGS = {
    "browser.gatherUsageStats": "false",
    "server.showEmailPrompt": "false",
    "server.fileWatcherType": "none",
    "server.enableStaticServing": "false",
    "client.toolbarMode": "viewer",
    "client.showErrorLinks": "false",
    "logger.hideWelcomeMessage": "true",
    "logger.level": "warning",
    "runner.magicEnabled": "false",
    "runner.postScriptGC": "false",
    "global.developmentMode": "false",
    "theme.light.primaryColor": "#0072B2",
    "theme.dark.primaryColor": "#56B4E9",
}


def serve(
    leagues: Sequence[Path], port: int | None, host: str, opens_browser: bool, loader: Loader | None
) -> NoReturn:
    """Replace this process with the dashboard's server."""
    port = free_port(host, port)
    arguments = command(leagues, port, host, opens_browser, loader)
    print(f"The dashboard is at {address(host, port)}. Ctrl-C stops it.", flush=True)
    if not _is_loopback(host):
        print(
            "Note: it has no password. Whoever reaches this port can read the leagues.", flush=True
        )
    os.execv(sys.executable, arguments)


def command(
    leagues: Sequence[Path], port: int, host: str, opens_browser: bool, loader: Loader | None
) -> list[str]:
    """Return the command line that starts Streamlit. A league that cannot be read is refused."""
    has_screen = sys.platform == "darwin" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}
    flags = {"server.address": host, "server.port": port} | _STREAMLIT_FLAGS
    flags["server.headless"] = str(not (opens_browser and has_screen)).lower()
    words = [f"--{name}={value}" for name, value in flags.items()]
    if _is_loopback(host):  # Without this, any web page could reach it by DNS rebinding.
        words += [f"--server.allowedHosts={name}" for name in {"localhost", HOST, host}]
    words.append("--")
    for league in leagues:
        with read_league(league) as reader:
            words.append(f"--league={reader.folder}")
    words += loader.flags if loader else []
    return [sys.executable, "-P", "-m", "goleague.dashboard", *words]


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


def address(host: str, port: int) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
