"""`league players`, on copies of one small league."""

import shutil
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from goleague import league
from goleague.league import Selection, Settings, change_players, list_players
from goleague.league.queries import game_lists, summaries
from goleague.league.queries.game_filters import GameFilter
from goleague.league.queries.league_view import LeagueView
from goleague.league.store.writer import write_league
from goleague.selfplay import LeagueError
from support.leagues import make_pool, save_network
from support.records import command, command_json, random_moves, record, save

WEAK = "rollout@visits=4"
ASKED = Settings(
    pool="pool", out="out", baseline=["random", WEAK], visits=2, workers=1, schedule="round-robin"
)
NAMES = ["net0", "net1", "net2", "random", WEAK]


def play(games, **changes):
    return league.run(replace(ASKED, games=games, **changes), quiet=True)


def games_of(name, folder="out"):
    return len(league.games(folder).filter((pl.col("black") == name) | (pl.col("white") == name)))


def choices(folder="out"):
    return sorted(list_players(folder).select("name", "hidden").rows())


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("played"))
        make_pool(Path("pool"))
        play(40, seed=1)
    return folder


@pytest.fixture(autouse=True)
def _copied(played, tmp_path):
    shutil.copytree(played, tmp_path, dirs_exist_ok=True)


def test_the_command_lists_and_changes_players():
    assert [(it["name"], it["games"]) for it in command_json("players", "out")] == [
        (name, 16) for name in NAMES
    ]
    renames = "--rename", f"{WEAK}=a=[b]", "--rename", "net0=net1", "--rename", "net1=net0"
    rows = command_json("players", "out", *renames, "--hide", "random")
    assert [(it["name"], it["default_name"], it["hidden"]) for it in rows] == [
        ("net1", "net0", False),
        ("net0", "net1", False),
        ("net2", None, False),
        ("random", None, True),
        ("a=[b]", WEAK, False),
    ]
    text = command("players", "out")
    assert f"a=[b] (was {WEAK})" in text
    assert "baseline, hidden" in text
    assert change_players("out", rename={"a=[b]": WEAK})["default_name"][4] is None


def test_hiding_keeps_the_games_and_the_others_ratings():
    before, table = league.rate("out"), league.games("out")
    change_players("out", hide=["net1", WEAK])
    after = league.rate("out", cross_table=True, nash=True)
    columns = "name", "elo", "se", "games", "score"
    kept = before.players.filter(~pl.col("name").is_in(["net1", WEAK]))
    assert_frame_equal(after.players.select(columns), kept.select(columns))
    assert {*after.cross_table["opponent"]} == {*after.curves["name"], "random"} == {*kept["name"]}
    assert after.players["nash_weight"].sum() == pytest.approx(1)
    assert "2 players are hidden" in command("rate", "out")
    assert league.games("out").equals(table)
    assert league.export("out", "all.sgf") == league.export("out", "5.sgf", Selection(size=5)) == 40
    change_players("out", unhide=["net1", WEAK])
    assert league.rate("out").players.equals(before.players)


def test_the_next_checkpoint_takes_the_place_of_a_hidden_reference():
    before = dict(league.rate("out").players.select("name", "elo").rows())
    change_players("out", hide="net0")
    after = league.rate("out")
    assert after.groups["reference"].to_list() == ["net1 = 0"]
    for name, elo in after.players.select("name", "elo").rows():
        assert elo == pytest.approx(before[name] - before["net1"], abs=0.01)


def test_a_hidden_player_is_on_no_page():
    change_players("out", rename={"net1": "withdrawn"}, hide="net1")
    page, view = league.report("out").read_text(), LeagueView(Path("out"))
    assert ("withdrawn" in page, "1 player is hidden" in page) == (False, True)
    assert len(game_lists.find_games(view, Selection(), GameFilter()).table) == 24
    assert "withdrawn" not in game_lists.selection_options(view, None, None).players
    assert "withdrawn" not in str([it.rows() for it in summaries.diagnostics(view, None).values()])
    assert "Left out: 16 of hidden players" in view.selection_notices(Selection())[0]


