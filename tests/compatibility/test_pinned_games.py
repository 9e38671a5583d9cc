"""The same VERSION of the search plays the same games. `pinned_games.py` says how to store more."""

import json

import pytest
from compatibility.pinned_games import FILE, GAMES

from goleague.selfplay.search.params import VERSION

STORED = json.loads(FILE.read_text()).get(str(VERSION), {})


def test_every_game_is_stored_for_this_version():
    assert STORED.keys() == GAMES.keys()


@pytest.mark.parametrize("name", GAMES)
def test_a_seeded_game_is_played_as_it_was_stored(name):
    played = GAMES[name].play()
    for key, stored in STORED[name].items():
        is_fraction = isinstance(stored, float)
        assert played[key] == (pytest.approx(stored, 1e-4, 1e-3) if is_fraction else stored), key
