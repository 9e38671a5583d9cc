import socket
from pathlib import Path

import pytest

from goleague.league import report
from goleague.league.cli import pages
from goleague.selfplay import LeagueError
from support.leagues import assert_refused, league
from support.records import command, command_json


def test_a_taken_port_and_a_missing_league_are_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert_refused(league("dashboard", "--port", port), f"{port} cannot be served", "--port")
    assert_refused(league("dashboard", "absent"), "absent is not a league")


def test_the_demo_ends_in_the_dashboard_of_its_league(home, monkeypatch):
    from goleague import league

    opened = []
    monkeypatch.setattr(league, "demo", lambda *_, **__: league.rate(home / "data/games/own"))
    monkeypatch.setattr(pages, "dashboard", opened.append)
    command("demo", "--out", "mine")
    command("demo", "--no-dashboard")
    assert opened == [[Path("mine")]]


def test_the_report_names_its_file_and_spares_others(home):
    imported = home / "data/games/imported"
    assert command_json("report", imported)["out"] == "report.html"
    assert "12 games" in Path("report.html").read_text()
    with pytest.raises(LeagueError, match=r"must end in \.html"):
        report(imported, imported / "league.sqlite")