def test_later_runs_and_a_watch_keep_names_and_schedule_no_hidden_player():
    change_players("out", rename={"net0": "net3", "random": "floor"}, hide=["net1", WEAK])
    assert {*play(52).players["name"]} == {"net3", "net2", "floor"}
    save_network(Path("pool/net3.safetensors"), 3, steps=300)  # It wants a name that is taken.
    standings = play(70, watch=True, max_idle=0)
    steps = {name.partition("~")[1]: n for name, n in standings.players["name", "steps"].rows()}
    assert standings.players.filter(name="net3")["steps"].item() == 0
    assert (steps["~"], standings.games > 52, len(standings.players)) == (300, True, 4)
    assert (games_of("net1"), games_of(WEAK)) == (16, 16)
    with pytest.raises(LeagueError, match="net1 is hidden"):
        league.match("pool/net1.safetensors", "random", Settings(out="out", workers=1), quiet=True)


def test_a_renamed_player_keeps_its_name_when_its_file_is_overwritten():
    change_players("out", rename={"net2": "paper"})
    save_network(Path("pool/net2.safetensors"), 9, steps=200)
    roles = dict(play(40).players["name", "role"].rows())
    assert (roles["paper"], roles["net2"]) == ("superseded", "checkpoint")


def test_a_league_with_everyone_hidden_says_so():
    change_players("out", hide=NAMES)
    assert "5 players are hidden" in command("rate", "out")
    with pytest.raises(LeagueError, match="has hidden all but 0"):
        play(50)


def test_merges_and_exported_tables_keep_names_and_hiding():
    shutil.copytree("out", "plain")
    shutil.copytree("out", "other")
    change_players("out", rename={"net2": "best"}, hide="random")
    change_players("other", rename={"net2": "last", "net0": "best"})
    for folder in ("new", "plain"):
        assert not league.merge("out", folder).warnings
        assert choices(folder) == choices()
    warnings = league.merge("other", "out").warnings
    assert choices() == choices("new")
    assert [text.split()[:4] for text in warnings] == [
        ["best", "is", "named", "net0"],
        ["last", "is", "named", "best"],
    ]
    league.export("out", "games.csv")
    assert_frame_equal(league.rate("games.csv").players, league.rate("out").players)


def test_an_imported_player_keeps_its_new_name_and_its_games_are_not_doubled():
    games = [record(random_moves(5, n, 8), 5, black="Lee", white="Gu", winner="B") for n in (0, 1)]
    league.import_games(save("one.sgf", games[0]), "pros")
    change_players("pros", rename={"Lee": "Lee Sedol"})
    league.export("pros", "again.sgf")
    assert league.import_games(["again.sgf", save("two.sgf", *games)], "pros").imported == 1
    assert list_players("pros")["name", "games"].rows() == [("Lee Sedol", 2), ("Gu", 2)]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--hide", "randon"], "no player named 'randon'. Did you mean 'random'"),
        (["--unhide", "net0"], "both hidden and unhidden"),
        (["--rename", "nobody=x"], "no player named 'nobody'"),
        (["--rename", "net1=net2"], "two players would then have that name"),
        (["--rename", "net1=x", "--rename", "net2=x"], "two players would then have that name"),
        (["--rename", "net1=x", "--rename", "net1=y"], "two new names"),
        (["--rename", "net1="], "printable characters"),
        (["--rename", "net1=a\nb"], "printable characters"),
        (["--rename", WEAK], "must be OLD=NEW"),
        (["--watts", "0"], "watts must be"),
    ],
)
def test_a_mistake_changes_nothing(flags, cause):
    before = Path("out/league.sqlite").read_bytes()
    with pytest.raises(LeagueError, match=cause):
        command("players", "out", "--hide", "net0", *flags)
    assert Path("out/league.sqlite").read_bytes() == before


def test_a_league_in_play_can_be_listed_but_not_changed():
    with write_league(Path("out")):
        assert len(list_players("out")) == 5
        with pytest.raises(LeagueError, match="Another run is playing"):
            change_players("out", hide="net0")
