import subprocess
from pathlib import Path

import pytest
from plotly.graph_objects import Figure

from goleague.analysis import plot
from goleague.analysis.go.diagrams import empty_board
from goleague.league import accuracy, ask, joseki, review, style
from goleague.league.cli.output import write_figure
from goleague.selfplay import LeagueError
from support import program
from support.leagues import make_pool
from support.records import command, random_moves, record, save

MARKUP = "<b>bold<i> & co"


def curves(figure):
    return [
        list(trace.y)
        for trace in figure.data
        if trace.mode in ("lines+markers", "lines") and trace.hoverinfo != "skip"
    ]


def test_each_figure_draws_its_findings_numbers():
    pool = make_pool(Path("pool"))
    games = save(
        "games.sgf",
        *(record(random_moves(5, n % 2, 9), 5, 2000 + n // 2, winner="B") for n in range(6)),
    )
    lines = joseki(games, length=2, top=1)
    assert curves(plot(lines)) == [lines.frequency["share"].to_list()]
    measures = style(games)
    assert curves(plot(measures))[2] == measures.periods["height"].to_list()
    opinions = ask(pool, "C3")
    names = ("probability", "win", "win_after")
    assert curves(plot(opinions)) == [opinions.checkpoints[name].to_list() for name in names]
    measured = accuracy(pool, games)
    assert curves(plot(measured)) == [
        measured.checkpoints[n].to_list() for n in ("moves", "results")
    ]
    reviewed = review(games, pool / "net0.safetensors", game=[2], visits=2)
    assert curves(plot(reviewed)) == [reviewed.moves["black_win"].to_list()]


def test_a_corner_has_only_its_own_star_point():
    assert [empty_board(19, reach, False).svg.count("<circle") for reach in (9, 19)] == [1, 9]


def test_a_browser_draws_the_file_and_users_text_stays_text():
    for folder in (MARKUP, "plain"):
        save(f"games/{folder}/a.sgf", record("D16 C17"), record("D16 C17"))
    command("joseki", "games", "--plot", "figure.html")
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--virtual-time-budget=5000"]
    flags += ["--disable-background-networking", f"--user-data-dir={Path('profile').resolve()}"]
    browser = [program("chromium"), *flags, "--dump-dom", Path("figure.html").resolve().as_uri()]
    page = subprocess.run(browser, capture_output=True, text=True, timeout=120, check=True).stdout
    assert ">&lt;b&gt;bold&lt;i&gt; &amp; co</text>" in page
    assert ">4-4 point, early 3-3 invasion</tspan>" in page


def test_a_figure_that_cannot_be_written_is_refused_before_the_work():
    with pytest.raises(LeagueError, match=r"figure\.gif must end in \.pdf, \.svg, \.png or"):
        command("joseki", "absent", "--plot", "figure.gif")


def test_a_figure_that_cannot_be_written_does_not_blame_another_flag():
    Path("file").touch()
    with pytest.raises(LeagueError, match=r"cannot be written \(.*\)\. Give another path\.$"):
        write_figure(Figure(), Path("file/figure.html"))
