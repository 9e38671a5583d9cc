"""`league.Evaluator` in real processes, and its rater in this one."""

import json
import re
import struct
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue

import psutil
import pytest
import torch

from goleague.league import Evaluator, Settings, rate
from goleague.league.progress import ProgressListener
from goleague.league.tournament.evaluator.messages import RatingJob, Submission
from goleague.league.tournament.evaluator.rater import Rater, opponents
from goleague.league.tournament.evaluator.snapshot_folder import checkpoints_by_step, save_snapshot
from goleague.selfplay import LeagueError
from goleague.selfplay.networks.live_modules import current_skeletons
from goleague.selfplay.networks.snapshots import take_snapshot
from support import ROOT
from support.leagues import is_running, wait_until
from support.live import TinyNet, tensorboard_reader

SETTINGS = Settings(encoding="alphago-zero", visits=2, games=8, seed=1)
OUT = Path("ratings")

# It has no `__main__` guard. It is killed while its last callback runs and a fork holds its files.
SCRIPT = """
import json, os, random, time
import numpy as np, torch
from goleague import league

class TinyNet(torch.nn.Module):
    board_size = 5
    def __init__(self, seed):
        super().__init__()
        torch.manual_seed(seed)
        self.policy, self.value = torch.nn.Linear(425, 26), torch.nn.Linear(425, 1)
    def forward(self, planes):
        return self.policy(planes.flatten(1)), self.value(planes.flatten(1)).tanh()

def states():
    seeds = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
    return seeds, torch.get_num_threads(), [model.training for model in models]

def report(rating):
    assert states() == before
    print(json.dumps(rating.step), flush=True)
    if rating.step == 20:
        time.sleep(600)

models, _ = [TinyNet(step) for step in (0, 10, 20, 30)], torch.set_num_threads(3)
before = states()
settings = league.Settings(encoding="alphago-zero", visits=2, games=8, seed=1)
evaluator = league.Evaluator("ratings", settings, callback=report)
if not (fork := os.fork()):
    time.sleep(600)
print(fork, flush=True)
for step, model in zip((0, 10, 20, 30), models):
    evaluator.submit(torch.nn.DataParallel(model), np.int64(step))
evaluator.wait()
"""


def wandb_history(folder):
    """Read an offline run, whose file is in LevelDB's log format: blocks of checked chunks."""
    from wandb.proto.wandb_internal_pb2 import Record

    data, at, record = next(Path(folder).parent.glob("*.wandb")).read_bytes(), 7, b""
    while at + 7 <= len(data):
        length, kind = struct.unpack_from("<HB", data, at + 4)
        record, at = record + data[at + 7 : at + 7 + length], at + 7 + length
        at += -at % 32768 if -at % 32768 < 7 else 0
        if kind in (1, 4):  # The chunk is a whole record, or its last part.
            items, record = Record.FromString(record).history.item, b""
            yield {it.key or it.nested_key[0]: json.loads(it.value_json) for it in items}


def manuals_loggers():
    page = (ROOT / "docs/how-to/rate-while-training.md").read_text()
    names = {}
    for block in re.findall(r"```python\n(import (?:wandb|mlflow)\n.*?)```", page, re.DOTALL):
        exec(block, names)
    return names


def raters():
    processes = psutil.Process().children()
    return [it for it in processes if is_running(it) and "evaluator" in " ".join(it.cmdline())]


