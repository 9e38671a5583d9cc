"""`league bench gpu`, at a size that the mock can play."""

from importlib.util import find_spec

import numpy as np
import pytest
import torch

from goleague.league.bench import gpu as bench
from goleague.league.bench import mctx_peer
from goleague.league.bench.harness import Case, Options
from goleague.selfplay import AlphaGoZeroNet, LeagueError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.inference import Backend
from support import missing
from support.devices import CPU

OPTIONS = Options([], [5], 8, True, seconds=0.1)


@pytest.fixture(autouse=True)
def _small(monkeypatch):
    for name, value in {"_BLOCKS": 1, "_CHANNELS": 8, "_POOL": 3, "_POOL_VISITS": 1}.items():
        monkeypatch.setattr(bench, name, value)
    monkeypatch.setattr(bench, "cores", lambda: 2)


@pytest.fixture
def pgx():
    find_spec("pgx") or missing("pgx")
    from pgx.go import Go as PgxGo

    return PgxGo(size=5, komi=0.5)


def test_both_kinds_of_tree_are_timed_and_the_network_has_part_of_the_time(device):
    one_core, busy, all_cores = bench.trees(OPTIONS, device)
    assert min(one_core.ratio, all_cores.ratio) > 0
    assert 0 < busy.ratio < 1


def test_mctx_is_timed(device, pgx):
    (case,) = bench.mctx(OPTIONS, device)
    assert case.ratio > 0


def test_mctx_gets_the_same_answers_on_pgxs_board_as_we_do_on_ours(pgx):
    import jax

    torch.manual_seed(0)
    network, ours = AlphaGoZeroNet(5, 2, 8), Go(5, 0.5).new_state()
    network(torch.rand(16, 17, 5, 5))  # Its norms are no longer the identity.
    backend, theirs, step = Backend(network, CPU), pgx.init(jax.random.key(0)), jax.jit(pgx.step)
    forward = mctx_peer.in_jax(network, "float32")
    for move in (1, 0, 5, 13):  # The third captures.
        ours.play(move)
        theirs = step(theirs, move)
        inputs = backend.encode(np.array([ours.position]), np.zeros(1, np.uint8))
        outputs = zip(forward(theirs.observation[None]), backend.predict(inputs), strict=False)
        for found, expected in outputs:
            np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_large_pool_is_timed_with_and_without_its_start_up():
    (case,) = bench.pool(OPTIONS, CPU)
    assert 0 < case.ours < case.details["our_moves_a_second_after_start_up"]


def test_a_missing_peer_leaves_out_only_its_own_part(monkeypatch, capsys):
    case = Case("a case", "a peer", "moves a second", 2, 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(bench, "find_spec", lambda name: name != "pgx")
    for part in ("trees", "pool"):
        monkeypatch.setattr(bench, part, lambda *_: [case])
    assert bench.measure(OPTIONS) == [case, case]
    assert "It needs pgx" in capsys.readouterr().err


def test_it_says_that_it_needs_a_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(LeagueError, match="needs a CUDA device"):
        bench.measure(OPTIONS)
