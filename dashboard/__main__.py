"""The server that `league dashboard` starts."""

import os
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.routing import Route

from goleague.dashboard import access, leagues
from goleague.league.cli.dashboard_server import TOKEN_VARIABLE, address, host_names

_CONFIG = {
    "browser.gatherUsageStats": False,
    "server.headless": True,
    "server.fileWatcherType": "none",
    "server.enableStaticServing": False,
    "client.toolbarMode": "viewer",
    "client.showErrorLinks": False,
    "logger.hideWelcomeMessage": True,
    "logger.level": "warning",
    "runner.magicEnabled": False,
    "runner.postScriptGC": False,
    "global.developmentMode": False,
    "theme.light.primaryColor": "#0072B2",
    "theme.dark.primaryColor": "#56B4E9",
}


def main() -> None:
    given, token = leagues.arguments(), os.environ.pop(TOKEN_VARIABLE)

    @asynccontextmanager
    async def while_serving(_: st.App) -> AsyncIterator[None]:
        with TemporaryDirectory(prefix="league-") as folder:
            if given.browser:
                access.open_browser(address(given.host, given.port, token), Path(folder))
            yield

    threading.Thread(target=leagues.warm_up, daemon=True).start()
    app = st.App(
        Path(__file__).with_name("app.py"),
        lifespan=while_serving,
        routes=[Route("/progress", _to_first_page)],
        middleware=[Middleware(access.RequireToken, token)] if token else [],
    )
    place = {"address": given.host, "port": given.port, "allowedHosts": host_names(given.host)}
    app.run(config=_CONFIG | {f"server.{name}": value for name, value in place.items()})


def _to_first_page(request: Request) -> RedirectResponse:
    """Streamlit knows its first page only by the empty path."""
    return RedirectResponse(f"./?{request.url.query}")


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main()
