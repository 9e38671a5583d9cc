from pathlib import Path

import polars as pl
import pytest

from goleague import league
from goleague.selfplay import LeagueError
from support.leagues import save_network
from support.records import command, command_json

PLAY = ["--games", 160, "--visits", 2, "--workers", 1, "--baseline", "random", "--no-check"]


def make_runs(*runs):
    """All runs begin with the same network."""
    for number, run in enumerate(runs, start=1):
        for steps in (0, 100):
            path = Path("pool", run, f"step-{steps}.safetensors")
            save_network(path, seed=number * steps, steps=steps, games=2 * steps)


def test_a_pool_plays_and_its_league_gives_the_same_answer():
    make_runs("a/1", "a/2", "b/1", "b/2")
    report = command_json("compare", "pool", *PLAY, "--reach", "random")
    assert (report["games"], report["axis"], report["at"]) == (160, "steps", 100)
    assert {(it["name"], it["runs"]) for it in report["methods"]} == {("a", 2), ("b", 2)}
    (gap,) = report["differences"]
    assert gap["low"] < gap["elo"] < gap["high"]
    assert 0 < gap["p_value"] <= 1
    assert [it["elo"] for it in report["runs"] if it["at"] == 0] == [0] * 4
    assert command_json("compare", "data/games/pool")["differences"] == [gap]
    assert "At 200 games, from 160 games" in command("compare", "data/games/pool", "--by", "games")
    with pytest.raises(LeagueError, match="give its pool, with --out data/games/pool"):
        command("compare", "data/games/pool", "--games", 200)

    merged = league.compare(league.merge("data/games/pool", "merged").league)
    assert merged.runs["at"].to_list() == [0, 100] * 4

    league.change_players("merged", hide=["b/2/step-100"])
    assert league.compare("merged").at == 0


def test_a_league_remembers_its_grouping_and_other_folders_play_no_game():
    make_runs("x.1", "x.2", "y.1", "old")
    save_network(Path("pool/x.1/best.safetensors"), seed=77)
    text = command("compare", "pool", *PLAY, "--group", r"(.)\.\d", "--out", "gaps.csv")
    assert "Left out for lack of steps: x.1/best." in text
    assert pl.read_csv("gaps.csv")["against"].count() == 1
    assert "With one seed of y, the question cannot be answered" in text
    assert sorted(league.compare("data/games/pool").methods["name"]) == ["x", "y"]
    assert not [
        name for name in league.rate("pool").players["name"] if "old" in name or "best" in name
    ]


def test_runs_that_have_not_played_yet_are_named():
    make_runs("a/1", "a/2", "b/1", "b/2")
    league.compare(
        "pool",
        league.Settings(
            games=40, visits=1, workers=1, baseline=["random"], check=False, schedule="round-robin"
        ),
        quiet=True,
    )
    make_runs("a/1", "a/2", "b/1", "b/2", "b/3")
    report = command_json("compare", "pool", *PLAY, "--games", 40, "--visits", 1)
    assert report["more"] == "games"
    assert "no game, and are left out: b/3/step-100." in report["warnings"][0]


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ("nowhere", "neither a folder"),
        ("pool/a/1", "METHOD/SEED"),
        ("pool --out figure.eps", "a file that league does not write"),
        ("pool --by hours", "has known hours"),
        ("pool --by epochs", "by must be"),
        ("pool --at 500", "0 to 100 steps"),
        ("pool --by last --reach 100", "--reach needs curves"),
    ],
)
def test_a_mistake_is_refused_before_any_game(arguments, phrase):
    make_runs("a/1", "b/1")
    with pytest.raises(LeagueError, match=phrase):
        command("compare", *arguments.split(), *PLAY)
    assert not Path("data/games").exists()
