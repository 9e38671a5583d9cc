"""A user's first commands. CI runs this with the lowest and the newest versions too."""

from pathlib import Path
from urllib.request import HTTPCookieProcessor, build_opener

from goleague.league.bench.browsing import dashboard
from support.leagues import league, league_json


def test_run_rate_export_import_joseki_train_and_dashboard():
    demo = league_json("demo", "--games", 200)
    assert (demo["games"], demo["left_out"]) == (200, {})
    run = league_json("run", "--pool", "checkpoints", "--out", demo["league"], "--games", 240)
    assert run["games"] == 240

    extras = ("--cross-table", "--nash", "--trend", "--out", "ratings.parquet")
    elo = {
        player["name"]: player["elo"] for player in league_json("rate", "demo", *extras)["players"]
    }
    assert elo["step-0025051"] > elo["step-0000000"]
    assert "step-0025051" in league("rate", "demo").stdout

    for table in ("games.csv", "games.sgf"):
        assert league_json("export", "demo", "--out", table)["games"] == 240
    assert league_json("rate", "games.csv")["games"] == 240
    assert league_json("import", "games.sgf", "--out", "copy")["imported"] == 240
    assert league_json("joseki", "copy", "--plot", "joseki.html")["games"] == 240
    assert "plotly" in Path("joseki.html").read_text()

    shape = ("--size=5", "--blocks=1", "--channels=8", "--visits=2", "--generation=8")
    assert league_json("train", "--out", "mine", "--games", 8, *shape)["steps"] > 0

    browser = build_opener(HTTPCookieProcessor())
    with dashboard([demo["league"]], Path()) as server, browser.open(server.entrance) as page:
        assert page.status == 200
