import os
from pathlib import Path

import pytest

from goleague.league import pool as pools
from goleague.league.pool import discover, name_of
from goleague.league.training_time import steps_in_name
from goleague.selfplay import LeagueError
from support.leagues import save_network

POOL = Path("pool")


def touch(*names):
    for age, name in enumerate(names):
        (POOL / name).parent.mkdir(parents=True, exist_ok=True)
        (POOL / name).write_bytes(os.fsencode(name))
        os.utime(POOL / name, (1000 + age, 1000 + age))


def found(**options):
    return [
        (c.run, c.name, c.time.steps, c.time.source) for c in discover(POOL, **options).checkpoints
    ]


@pytest.mark.parametrize(
    ("stem", "steps"),
    [
        ("g170-b6c96-s175395328-d26788732", 175395328),
        ("step_000120", 120),
        ("model-12", 12),
        ("ckpt7", 7),
        ("000120-dragon", 120),
        ("epoch=3-step=500", 500),
        ("net_9x9_iter40_loss0.31", 40),
        ("b6c96_1.5M", 1_500_000),
        ("run2-300", 300),
        ("model_250k", 250_000),
        ("step_1_000_000", 1_000_000),
        ("model_900_000", 900_000),
        ("run2_300", 300),
        ("step_20000000", 20_000_000),
        ("ckpt_100_seed_42", 100),
        ("ckpt_100_elo_1500", 100),
        ("model_20240105_1200", None),
        ("b6c96", None),
        ("net-9x9", None),
        ("latest", None),
        ("2026-12-25", None),
        ("loss0.31", None),
    ],
)
def test_steps_in_a_name(stem, steps):
    assert steps_in_name(stem) == steps


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("a/b.bin.gz", "a/b"),
        ("lr0.01.pt", "lr0.01"),
        ("m.pth.tar", "m"),
        ("v1.5", "v1.5"),
        ("x\x1b.pt", "x?"),
    ],
)
def test_a_name_is_the_path_without_its_extension(file, name):
    assert name_of(Path(file)) == name


def test_training_time_comes_from_the_best_source_there_is():
    touch("step_1.pt", "step_20.pt", "newest.pt", "best.pt")
    save_network(POOL / "step_2.safetensors", steps=30)
    (POOL / "checkpoints.csv").write_text("name,steps\nstep_1.pt,25\nstep_2,99\n")
    assert [row[1:] for row in found()] == [
        ("step_20", 20, "name"),
        ("step_1", 25, "sidecar"),
        ("step_2", 30, "metadata"),
        ("newest", None, "modification time"),
        ("best", None, "modification time"),
    ]


def test_sub_folders_are_runs_unless_each_holds_one_checkpoint():
    touch("b/1.pt", "a/2.pt", "kata/n-s20-d1/model.bin.gz", "kata/n-s3-d1/model.bin.gz")
    assert [row[:3] for row in found()] == [
        ("a", "a/2", 2),
        ("b", "b/1", 1),
        ("kata", "kata/n-s3-d1/model", 3),
        ("kata", "kata/n-s20-d1/model", 20),
    ]


def test_clutter_is_passed_over():
    touch(
        "a.pt",
        "b.weights",
        "._a.pt",
        "notes.txt",
        "train.log",
        "c.pt.tmp",
        "__MACOSX/a.pt",
        "\udcff.pt",
    )
    (POOL / "loop").symlink_to(".")
    (POOL / "gone.pt").symlink_to("nowhere")
    os.mkfifo(POOL / "pipe.pt")
    assert [row[1] for row in found()] == ["a", "?"]
    assert list(discover(POOL).unreadable) == ["gone"]
    assert [row[1] for row in found(pattern="*.weights")] == ["b"]
    assert [row[1] for row in found(any_format=True)] == ["a", "b", "notes", "?"]


@pytest.mark.parametrize(
    "text",
    [
        "name,steps,hours\na,12000,1.5\n",
        '\ufeffMy run\r\n\r\nHours;Checkpoint;Steps\r\n"1,5"; a.pt ;12.000\r\n;;\r\n',
        'file\tstep\thours\n./a\t"12,000"\t1.50\n',
        "name,steps,hours,games\na\0,1.2e4,1.5,NaN",
    ],
)
def test_a_sidecar_reads_the_same_however_it_was_saved(text):
    touch("a.pt")
    (POOL / "checkpoints.csv").write_text(text)
    time = discover(POOL).checkpoints[0].time
    assert (time.steps, time.hours) == (12000, 1.5)


@pytest.mark.parametrize("row", ["a,soon,1", "a,-1,1", "a,1.5,1", 'a,1,"1,500"', "a,1,inf"])
def test_a_bad_number_in_a_sidecar_is_named_by_its_line(row):
    touch("a.pt")
    (POOL / "checkpoints.csv").write_text(f"name,steps,hours\n{row}\n")
    with pytest.raises(LeagueError, match=r"checkpoints\.csv, line 2"):
        discover(POOL)


def test_a_missing_empty_or_huge_pool_says_what_was_looked_for(monkeypatch):
    with pytest.raises(LeagueError, match=r"pool does not exist.*\.safetensors"):
        discover(POOL)
    touch("notes.txt")
    with pytest.raises(LeagueError, match=r"No checkpoint in pool.*\.bin\.gz"):
        discover(POOL)
    touch("a.pt", "b.pt")
    monkeypatch.setattr(pools, "MAX_CHECKPOINTS", 1)
    with pytest.raises(LeagueError, match="--pattern"):
        discover(POOL)
