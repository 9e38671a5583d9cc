"""By default, trees go to the GPU only where that is measured to be faster."""

import math

import pytest
import torch

from goleague.selfplay.arena.arena import Arena
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks import timings
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.params import SearchParams
from goleague.selfplay.search.slots import CpuSlots
from support.arenas import play_in
from support.devices import assert_same, hash_player, requests_for

pytestmark = pytest.mark.gpu


@pytest.fixture
def choice(device, monkeypatch, tmp_path):
    from goleague.selfplay.search.gpu import tree_choice

    monkeypatch.delenv("LEAGUE_GPU_TREES")
    monkeypatch.setattr(timings, "cache_folder", lambda *_: tmp_path)
    return tree_choice


def play(device, games=4, size=5, encoding="alphago-zero", warn=pytest.fail, **options):
    """Return where the trees were, and the results."""
    player = hash_player(size, encoding, SearchParams(2))
    with Arena(Go(size, 0.5), Capacity(16, 8, 2), device, warn, **options) as arena:
        results = play_in(arena, requests_for([(player, player)] * games))
    return "cpu" if arena._cpu.records["seed"].any() else "gpu", results


@pytest.mark.parametrize("faster", ["cpu", "gpu"])
def test_the_faster_kind_plays_and_the_measurement_changes_no_game(
    faster, choice, device, monkeypatch
):
    seconds = choice._seconds

    def biased(slots, starts, limit=None):
        assert math.isfinite(seconds(slots, starts))
        return 1 if isinstance(slots, CpuSlots) == (faster == "cpu") else 2

    monkeypatch.setattr(choice, "_seconds", biased)
    where, results = play(device)
    assert where == faster
    for found, wanted in zip(results, play(device, trees="cpu")[1], strict=True):
        assert_same(found, wanted)


def test_it_is_remembered_for_a_shape_a_board_and_about_as_many_games(choice, device, monkeypatch):
    measured = []
    result = {"gpu": 1, "cpu": math.inf}
    monkeypatch.setattr(choice.TreeChoice, "_measure", lambda *_: measured.append(1) or result)
    cases = [{}, {}, {"games": 5}, {"games": 16}, {"size": 6}, {"encoding": "katago"}]
    counts = [(play(device, **case)[0], len(measured)) for case in cases]
    assert counts == [("gpu", count) for count in (1, 1, 1, 2, 3, 4)]


def test_a_measurement_that_fails_leaves_the_trees_on_the_cpu_and_is_not_remembered(
    choice, device, monkeypatch, tmp_path
):
    def refuse(*_):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.setattr(choice, "CudaSlots", refuse)
    warnings = []
    where, results = play(device, warn=warnings.append)
    assert (where, len(warnings)) == ("cpu", 1)
    assert "out of memory" in warnings[0]
    assert all(result.winner for result in results)
    assert not list(tmp_path.glob("*.json"))