def test_a_killed_training_goes_on_from_an_earlier_step_into_three_loggers():
    Path("train.py").write_text(SCRIPT)
    with subprocess.Popen([sys.executable, "train.py"], stdout=subprocess.PIPE) as trainer:
        fork = psutil.Process(int(trainer.stdout.readline()))
        try:
            assert [int(trainer.stdout.readline()) for _ in range(3)] == [0, 10, 20]
            with pytest.raises(LeagueError, match="rank 0 only"):
                Evaluator(OUT, SETTINGS)
            helpers = set(psutil.Process(trainer.pid).children(recursive=True)) - {fork}
            assert len(helpers) == 2
            trainer.kill()
            wait_until(lambda: not any(map(is_running, helpers)))
            reports, manual = [], manuals_loggers()

            def log(rating):
                reports.append(rating)
                manual["log_to_wandb"](rating)
                manual["log_to_mlflow"](rating)

            evaluator = Evaluator(OUT, replace(SETTINGS, tensorboard="logs"), callback=log)
        finally:
            trainer.kill()
            fork.kill()

    with manual["wandb_run"] as wandb_run, manual["mlflow_run"] as mlflow_run, evaluator:
        for step in (25, 30, 40):
            wandb_run.log({"train_step": step, "loss": 1 / step})
            evaluator.submit(TinyNet(step + 1), step)
        evaluator.submit(TinyNet(41), 40)
        for step, refusal in {
            40: "other weights",
            35: "go back",
            -1: "from 0",
            1.5: "whole",
        }.items():
            with pytest.raises(LeagueError, match=refusal):
                evaluator.submit(TinyNet(), step)
        files = wandb_run.dir
    assert not raters()
    assert [it.step for it in reports] == [20, 25, 30, 40]

    players = rate(OUT).players
    table = players.filter(role="checkpoint").sort("steps")
    assert [(it.step, it.elo) for it in evaluator.ratings] == table["steps", "elo"].rows()
    assert (table["steps"].to_list(), table["elo"][0]) == ([0, 10, 20, 25, 30, 40], 0)
    assert len(list(OUT.glob("snapshots/.replaced/*"))) == 1
    points = [(it.step, pytest.approx(it.elo, abs=0.01)) for it in evaluator.ratings]
    assert tensorboard_reader("logs")() == {"elo/ratings": points}

    expected, rows = [(it.step, it.elo) for it in reports], list(wandb_history(files))
    assert [(row["rated_step"], row["elo"]) for row in rows if "elo" in row] == expected
    assert [row["train_step"] for row in rows if "loss" in row] == [25, 30, 40]
    history = manual["mlflow"].MlflowClient().get_metric_history(mlflow_run.info.run_id, "elo")
    assert [(it.step, it.value) for it in history] == expected


def test_an_error_in_the_background_is_logged_and_raised_and_loses_no_snapshot(caplog):
    def callback(rating):
        raise OSError("the logger is down")

    evaluator = Evaluator(OUT, SETTINGS, callback=callback)
    evaluator.submit(TinyNet(), 0)
    wait_until(lambda: "callback failed at step 0" in caplog.text)
    with pytest.raises(LeagueError, match="the logger is down") as raised:
        evaluator.submit(TinyNet(1), 1)
    assert isinstance(raised.value.__cause__, OSError)
    with pytest.raises(LeagueError, match="Rating has stopped"):
        evaluator.close()
    assert (list(checkpoints_by_step(OUT / "snapshots")), raters()) == ([0, 1], [])
    with pytest.raises(LeagueError, match="is closed"):
        evaluator.submit(TinyNet(), 2)


def test_a_rater_that_dies_ends_the_wait():
    threads = threading.active_count()
    with pytest.raises(LeagueError, match="killed by signal 9"), Evaluator(OUT, SETTINGS) as it:
        it.submit(TinyNet(), 0)
        assert (it.wait(0), it.pending) == (False, 1)
        wait_until(raters)[0].kill()
    assert threading.active_count() <= threads


def test_mistakes_are_refused_before_any_process_starts():
    for file in map(Path, ("file", "mine/snapshots/step-5.safetensors", "other/league.sqlite")):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    before = set(Path().rglob("*"))
    for arguments, refusal in [
        (("file", SETTINGS), "cannot be used"),
        (("mine", SETTINGS), "has checkpoints of yours"),
        (("other", SETTINGS), "a league of other players"),
        ((OUT, replace(SETTINGS, pool="pool")), "no use for the setting pool"),
        ((OUT, print), "settings must be"),
    ]:
        with pytest.raises(LeagueError, match=refusal):
            Evaluator(*arguments)
    assert set(Path().rglob("*")) == before


