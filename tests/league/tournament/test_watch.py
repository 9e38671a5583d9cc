"""A pool that grows while it is rated."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from goleague.league import Settings, rate
from goleague.league.players.pool import discover
from goleague.league.players.pool_layout import PoolFilter
from goleague.league.players.pool_scanner import PoolScanner
from goleague.league.progress import ProgressListener
from goleague.league.tournament.run import run_with_listener
from goleague.selfplay import LeagueError
from support.leagues import make_pool, save_network, wait_until

POOL = Path("pool")


def names(pool):
    return [checkpoint.name for checkpoint in pool.checkpoints]


def test_thinning_keeps_every_nth_and_the_last_of_each_run():
    make_pool(POOL / "a", count=5)
    make_pool(POOL / "b", count=1)
    assert names(discover(POOL, PoolFilter(), every=3)) == ["a/net0", "a/net3", "a/net4", "b/net0"]


def test_a_file_is_taken_once_it_stops_changing_and_thinning_outlives_deletions():
    scanner = PoolScanner(make_pool(POOL), PoolFilter(), every=2)
    assert names(scanner.pool) == []
    assert (scanner.rescan(), names(scanner.pool), scanner.rescan()) == (
        True,
        ["net0", "net2"],
        False,
    )
    (POOL / "net0.safetensors").unlink()
    for step in (3, 4):
        growing = save_network(POOL / f"net{step}.safetensors", step, steps=100 * step)
    scanner.rescan()
    os.utime(growing, (0, 0))
    assert (scanner.rescan(), names(scanner.pool)) == (True, ["net2"])
    assert (scanner.rescan(), names(scanner.pool)) == (True, ["net2", "net4"])
    (POOL / "checkpoints.csv").write_text("na")
    scanner.rescan()
    assert (scanner.rescan(), names(scanner.pool), len(scanner.pool.unreadable)) == (
        True,
        ["net2", "net4"],
        1,
    )


def test_a_folder_is_taken_once_all_its_files_stop_changing_and_arrives_once():
    scanner = PoolScanner(POOL, PoolFilter(), every=2)
    for steps in (1, 2, 3):
        save_network(POOL / f"step_{steps}" / "model.safetensors")
        (POOL / f"step_{steps}" / "model.ckpt").write_text("half")
    scanner.rescan()
    (POOL / "step_3" / "model.ckpt").write_text("the whole")
    assert (scanner.rescan(), names(scanner.pool)) == (True, ["step_1/model"])
    assert (scanner.rescan(), names(scanner.pool)) == (True, ["step_1/model", "step_3/model"])


def test_a_choice_stands_when_a_later_name_changes_which_number_is_the_steps():
    scanner = PoolScanner(POOL, PoolFilter(), every=2)
    for steps in (1, 2, 3):
        save_network(POOL / f"net_256_{steps}.safetensors", steps)
        scanner.rescan()
        scanner.rescan()
    assert names(scanner.pool) == ["net_256_1", "net_256_3"]


class RecordingListener(ProgressListener):
    def __init__(self):
        self.warnings, self.idles_after, self.is_to_stop = [], None, False

    def warn(self, text):
        self.warnings.append(text)

    def waiting(self, text, newest=()):
        self.idles_after = list(newest)
        if self.is_to_stop:
            raise KeyboardInterrupt


def test_a_watch_waits_rates_idles_and_rates_again():
    settings = Settings(
        pool=POOL, baseline=["none"], watch=True, precision=200, visits=2, workers=1
    )
    whole, listener = (
        save_network(Path("net.safetensors"), 9, steps=900).read_bytes(),
        RecordingListener(),
    )
    with ThreadPoolExecutor() as threads:
        watching = threads.submit(run_with_listener, settings, listener)
        try:
            wait_until(lambda: listener.idles_after == [])
            make_pool(POOL, count=2)
            wait_until(lambda: listener.idles_after == ["net1"])
            first = rate("pool")
            (POOL / "late.safetensors").write_bytes(whole[: len(whole) // 2])
            assert "half-written" in wait_until(lambda: listener.warnings)[0]
            assert rate("pool").games == first.games
            (POOL / "late.safetensors").write_bytes(whole)
            wait_until(lambda: listener.idles_after == ["late"])
        finally:
            listener.is_to_stop = True
    assert isinstance(watching.exception(), KeyboardInterrupt)
    second = rate("pool")
    assert (len(second.players), second.games > first.games) == (3, True)
    assert max(first.precision, second.precision) <= 200


def test_a_watch_ends_after_idling_if_it_is_told_to():
    settings = Settings(pool=POOL, baseline=["random"], watch=True, max_idle=0, visits=1, workers=1)
    with pytest.raises(LeagueError, match="No checkpoint that can play came"):
        run_with_listener(settings, ProgressListener())
    make_pool(POOL, count=2)
    standings = run_with_listener(replace(settings, games=5000), ProgressListener())
    assert (standings.precision <= 100, standings.games < 5000) == (True, True)
