import os
import re
from pathlib import Path

import pytest

from goleague.league.players import checkpoint_names
from goleague.league.players import pool as pools
from goleague.league.players.checkpoint_names import has_ending_of_weights, name_of, stem_of
from goleague.league.players.pool import discover
from goleague.league.players.pool_layout import PoolFilter
from goleague.selfplay import LeagueError
from goleague.selfplay.core.network_format import NetworkFormat
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.checkpoint_files import digest
from support.leagues import save_network

POOL = Path("pool")


def touch(*names):
    for age, name in enumerate(names):
        (POOL / name).parent.mkdir(parents=True, exist_ok=True)
        (POOL / name).write_bytes(os.fsencode(name))
        os.utime(POOL / name, (1000 + age, 1000 + age))


def checkpoints(every=1, **options):
    return discover(POOL, PoolFilter(**options), every).checkpoints


def found(**options):
    return [(c.run, c.name, c.time.steps, c.time.source) for c in checkpoints(**options)]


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
    assert list(discover(POOL, PoolFilter()).unreadable) == ["gone"]
    assert [row[1] for row in found(pattern="*.weights")] == ["b"]
    assert [row[1] for row in found(any_format=True)] == ["a", "b", "?"]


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
    time = discover(POOL, PoolFilter()).checkpoints[0].time
    assert (time.steps, time.hours) == (12000, 1.5)


@pytest.mark.parametrize("row", ["a,soon,1", "a,-1,1", "a,1.5,1", 'a,1,"1,500"', "a,1,inf"])
def test_a_bad_number_in_a_sidecar_is_named_by_its_line(row):
    touch("a.pt")
    (POOL / "checkpoints.csv").write_text(f"name,steps,hours\n{row}\n")
    with pytest.raises(LeagueError, match=r"checkpoints\.csv, line 2"):
        discover(POOL, PoolFilter())


def test_a_missing_empty_or_huge_pool_says_what_was_looked_for(monkeypatch):
    with pytest.raises(LeagueError, match=r"pool does not exist.*\.safetensors"):
        discover(POOL, PoolFilter())
    touch("notes.txt")
    with pytest.raises(LeagueError, match=r"No checkpoint in pool.*\.bin\.gz"):
        discover(POOL, PoolFilter())
    touch("a.pt", "b.pt")
    monkeypatch.setattr(pools, "MAX_CHECKPOINTS", 1)
    with pytest.raises(LeagueError, match="--pattern"):
        discover(POOL, PoolFilter())


@pytest.mark.parametrize("any_format", [False, True])
def test_katagos_folders_are_one_checkpoint_each_and_are_thinned_as_such(any_format):
    names = [f"b6c96-s{steps}-d7" for steps in (5, 40, 300, 2000, 10_000)]
    for name in names:
        touch(*(f"{name}/{file}" for file in ("model.ckpt", "log.txt", "metadata.json")))
        (POOL / name / "model.bin.gz").write_text(f"{name} 8 22 19 ")

    def kept(every):
        return [c.weights.path for c in checkpoints(every, any_format=any_format)]

    files = [POOL / name / "model.bin.gz" for name in names]
    assert kept(1) == files
    assert kept(2) == files[::2]
    assert kept(3) == [files[0], files[3], files[4]]


