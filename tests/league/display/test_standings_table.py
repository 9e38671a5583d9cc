"""The table has one kind of interval, and names what it is relative to."""

import re

import pytest

from goleague.league.display.standings import print_standings, standings_table
from goleague.league.display.terminal import make_console
from support.fakes import rated, sampled, series

ROWS = sampled([0, 100, 200, 300], 40, reach=1)


def printed(capsys, standings):
    print_standings(make_console(), standings)
    return capsys.readouterr().out


@pytest.mark.parametrize(
    ("anchor", "reference"),
    [(None, "step0 = 0"), ({"step1": 1500}, "step1 = 1500"), ("mean", "mean = 0")],
)
def test_each_rating_has_one_interval_about_the_named_reference(capsys, anchor, reference):
    standings = rated(ROWS, anchor=anchor)
    text, best = printed(capsys, standings), standings.players.row(0, named=True)
    headings, _, first_row = (re.split(r"\s{2,}", line.strip()) for line in text.splitlines()[:3])
    assert headings == ["Player", "Elo", "95% interval", "Games", "Score"]
    assert first_row[1:3] == [f"{best['elo']:,.0f}", f"{best['low']:,.0f} to {best['high']:,.0f}"]
    assert f"Elo and intervals are relative to {reference}." in text
    assert ("--anchor mean" in text) == (anchor != "mean")


def test_the_precision_is_the_widest_interval_about_the_mean(capsys):
    centred = rated(ROWS, anchor="mean").players
    widest = (centred["high"] - centred["elo"]).max()
    assert f"±{widest:.0f} Elo, which is what --precision measures" in printed(capsys, rated(ROWS))


def test_with_tiers_the_precision_is_within_each(capsys):
    text = printed(capsys, rated(ROWS + series("step0", "hopeless", 200, 0)))
    assert "Relative to the mean of the players in its tier" in text
    assert "--anchor mean" not in text


def test_the_live_table_names_its_reference(capsys):
    make_console().print(standings_table(rated(ROWS), limit=2))
    assert "relative to step0 = 0" in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(("ahead", "behind", "name"), [("B", "W", "Black"), ("W", "B", "White")])
def test_the_colour_that_is_ahead_is_named(capsys, ahead, behind, name):
    results = [ahead] * 300 + ["draw"] * 600 + [behind] * 100
    standings = rated([(*pair, result) for pair in ("xy", "yx") for result in results])
    assert f"{name}'s advantage is 70 ± 10 Elo." in printed(capsys, standings)
    assert (standings.groups["black_advantage"][0] > 0) == (name == "Black")
