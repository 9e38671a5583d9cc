"""Admits only a browser that has been shown the token, and opens such a browser."""

import hmac
import html
import re
import threading
import webbrowser
from pathlib import Path

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_COOKIE_SECONDS = 365 * 86_400
_REFUSAL = (
    "This dashboard is private. Open the address that `league dashboard` printed, with its token.\n"
    "Plain links then work in this browser. Each start of the dashboard prints a new token.\n"
)


class RequireToken:
    """ASGI middleware that moves the token from the address to a cookie, and demands that."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app if scope["type"] == "lifespan" else self._answer(HTTPConnection(scope))
        await app(scope, receive, send)

    def _answer(self, request: HTTPConnection) -> ASGIApp:
        # Browsers send a cookie to every port of its host, so its name holds the port that the
        # browser sees. Through a tunnel, that is not the one that the server listens on.
        host = request.headers.get("host", "")
        cookie = "league-" + re.sub(r"[^0-9A-Za-z]", "-", host)
        # A page on another port could make the browser send the cookie, and Streamlit allows it.
        is_ours = request.headers.get("origin") in (None, f"http://{host}", f"https://{host}")
        is_admitted = is_ours and self._is_token(request.cookies.get(cookie))
        if request.scope["type"] == "websocket":
            return self._app if is_admitted else WebSocketClose()
        given = request.query_params.get("token")
        if given is not None and (is_admitted or self._is_token(given)):
            return self._remember(request, cookie)
        return self._app if is_admitted else PlainTextResponse(_REFUSAL, 403)

    def _remember(self, request: HTTPConnection, cookie: str) -> Response:
        """Leave the token out of the address, so that a copied link does not give it away."""
        url = request.url.remove_query_params("token")
        response = RedirectResponse(f"./{url.path.rpartition('/')[2]}?{url.query}", 303)
        response.set_cookie(cookie, self._token, _COOKIE_SECONDS, httponly=True, samesite="lax")
        return response

    def _is_token(self, text: str | None) -> bool:
        return hmac.compare_digest((text or "").encode(errors="replace"), self._token.encode())


def open_browser(address: str, private_folder: Path) -> None:
    """Open a file that leads to the address, since every user can read a browser's command line."""
    file, target = private_folder / "dashboard.html", html.escape(address)
    file.touch(0o600)
    file.write_text(
        f'<!doctype html><meta http-equiv="refresh" content="0; url={target}">'
        f'<a href="{target}">Open the dashboard</a>'
    )
    threading.Thread(target=webbrowser.open, args=[file.as_uri()], daemon=True).start()
