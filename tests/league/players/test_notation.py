"""The PLAYER notation."""

from pathlib import Path

import pytest

from goleague.league.players.notation import PlayerDefaults, parse_command, parse_player
from goleague.selfplay import LeagueError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.search.params import SearchParams

GO, DEFAULTS = Go(9, 7), PlayerDefaults(SearchParams(visits=8, noise=0.1))


def test_options_follow_the_at_sign_and_paths_may_hold_one():
    Path("me@lab").mkdir()
    Path("me@lab/a@b.pt").touch()
    name, player = parse_player("me@lab/a@b.pt@seconds=0.5,cpuct=2", GO, DEFAULTS)
    assert name == "a@b@seconds=0.5,cpuct=2"
    assert player.search == SearchParams(seconds=0.5, cpuct=2, noise=0.1)
    assert parse_player("me@lab/a@b.pt", GO, DEFAULTS)[1].search == DEFAULTS.search
    assert parse_player("rollout", GO, DEFAULTS)[1].search.visits == 1000


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("pachi", "not a file"),
        ("random@visits=3", "It has none"),
        ("rollout@100", "KEY=VALUE"),
        ("rollout@visits=many", "whole number"),
        ("rollout@visits=0", "from 1 to 100,000"),
        ("gnugo@level=11", "from 0 to 10"),
        ("katago", "needs a network"),
        ("katago@model=absent.bin", "absent.bin cannot be read"),
    ],
)
def test_a_bad_player_is_named(text, cause):
    with pytest.raises(LeagueError, match=f"{text}.*{cause}"):
        parse_player(text, GO, DEFAULTS)


def test_a_command_is_split_but_never_given_to_a_shell():
    assert parse_command("env 'a b' $HOME ; ls")[1:] == ("a b", "$HOME", ";", "ls")
    for text, cause in [("env 'a", "unclosed quote"), ("no-such-engine", "not found")]:
        with pytest.raises(LeagueError, match=cause):
            parse_command(text)
