"""Leagues store and compare identities as text, so one changed character makes a new player."""

import shlex
from pathlib import Path

import pytest

from goleague.league.players.identity import identify, identify_imported
from goleague.league.players.notation import PlayerDefaults, parse_player
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.players.specs import EnginePlayer, Weights
from goleague.selfplay.search.params import SearchParams

pytestmark = pytest.mark.usefixtures("stored_files")

NETWORK = "run/step-0000029.safetensors"


def player(text, loader=None):
    return parse_player(
        text, Go(5, 2.5), PlayerDefaults(SearchParams(visits=8), Loader.of(loader), timeout=60)
    )[1]


def engine(command, **files):
    return EnginePlayer(tuple(shlex.split(command)), command, 60, **files)


def test_the_identities_of_baselines():
    assert identify(player("random"), "") == ('{"kind": "random"}')
    assert identify(player("rollout"), "") == (
        '{"kind": "rollout", "search": {"cpuct": 4.0, "final_temperature": 0.1, "resign": 0.05, '
        '"score": 0.2, "temperature": 0.5, "trust": 1.0, "visits": 1000.0}, "search_version": 1}'
    )
    assert identify(player("rollout@patterns=bundled,priors=equal,seconds=0.5"), "") == (
        '{"kind": "rollout", "mix": {"lambda": 1.0, "patterns": '
        '"f349ead1cbb864be9993dc9564e71a29409070e3e218b38f3c7d1f2e05611bce", "priors": "equal"}, '
        '"search": {"cpuct": 4.0, "final_temperature": 0.1, "resign": 0.05, "score": 0.2, '
        '"seconds": 0.5, "temperature": 0.5, "trust": 1.0}, "search_version": 1}'
    )
    assert identify(player("alphabeta"), "") == (
        '{"evaluation": "ad8b5238d630e9a11acb6edbbad003a24016ed8d9b113c8f5f1cbf8452ab10bb", '
        '"kind": "alphabeta", "search": {"depth": 3.0}, "search_version": 1}'
    )
    assert identify(player("alphabeta@seconds=0.5"), "") == (
        '{"evaluation": "ad8b5238d630e9a11acb6edbbad003a24016ed8d9b113c8f5f1cbf8452ab10bb", '
        '"kind": "alphabeta", "search": {"seconds": 0.5}, "search_version": 1}'
    )


def test_the_identities_of_networks():
    assert identify(player(NETWORK), "katago") == (
        '{"encoding": "katago", "kind": "network", "loader": null, "search": {"cpuct": 1.0, '
        '"final_temperature": 0.1, "focus": 2.5, "fpu": 0.2, "resign": 0.05, "score": 0.35, '
        '"temperature": 0.5, "trust": 10.0, "visits": 8.0}, "search_version": 1, "weights": '
        '"580439b5763a7b1ef8430d5b97e1c1106ad9f5bcd2105bedec87b9030a54a55f"}'
    )
    assert identify(player(f"{NETWORK}@lambda=0.5,noise=0.25"), "katago", is_copy=True) == (
        '{"copy": true, "encoding": "katago", "kind": "network", "loader": null, "mix": '
        '{"lambda": 0.5, "patterns": '
        '"f349ead1cbb864be9993dc9564e71a29409070e3e218b38f3c7d1f2e05611bce", "priors": '
        '"network"}, "search": {"cpuct": 1.0, "final_temperature": 0.1, "focus": 2.5, "fpu": 0.2,'
        ' "noise": 0.25, "resign": 0.05, "score": 0.35, "temperature": 0.5, "trust": 10.0, '
        '"visits": 8.0}, "search_version": 1, "weights": '
        '"580439b5763a7b1ef8430d5b97e1c1106ad9f5bcd2105bedec87b9030a54a55f"}'
    )
    assert identify(
        player(f"{NETWORK}@gumbel=4,quick=0.5,settled=0.1"), "katago", self_play="run"
    ) == (
        '{"encoding": "katago", "kind": "network", "loader": null, "search": {"cpuct": 1.0, '
        '"final_temperature": 0.1, "focus": 2.5, "fpu": 0.2, "gumbel": 4.0, "quick": 0.5, '
        '"resign": 0.05, "score": 0.35, "settled": 0.1, "temperature": 0.5, "trust": 10.0, '
        '"visits": 8.0}, "search_version": 1, "self_play": "run", "weights": '
        '"580439b5763a7b1ef8430d5b97e1c1106ad9f5bcd2105bedec87b9030a54a55f"}'
    )
    assert identify(player(NETWORK, "mine:load"), "katago", signature=((0.5, -1.0), (0.25,))) == (
        '{"kind": "network", "outputs": [[0.5, -1.0], [0.25]], "search": {"cpuct": 1.0, '
        '"final_temperature": 0.1, "focus": 2.5, "fpu": 0.2, "resign": 0.05, "score": 0.35, '
        '"temperature": 0.5, "trust": 10.0, "visits": 8.0}, "search_version": 1, "weights": '
        '"580439b5763a7b1ef8430d5b97e1c1106ad9f5bcd2105bedec87b9030a54a55f"}'
    )


def test_the_identities_of_engines_and_imported_players():
    assert identify(engine("go --name 'a b'"), "Go 1") == (
        '{"command": ["go", "--name", "a b"], "kind": "engine", "version": "Go 1"}'
    )
    assert identify(engine("go {checkpoint}", weights=Weights(Path("net"), "abc")), "Go 1") == (
        '{"command": ["go", "{checkpoint}"], "kind": "engine", "version": "Go 1", "weights": "abc"}'
    )
    assert identify(engine("go go.cfg", files=(Weights(Path("go.cfg"), "def"),)), "Go 1") == (
        '{"command": ["go", "go.cfg"], "files": ["def"], "kind": "engine", "version": "Go 1"}'
    )
    assert identify_imported("Zoë") == ('{"kind": "imported", "name": "Zo\\u00eb"}')
