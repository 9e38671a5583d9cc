from pathlib import Path

import pytest

from goleague.league.players.identity import assign_names, identify
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.players.specs import EnginePlayer, NetworkPlayer, RandomPlayer, Weights
from goleague.selfplay.search.params import SearchParams


def network(sha="abc", loader=None, **search):
    return identify(
        NetworkPlayer(Weights(Path("x"), sha), SearchParams(8, **search), Loader.of(loader)),
        "katago",
    )


def engine(command):
    return identify(EnginePlayer((), command, 1), "Mine 1")


def test_identities_are_written_as_stored_leagues_have_them():
    assert network(loader="a.b:load", focus=0) == (
        '{"encoding": "katago", "kind": "network", "loader": "a.b:load", "search": {"cpuct": 1.0, '
        '"final_temperature": 0.1, "fpu": 0.2, "resign": 0.05, "score": 0.35, "temperature": 0.5, '
        '"trust": 10.0, "visits": 8.0}, "search_version": 1, "weights": "abc"}'
    )
    assert engine("go -x") == '{"command": ["go", "-x"], "kind": "engine", "version": "Mine 1"}'
    assert identify(RandomPlayer(), "") == '{"kind": "random"}'


def test_spelling_makes_no_new_player():
    spellings = ["a.b:f", "a/b.py:f", "./a/b.py:f", f"{Path.cwd()}/a/b.py:f"]
    assert len({network(loader=loader) for loader in spellings}) == 1
    assert network(loader="a.b:g") != network(loader="a.b:f")
    assert engine("go  '-x' ") == engine("go -x")


@pytest.mark.parametrize("names", [("n2", "n3"), ("n2", "n1")])
def test_names_follow_files_that_move_along_or_swap(names):
    players = network("1"), network("2")
    wanted = dict(zip(players, names, strict=True))
    assert assign_names(wanted, dict(zip(players, ("n1", "n2"), strict=True))) == wanted


def test_a_variant_is_named_after_what_differs_and_keeps_that_name():
    known, variant = {network(): "net"}, network(resign=0)
    assert assign_names({variant: "net"}, known) == {variant: "net@resign=0"}
    assert assign_names({variant: "net"}, known | {variant: "old"}) == {variant: "old"}