LAYOUTS = {
    "alpha-zero-general": (["checkpoint_N.pth.tar", "checkpoint_N.pth.tar.examples"], 0),
    "TensorFlow": (
        [
            "model.ckpt-N.index",
            "model.ckpt-N.meta",
            "model.ckpt-N.data-00000-of-00001",
            "checkpoint",
        ],
        "model.ckpt-N",
    ),
    "two networks in one": (["net_N.policy", "net_N.value"], "net_N"),
    "Stable Baselines": (["rl_model_N_steps.zip", "rl_model_replay_buffer_N_steps.pkl"], 0),
    "an optimiser apart": (["model_N.pt", "optimizer_N.pt", "results_N.txt", "slurm-N.out"], 0),
    "ONNX": (["net_N.onnx", "net_N.onnx.data", "net_N.onnx.sha256"], 0),
    "Hugging Face": (
        [f"checkpoint-N/{f}" for f in ("model.safetensors", "optimizer.pt", "training_args.bin")],
        0,
    ),
    "shards": (
        ["step_N/model-00001-of-00002.safetensors", "step_N/model.safetensors.index.json"],
        "step_N",
    ),
    "SavedModel": (["v_N/saved_model.pb", "v_N/variables/variables.index"], "v_N"),
    "Orbax": (["N/default/_METADATA", "N/default/d/0.0", "N/_CHECKPOINT_METADATA"], "N"),
    "a folder of parts": (["iter_N/policy.pt", "iter_N/value.pt", "iter_N/log.txt"], "iter_N"),
    "notes in the folder": (["iter_N/model.pt", "iter_N/my_remarks.txt"], 0),
    "Ray Tune": (["checkpoint_N/checkpoint"], 0),
    "text weights": (["weights_N.txt", "log.txt", "engine.exe", "loss.npy", "todo"], 0),
    "Flax": (["checkpoint_N", "config.pkl", "optimizer.pkl"], 0),
    "JAX": (["params_N.pkl", "opt_state_N.msgpack", "replay_N.pkl", "evaluations.npz"], 0),
    "games and notes": (["net_N.pt", "opt_N.pt", "games_N.npz", "params.pkl", "report_N.txt"], 0),
    "OpenSpiel": (
        ["checkpoint-N.pt", "checkpoint-N-optimizer.pt", "checkpoint--1-optimizer.pt", "vpnet.pb"],
        0,
    ),
    "training data": (["net_N.onnx", "selfplay/a/tdata/N.npz", "shuffleddata/b/data_N.npz"], 0),
    "a number in the file's name": (["step_N/model_0.pt"], 0),
    "an architecture's number": (["az_N/resnet18.pt"], 0),
    "a generation's games": (["genN/model.pt", "genN/games_0.npz"], 0),
    "each iteration's best": (["iter_N/best.pt"], 0),
}


@pytest.mark.parametrize(("files", "opened"), LAYOUTS.values(), ids=LAYOUTS)
def test_a_checkpoint_may_be_a_file_a_folder_or_a_prefix(files, opened):
    steps, opened = [20, 100, 3000], files[opened] if opened == 0 else opened
    touch(*(file.replace("N", str(n), 1) for n in reversed(steps) for file in files))
    assert [(c.run, c.time.steps, c.weights.path) for c in checkpoints(any_format=True)] == [
        ("", n, POOL / opened.replace("N", str(n))) for n in steps
    ]


def test_folders_that_are_runs_stay_runs():
    touch("0/best.pt", "1/best.pt", "seed_42/a_1.pt", "gen3/net_10.pt", "gen3/net_20.pt")
    assert [row[0] for row in found()] == ["0", "1", "gen3", "gen3", "seed_42"]


@pytest.mark.parametrize(
    "files",
    [
        ["42/best.pt", "42/last.pt", "43/best.pt"],
        ["model_1/best.pt", "model_2/best.pt"],
        ["100epochs_lrA/final.pt", "200epochs_lrA/final.pt"],
        ["42/step_500.pt", "43/step_500.pt"],
        ["batch_128/model.pt", "batch_256/model.pt"],
        ["run_12/model.pt", "run_13/model.pt"],
        ["az_1/model.pt", "az_2/model.pt"],
    ],
)
def test_a_seed_or_a_setting_in_a_folders_name_is_no_steps(files):
    touch(*files)
    assert [row[0] for row in found()] == [file.partition("/")[0] for file in files]


def test_a_moving_average_in_a_checkpoints_folder_is_rated_too():
    touch(*(f"step_{n}/model{kind}.pt" for n in (1, 2) for kind in ("", "_ema")))
    assert [row[2] for row in found(any_format=True)] == [1, 1, 2, 2]