class RaterHere(ProgressListener):
    """A rater in the test's process, whose workers start faster."""

    def __init__(self, anchor=None, **changes):
        settings = replace(SETTINGS, out=OUT, pool=OUT / "snapshots", **changes)
        self.inbox, self.warnings = SimpleQueue(), []
        self.updates = Rater(RatingJob(settings, "run", anchor), self.inbox, self).updates()

    def warn(self, text):
        self.warnings.append(text)

    def submit(self, model, step, is_reported=False):
        contents, skeleton = take_snapshot(model, steps=step)
        path = save_snapshot(OUT, step, contents)
        self.inbox.put([Submission(step, path, skeleton, is_reported)])

    def close(self):
        self.updates.close()
        current_skeletons.set(())


@pytest.mark.parametrize("budget", [{"seconds": 1}, {"tc": "10+1"}, {"byoyomi": 1}])
def test_a_budget_of_time_is_not_cut_short_by_the_default_visits(budget):
    job = RatingJob(Settings(out=OUT, **budget), "run", None)
    assert Rater(job, SimpleQueue(), ProgressListener())._settings.visits is None


def test_steps_get_few_games_while_newer_ones_wait_and_a_bad_one_gets_a_warning():
    with closing(RaterHere({"random": 100}, games=40)) as rater:
        diverged = TinyNet()
        torch.nn.init.constant_(diverged.value.bias, torch.nan)
        for step in range(17):
            rater.submit(diverged if step == 3 else TinyNet(step), step)
        hurried = next(rater.updates)
        assert hurried.steps == list(range(16))
        assert [it.step for it in hurried.ratings] == [step for step in range(16) if step != 3]
        assert rate(OUT).games == 16 * 15
        last = next(rater.updates)
    assert (last.steps, rate(OUT).games) == ([16], 16 * 15 + 40)
    assert last.ratings[1] != hurried.ratings[1]
    anchored = rate(OUT, anchor={"random": 100}).players.filter(steps=16).row(0, named=True)
    assert vars(last.ratings[-1]).items() - anchored.items() == {("step", 16)}
    assert [text.split()[0] for text in rater.warnings] == ["step-0000003"]


def test_a_first_step_needs_no_opponent_but_must_be_able_to_play():
    with closing(RaterHere(baseline=["none"])) as rater:
        rater.submit(TinyNet(), 5)
        assert next(rater.updates).ratings[0].metrics == {"elo": 0, "elo_low": 0, "elo_high": 0}
        rater.submit(TinyNet(), 6)
        assert [(it.step, it.games) for it in next(rater.updates).ratings] == [(5, 8), (6, 8)]
    with closing(RaterHere()) as rater, pytest.raises(LeagueError, match="No checkpoint"):
        rater.submit(TinyNet(planes=3), 7)
        next(rater.updates)


def test_after_a_restart_with_other_visits_the_earlier_steps_play_again_from_zero():
    for visits, reported in ((2, 0), (3, 4)):
        with closing(RaterHere(visits=visits)) as rater:
            for step in range(max(4, reported + 1)):
                rater.submit(TinyNet(step), step, is_reported=step < reported)
            update = next(rater.updates)
    assert (update.steps, rate(OUT).games) == ([4], 8 * 4 + 8 * 5)
    assert [it.step for it in update.ratings] == list(range(5))
    assert update.ratings[0].metrics == {"elo": 0, "elo_low": 0, "elo_high": 0}
    assert update.ratings[-1].games >= 8


def test_a_long_run_has_few_opponents_and_never_needs_a_dropped_one():
    kept = [set(opponents(range(count))) for count in range(1, 3000)]
    assert max(map(len, kept)) < 50
    assert all({0, step} <= now <= kept[step - 1] | {step} for step, now in enumerate(kept) if step)
