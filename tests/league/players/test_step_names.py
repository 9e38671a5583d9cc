import pytest

from goleague.league.players.step_names import place_in_run, steps_in_name, steps_in_run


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
        ("ckpt_1e5", 100_000),
        ("ckpt_2.5e+06", 2_500_000),
        ("rl_model_10000_steps", 10_000),
        ("ppo_5000steps", 5000),
        ("model_100_ema", 100),
        ("model100_ema", 100),
        ("model_500_v2", 500),
        ("ckpt-1200-0.53", 1200),
        ("weights.07-1.00", 7),
        ("checkpoint_100_1", 100),
        ("kata1-b11c768-s11001M-d5973M", 11_001_000_000),
        ("b18c384nbt-tuned-s5971M", 5_971_000_000),
        ("global_step12000", 12_000),
        ("model.ckpt-4000", 4000),
        ("lr1e-4_ckpt_300", 300),
        ("epoch=03-val_loss=0.12", 3),
        ("checkpoint--1", None),
        ("model-00001-of-00002", None),
        ("resnet18_best", None),
        ("20b_256f", None),
        ("resnet_1000", 1000),
        ("step_20201120", 20_201_120),
        ("rl_20201120_steps", 20_201_120),
        ("20201120_step_7", 7),
        ("checkpoint--1-optimizer", None),
        ("model_30_elo_-150", 30),
    ],
)
def test_steps_in_a_name(stem, steps):
    assert steps_in_name(stem) == steps


@pytest.mark.parametrize(
    "steps",
    [
        {"checkpoint_100_1": 100, "checkpoint_200_1": 200},
        {"checkpoint_1_100": 100, "checkpoint_1_200": 200},
        {"checkpoint_100_3": 100, "checkpoint_200_1": 200, "checkpoint_300_2": 300},
        {"checkpoint_100_1": 100, "checkpoint_100_2": 100, "checkpoint_200_1": 200},
        {"net_256_1": 1, "net_256_2": 2, "net_256_best": None},
        {"net_128_100": 100, "net_128_200": 200},
        {"ckpt_10_1523": 10, "ckpt_20_1481": 20},
        {"ckpt-900-0.61": 900, "ckpt-1200-0.53": 1200},
        {"ckpt_5e4": 50_000, "ckpt_1e5": 100_000, "ckpt_200000": 200_000},
        {"model_500_v1": 500, "model_500_v2": 500},
        {"model_v1": 1, "model_v2": 2},
        {"az100_ema": 100, "az200_ema": 200},
        {"gen1_100": 100, "gen1_200": 200},
        {"epoch=0-step=500": 500, "epoch=1-step=1000": 1000},
        {"epoch1_step100": 1, "epoch1_step200": 1, "epoch2_step100": 2},
        {"step_100_000": 100_000, "step_250_500": 250_500},
        {"model_19_001": 1, "model_19_099": 99, "model_19_100": 100},
        {"net_128_050": 50, "net_128_100": 100, "net_128_150": 150},
        {"net_524_288": 524_288, "net_1_048_576": 1_048_576},
        {"net_1_000_000": 1_000_000, "net_1_500_000": 1_500_000},
        {"resnet_1000_ema": 1000, "resnet_2000_ema": 2000},
        {"model_1_wr_55": 1, "model_2_wr_65": 2, "model_3_wr_60": 3},
        {"seed1_final": None, "seed2_final": None},
        {"run1_best": None, "run2_best": None},
        {"checkpoint-25": 25, "checkpoint-50": 50, "checkpoint--1": None},
    ],
    ids=lambda steps: " ".join(steps),
)
def test_the_number_that_varies_in_a_run_is_the_steps(steps):
    assert steps_in_run(list(steps)) == steps


def test_an_imported_name_gives_a_run_only_if_it_plainly_numbers_a_checkpoint():
    assert place_in_run("kata1-b11c768-s900M-d450M") == ("kata1-b11c768", 900_000_000)
    assert place_in_run("mine/step_120") == ("mine", 120)
    assert [place_in_run(name) for name in ("Lee 9", "roln111", "GNU Go 3.8")] == [None] * 3