def test_side_files_are_listed_and_a_network_with_a_word_of_its_own_is_none():
    networks = ["base.pt", "big_buffer.pt", "no_scheduler.pt", "net_1.pt", "net_500_games.pt"]
    touch(*networks, "optimizer_1.pt")
    pool = discover(POOL, PoolFilter(any_format=True))
    assert {checkpoint.weights.path.name for checkpoint in pool.checkpoints} == set(networks)
    assert pool.side_files == [POOL / "optimizer_1.pt"]
    assert len(found(pattern="*.pt")) == 6


def test_a_run_whose_name_is_a_side_files_word_is_not_passed_over():
    touch("scheduler_10.pt", "scheduler_20.pt", "best.pt")
    assert [row[1] for row in found()] == ["scheduler_10", "scheduler_20", "best"]


def test_a_pattern_may_name_folders():
    touch("az_2/a.npy", "az_2/b.npy", "az_1/a.npy", "other/a.npy")
    for pattern in ("az_*", "az_*/"):
        assert [row[:3] for row in found(pattern=pattern)] == [("", "az_1", 1), ("", "az_2", 2)]


def test_checkpoints_of_one_moment_are_thinned_together():
    touch(*(f"model_{n}{kind}.pt" for n in (1, 2, 3) for kind in ("", "_ema")))
    assert [row[2] for row in found(every=2)] == [1, 1, 3, 3]


def test_a_regex_says_where_the_steps_are():
    touch("a7b300.pt", "a8b20.pt", "best_9.pt", "r/x5/net.pt", "r/x40/net.pt")
    assert [row[:3] for row in found(steps_regex=re.compile(r"[bx](\d+)"))] == [
        ("", "a8b20", 20),
        ("", "a7b300", 300),
        ("", "best_9", None),
        ("r", "r/x5/net", 5),
        ("r", "r/x40/net", 40),
    ]
    for regex, cause in ((r"step(\d+)", "matches no checkpoint"), (r"a\d", "finds 'a7'.*group")):
        with pytest.raises(LeagueError, match=cause):
            found(steps_regex=re.compile(regex))


@pytest.mark.parametrize("parts", [("/a", "/deep/b"), (".index", ".data-00000-of-00001")])
def test_a_digest_covers_every_part_but_no_name_or_log(parts):
    touch(*(f"one{part}" for part in parts))
    before = digest(POOL / "one")
    for path in POOL.glob("one*"):
        path.rename(POOL / path.name.replace("one", "two"))
    touch(f"two{parts[0]}.log", "two0.index")
    assert digest(POOL / "two") == before
    (POOL / f"two{parts[1]}").write_text("changed")
    assert digest(POOL / "two") != before


def test_a_pool_takes_the_files_of_every_format_that_a_game_lists(monkeypatch):
    Path("nets").mkdir()
    Path("nets/step1.nnue").write_bytes(b"NNUE weights")
    added = NetworkFormat("Newcomer", (".nnue",), lambda start: start.startswith(b"NNUE"), str)
    formats = (*Go.network_formats(), added)
    monkeypatch.setattr(Go, "network_formats", lambda: formats)
    assert [it.name for it in discover(Path("nets"), PoolFilter()).checkpoints] == ["step1"]
    assert " or Newcomer" in str(PoolFilter())


@pytest.mark.parametrize(
    ("file", "name", "is_weights"),
    [
        ("step1.nn2", "step1", True),
        ("step1.nn.zst", "step1", True),
        ("step1.pt.bin.gz", "step1", True),
        ("step1.TXT.gz", "step1", True),
        ("step1.gz", "step1", False),
        ("step1.v2", "step1.v2", False),
        ("step1.best", "step1.best", False),
    ],
)
def test_the_endings_of_every_listed_format_are_known(monkeypatch, file, name, is_weights):
    formats = (*Go.network_formats(), NetworkFormat("Newcomer", (".nn2", ".nn.zst"), bool, str))
    monkeypatch.setattr(Go, "network_formats", lambda: formats)
    for pattern in ("_extension", "_ending_of_weights"):  # These are otherwise cached.
        monkeypatch.setattr(checkpoint_names, pattern, vars(checkpoint_names)[pattern].__wrapped__)
    path = Path(file)
    assert (name_of(path), stem_of(path), has_ending_of_weights(path)) == (name, name, is_weights)
