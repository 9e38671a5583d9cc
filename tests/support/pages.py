"""Helpers that read pages, and player names that a page must not treat as markup."""

import json

from support import ROOT

REFERENCE = ROOT / "data/games/reference"
IMAGE = "<img src=x onerror=alert(1)>"
LINK = "[a](b) www.example.org :red[c] $d$ e@example.org :smile: f -> g"


def plain(elements):
    return " ".join(it.value for it in elements).replace("\\", "").replace("\u2060", "")


def figure(app):
    return json.loads(app.get("plotly_chart")[0].proto.spec)
