"""Pages agree with each other, and say why where a league leaves them little to show."""

import html
from pathlib import Path

import pytest

from goleague import league
from goleague.selfplay.games.go.rules.coords import to_vertex
from support.leagues import make_pool, mock_command, save_network
from support.pages import REFERENCE, figure, plain
from support.records import command, random_moves, record, save

QUICK = {"size": 5, "visits": 2, "workers": 1, "seed": 1, "schedule": "round-robin"}


def play(pool, games=6, **more):
    settings = QUICK | {"baseline": ["none"], "out": "data/games/odd"} | more
    league.run(league.Settings(pool=pool, games=games, **settings), quiet=True)


@pytest.mark.parametrize("axis", ["steps", "games", "hours", "order"])
def test_every_axis_can_be_logarithmic(view, axis):
    drawn = figure(view(f"progress?league=reference&x={axis}&scale=log"))["layout"]["xaxis"]
    assert (drawn["type"], drawn["ticktext"][0]) == ("log", "1" if axis == "order" else "0")


def test_a_player_has_the_zero_that_its_link_gives(view):
    best = league.rate(REFERENCE, anchor={"random": 0}).players.row(0, named=True)
    app = view(f"player?league=reference&name={best['name']}&anchor=random")
    assert app.metric[0].value == f"{best['elo']:,.0f}"
    assert "relative to random = 0" in plain(app.caption)


def test_games_are_found_by_run(view):
    listed = view("games?league=reference&run=supervised").dataframe[0].value
    assert len(listed)
    assert (listed["black"] + listed["white"]).str.contains("supervised/").all()


@pytest.mark.parametrize("name", ["own", "imported"])
def test_every_offered_time_axis_has_games(view, name):
    app = view(f"openings?league={name}&view=first")
    axes = app.selectbox("link/by").options
    assert ("steps" in axes, "day" in axes) == (name == "own",) * 2
    for axis in axes:
        assert not view(f"openings?league={name}&view=first&by={axis}").warning


def test_a_choice_that_is_not_offered_is_reported(view):
    app = view("games?league=own&player=nobody")
    assert "Player: 'nobody' is not a choice" in plain(app.toast)
    assert "player" not in app.query_params


def test_the_headline_is_about_the_group_in_the_chart(view):
    play(make_pool(Path("a")), games=60)
    for seed in (3, 4):
        save_network(Path(f"b/net{seed}.safetensors"), seed, steps=seed)
    play("b", games=100)
    for group in (0, 1):
        app = view(f"progress?league=odd&group={group}")
        names = [name for trace in figure(app)["data"] for name in trace.get("customdata", ())]
        assert plain(app.markdown).split("**")[1] in names
    usual = plain(view("progress?league=odd").markdown).split("**")[1]
    assert f"<b>{usual}</b>" in html.unescape(league.report("odd").read_text())


def test_pruned_checkpoints_are_left_out_and_moved_ones_are_found(view):
    play(make_pool(Path("pool")))
    Path("pool/net1.safetensors").unlink()
    Path("pool/net0.safetensors").write_bytes(b"another")
    app = view("position?league=odd")
    assert app.selectbox("link/a").options == ["net0", "net2"]
    assert "The file is missing for 1 checkpoint." in plain(app.caption)
    assert plain(app.warning).startswith("net0 is left out")
    assert app.get("plotly_chart")

    Path("pool").rename("moved")
    assert "league run --pool FOLDER" in plain(view("position?league=odd").code)
    Path("moved/net0.safetensors").unlink()
    play("moved", baseline=["random"])
    assert view("position?league=odd").selectbox("link/a").options == ["net2"]


def test_a_scaling_curve_has_its_network_once(view):
    network = make_pool(Path("pool"), 1) / "net0.safetensors"
    command("scale", network, "--visits=2,4", "--games=4", "--workers=1", "--out=data/games/odd")
    assert len(view("position?league=odd").selectbox("link/a").options) == 1
    assert "view=search" in view("progress?league=odd").get("page_link")[-1].proto.query_string


def test_an_engine_that_never_finished_a_game_says_why(view):
    play(make_pool(Path("pool"), 2), engine={"bad": mock_command("crash", 3)})
    app = view("player?league=odd&name=bad")
    assert "no rating" in plain(app.info)
    assert "exited with status 1" in plain(app.caption)


@pytest.mark.parametrize(("played", "why"), [(20, "followed for 20 moves"), (0, "No game goes on")])
def test_the_explorer_tells_its_limit_from_the_end_of_a_line(view, played, why):
    moves = random_moves(9, 1, 30)
    league.import_games(save("a.sgf", record(moves, 9)), "data/games/odd")
    line = " ".join(to_vertex(move, 9) for move in moves[:played]) or "pass"
    assert why in plain(view(f"openings?league=odd&view=explorer&line={line}").info)


def test_openings_longer_than_any_game_say_so(view):
    league.import_games(save("a.sgf", record("C3", 5)), "data/games/odd")
    assert "No game here is 2 moves long" in plain(view("openings?league=odd").info)


def test_fewest_games_never_leaves_nobody_and_pages_share_a_zero(view):
    results = [(n // 2, 20, "BW"[n % 2]) for n in range(24)]  # The first twelve play twice.
    results += [(20 + n % 12, 20 + (n + 1) % 12, "BW"[n % 5 % 2]) for n in range(72)]
    games = [
        record(random_moves(5, n, 8), 5, black=f"step-{black}", white=f"step-{white}", winner=won)
        for n, (black, white, won) in enumerate(results)
    ]
    league.import_games(save("a.sgf", *games), "data/games/odd")
    app = view("standings?league=odd")
    assert app.button_group("link/least").options == ["0", "10"]
    top = app.dataframe[0].value.iloc[0]
    assert "relative to mean = 0" in plain(app.caption)
    assert "league rate --anchor mean" in plain(app.caption)
    assert view(f"player?league=odd&name={top['name']}").metric[0].value == f"{top['elo']:,.0f}"


def test_a_superseded_player_is_listed_apart_and_is_on_no_curve(view):
    play(pool := make_pool(Path("pool")))
    save_network(pool / "net1.safetensors", seed=9, steps=100)
    play(pool, games=12)
    present, superseded = (table.value for table in view("standings?league=odd").dataframe[:2])
    assert sorted(present["name"]) == ["net0", "net1", "net2"]
    assert [name[:5] for name in superseded["name"]] == ["net1~"]
    assert "~" not in str(figure(view("progress?league=odd"))["data"])


def test_a_josekis_score_is_said_to_be_its_openers(view):
    save("games.sgf", *(record([60, 41 + 2 * 19, 300 + n], 19, winner="B") for n in range(30)))
    league.import_games("games.sgf", "data/games/odd")
    said = plain(view("joseki?league=odd").caption)
    assert ("Its opener scores" in said, "Black scores" in said) == (True, False)
