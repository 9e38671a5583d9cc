"""`--tensorboard`, read back with TensorBoard's own reader."""

import shutil
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

from goleague.league import Settings, rate, run
from goleague.league.display.tensorboard_log import TensorBoardLog
from goleague.league.progress import ProgressListener
from goleague.league.tournament.run import run_with_listener
from goleague.selfplay import LeagueError
from support.leagues import make_pool, save_network
from support.live import tensorboard_reader
from support.records import command

SETTINGS = Settings(
    pool="pool", out="rated", baseline=["random"], visits=2, workers=1, seed=1, tensorboard="logs"
)


def curve(league, column="elo", **where):
    players = rate(league).players.filter(role="checkpoint", **where).drop_nulls(column)
    rows = players.sort("steps").select("steps", column).rows()
    return [(step, pytest.approx(value, abs=0.01)) for step, value in rows]


def test_each_run_has_one_point_a_step_also_after_a_resume():
    from torch.utils.tensorboard import SummaryWriter

    read = tensorboard_reader("logs")
    with SummaryWriter("logs") as trainers_own:
        trainers_own.add_scalar("loss", 2.0, 50)
    make_pool(Path("pool/a"), count=2)
    save_network(Path("pool/b/net.safetensors"), seed=5, steps=70)
    flags = "--pool pool --out rated --baseline random --visits 2 --workers 1 --tensorboard logs"
    command("run", *flags.split(), "--games", 24)
    assert (first := read()) == {f"elo/rated/{it}": curve("rated", run=it) for it in "ab"}

    save_network(Path("pool/a/later.safetensors"), seed=6, steps=300)
    run(replace(SETTINGS, games=80), quiet=True)
    for reader in (read, tensorboard_reader("logs")):
        for column, tag in {"elo": "elo", "low": "elo_low", "high": "elo_high"}.items():
            curves = {f"elo/rated/{it}": curve("rated", column, run=it) for it in "ab"}
            assert reader(tag) == {name: points for name, points in curves.items() if points}
        assert reader("loss") == {".": [(50, 2.0)]}
    assert read()["elo/rated/a"][1] != first["elo/rated/a"][1]


def test_a_watch_writes_while_it_waits_and_a_moving_average_has_its_own_curve():
    make_pool(Path("pool"), count=2)
    save_network(Path("pool/net1-ema.safetensors"), seed=7, steps=100)
    seen = []

    class Reader(ProgressListener):
        def waiting(self, text, newest=()):
            if newest:
                seen.append(tensorboard_reader("logs")())

    run_with_listener(replace(SETTINGS, watch=True, max_idle=2, precision=400), Reader())
    steps = {name: [step for step, _ in points] for name, points in seen[0].items()}
    assert steps == {"elo/rated": [0, 100], "elo/rated/2": [100]}


def test_train_writes_elo_and_losses_and_goes_on_after_a_resume():
    flags = "--size 5 --blocks 1 --channels 8 --visits 2 --generation 4 --workers 1 --out run"
    command("train", *flags.split(), "--games", 4)
    command("train", *flags.split(), "--games", 8, "--tensorboard", "logs")
    read, history = tensorboard_reader("logs"), pl.read_csv("run/training.csv")
    assert read() == {"elo/run": curve("run/ratings")}
    assert [step for step, _ in read()["elo/run"]] == [0, *history["steps"]]
    losses = [(step, pytest.approx(x)) for step, x in history["steps", "policy_loss"].rows()]
    assert read("training/policy_loss") == {"training/run": losses}


def test_leagues_of_one_name_keep_their_own_curves_inside_the_folder():
    for value, source in enumerate(["a/rated", "b/rated", "a/rated"]):
        frame = pl.DataFrame({"step": [1], "elo": [float(value)]})
        TensorBoardLog("logs", "elo", "rated", Path(source)).write({"../../../up": frame})
    assert sorted(tensorboard_reader("logs")().values()) == [[(1, 1.0)], [(1, 2.0)]]


def test_a_folder_that_cannot_be_written_is_refused_before_any_game():
    shutil.copy(make_pool(Path("pool")) / "net0.safetensors", "logs")
    with pytest.raises(LeagueError, match="Give another --tensorboard"):
        run(SETTINGS, quiet=True)
    assert not Path("rated").exists()
