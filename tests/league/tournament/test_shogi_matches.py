import json
from pathlib import Path

import numpy as np
import pytest

from goleague.league import Settings, export, games, import_games, match, merge, rate
from goleague.league.config import read_toml
from goleague.league.players.identity import identify
from goleague.league.players.notation import PlayerDefaults, parse_player, search_params
from goleague.selfplay.core.clock import TimeControl
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.games.shogi.game import Shogi
from goleague.selfplay.players.specs import time_control_of
from goleague.selfplay.search.buffers import SIDE
from goleague.selfplay.search.time_control import press_clock, seconds_for_move
from support import program
from support.leagues import league_json

DECLARATION = "RBGGKGGBR/SS5SS/9/9/9/9/9/9/4k4 b 4n4l18p 1"
BEFORE_GOTES = "4K4/9/9/9/9/9/9/ss5ss/rbggkggbr b 4N4L18P 1"


def play(**settings):
    chosen = {"game": "shogi", "games": 2, "workers": 1, "seed": 1} | settings
    return match("random", "rollout@visits=1", Settings(**chosen), quiet=True)


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("rollout@byoyomi=2", {"tc": "60"}, "0+2b"),
        ("rollout@tc=10:00,byoyomi=0.5", {}, "600+0.5b"),
        ("rollout@tc=600+10b", {}, "600+10b"),
        ("rollout", {"tc": "60", "byoyomi": 3}, "60+3b"),
        ("rollout", {"tc": "0", "byoyomi": 3}, "0+3b"),
    ],
)
def test_byoyomi_is_a_part_of_a_players_clock_and_identity(text, flags, expected):
    defaults = PlayerDefaults(search_params(Settings(**flags).play_options))
    player = parse_player(text, Shogi(), defaults)[1]
    assert time_control_of(player) == TimeControl.parse(expected)
    assert json.loads(identify(player, ""))["search"]["byoyomi"] == player.search.byoyomi


@pytest.mark.parametrize("flags", [{"tc": "60+1", "byoyomi": 1}, {"byoyomi": -1}, {"byoyomi": 0}])
def test_a_byoyomi_that_makes_no_clock_is_refused(flags):
    with pytest.raises(LeagueError, match="byoyomi"):
        Settings(**flags)


def test_byoyomi_is_neither_saved_up_nor_owed():
    clock = TimeControl.parse("10+2b").start()
    assert [clock.allowed, clock.after(1).allowed, clock.after(12.3).after(0).allowed] == [
        12,
        11,
        2,
    ]
    assert TimeControl.parse("10+2").start(adds_increment_first=True).after(5).allowed == 9


def test_a_search_spends_a_share_of_its_main_time_and_most_of_its_byoyomi():
    player = np.zeros(1, SIDE).view(np.recarray)[0]
    player.seconds, player.clock, player.time_left, player.byoyomi = 99, 20, 20, 1
    assert seconds_for_move(player, 30) == pytest.approx(1.9)
    player.move_seconds = 20.5
    press_clock(player)
    assert seconds_for_move(player, 30) == pytest.approx(0.9)


def test_a_preset_selects_shogi_and_plays_in_byoyomi():
    program("fairy-stockfish")
    flags = "--byoyomi", 0.02, "--time-margin", 60, "--max-moves", 4, "--games", 2, "--workers", 1
    result = league_json("match", "rollout", "fairy-stockfish", *flags)
    assert (result["settings"]["game"], result["endings"]) == ("shogi", {"move cap": 2})


def test_a_side_that_can_declare_in_a_book_line_wins():
    lines = f"sfen {DECLARATION}", f"sfen {BEFORE_GOTES} moves 5a5b 9i8h"
    result = play(opening=[f"position {line}" for line in lines], games=4)
    assert result.endings == {"declaration": 4}
    assert {it.opening: (it.as_black.wins, it.as_white.wins) for it in result.openings} == {
        DECLARATION: (1, 0),
        f"{BEFORE_GOTES} moves 5a5b": (0, 1),
    }


def test_handicap_games_are_marked_and_kept_apart_from_even_ones():
    result = play(book="two-piece", out="odds")
    assert sum(result.as_black) == sum(result.as_white) == 1
    for warnings in (result.warnings, rate("odds").warnings):
        assert "handicap (two-piece)" in warnings[0]
    with pytest.raises(LeagueError, match="Add --book two-piece"):
        play(out="odds", games=4)
    assert not any("handicap" in warning for warning in play(out="even").warnings)
    with pytest.raises(LeagueError, match="would distort"):
        play(book="rook", out="even", games=4)


def test_a_handicap_is_still_known_after_an_export_and_in_a_merge():
    play(book="two-piece", out="odds")
    play(out="even")
    for file in ("odds.csv", "odds.csa"):
        export("odds", file)
        assert any("handicap (two-piece)" in warning for warning in rate(file).warnings)
    assert rate(["odds", "odds.csv"]).games == 2
    for odds in ("odds", "odds.csv"):
        with pytest.raises(LeagueError, match="has games from a handicap"):
            rate([odds, "even"])
    with pytest.raises(LeagueError, match="has games from a handicap"):
        merge("odds", "even")


@pytest.mark.parametrize("ending", [".csa", ".kif"])
def test_imported_games_of_a_league_never_mix_handicaps_with_even_games(ending):
    play(book="two-piece", out="odds")
    play(out="even", games=4)
    files = [f"odds{ending}", f"even{ending}"]
    export("odds", files[0])
    export("even", files[1])
    import_games(files[0], "even")
    import_games(files[1], "odds")
    for source, count, left_out in [
        ("even", 4, "2 from a handicap, in a league of even games"),
        (files, 4, "2 from a handicap, in a league of even games"),
        ("odds", 2, "4 that are even, in a league of handicap games"),
    ]:
        rated = rate(source)
        warnings = " ".join(rated.warnings)
        assert (len(games(source)), rated.games) == (6, count)
        assert left_out in warnings
        assert ("handicap (two-piece)" in warnings) == (source == "odds")


def test_a_settings_file_can_name_a_handicap():
    (folder := Path("settings")).mkdir()
    (folder / "league.toml").write_text('book = "two-piece"\nbyoyomi = 1\n')
    assert read_toml(folder / "league.toml") == {"book": "two-piece", "byoyomi": 1}


def test_shogi_takes_no_referee():
    with pytest.raises(LeagueError, match="Leave out --referee"):
        play(referee="random")
