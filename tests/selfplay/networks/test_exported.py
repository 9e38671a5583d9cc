"""ONNX, TorchScript and torch.export files give the outputs of the module that was exported."""

import re
import sys
import warnings
import zipfile
from pathlib import Path

import psutil
import pytest
import torch

from goleague.league.workers.ray.checkpoint_cache import CheckpointCache
from goleague.selfplay import LeagueError, evaluate
from goleague.selfplay.networks import onnx_model
from goleague.selfplay.networks.checkpoint_files import digest
from goleague.selfplay.networks.custom import CustomNet
from goleague.selfplay.networks.inference import WINOGRAD, Backend
from goleague.selfplay.networks.threads import torch_threads
from goleague.selfplay.players.specs import Weights
from support import library
from support.user_models import (
    CPU,
    GAME,
    SmallNet,
    assert_same,
    export,
    opened,
    outputs_of,
)

FORMATS = pytest.mark.parametrize("name", ["a.onnx", "a.pt", "a.pt2"])
PLANES = torch.zeros(2, 17, 5, 5)


def expected(encoding="alphago-zero", seed=0):
    encoder = GAME.encoders()[encoding]
    before = (lambda x: x.movedim(-1, 1)) if encoder.has_channels_last else None
    return outputs_of(CustomNet(SmallNet(encoder.planes, before, seed=seed), encoder))


@FORMATS
def test_an_export_plays_as_its_module_does_but_only_with_an_encoding(name):
    export(SmallNet(), name, PLANES, is_dynamic=True)
    assert_same(outputs_of(opened(name)), expected())
    assert_same(outputs_of(opened(name), count=1), [it[:1] for it in expected()])
    assert opened(name).board_size == (None if name == "a.pt" else 5)
    with pytest.raises(LeagueError, match=r"(ONNX|TorchScript|torch\.export) file.*--encoding"):
        evaluate(name, size=5)


@pytest.mark.parametrize("name", ["a.pt", "a.pt2"])
def test_a_torch_export_of_one_position_runs_whole_on_our_kernels(name):
    export(SmallNet(before=lambda x: x.float().view(x.size(0), -1, 5, 5)), name, PLANES[:1])
    assert Backend(opened(name), CPU, WINOGRAD, GAME).program
    assert_same(outputs_of(opened(name), method=WINOGRAD), expected(), 1e-4)


@FORMATS
@pytest.mark.parametrize("batch", [1, 4])
def test_a_fixed_batch_is_split_and_padded(name, batch):
    model = SmallNet(after=lambda policy, value: (policy.view(batch, -1), value.squeeze()))
    export(model, name, torch.zeros(batch, 17, 5, 5))
    assert_same(outputs_of(opened(name)), expected())


def test_an_export_that_would_mix_a_batchs_positions_gets_one_at_a_time():
    model = SmallNet(before=lambda x: x - x.mean())
    export(model, "a.pt2", PLANES[:1])
    encoder = GAME.encoders()["alphago-zero"]
    model.before = lambda x: x - x.mean((1, 2, 3), keepdim=True)
    assert_same(outputs_of(opened("a.pt2")), outputs_of(CustomNet(model, encoder)))


def test_a_batch_that_is_only_said_to_be_dynamic_or_is_bounded_is_split():
    model = SmallNet(after=lambda policy, value: (policy.view(1, -1), value))
    export(model, "a.onnx", PLANES[:1], is_dynamic=True)
    export(SmallNet(), "a.pt2", PLANES.repeat(2, 1, 1, 1), is_dynamic=True, min=3, max=5)
    for name in ("a.onnx", "a.pt2"):
        assert_same(outputs_of(opened(name)), expected())


@FORMATS
def test_channels_last_in_float64_or_float16(name):
    dtype = torch.float16 if name == "a.onnx" else torch.float64  # Its Conv has no float64.
    model = SmallNet(before=lambda x: x.permute(0, 3, 1, 2)).to(dtype)
    export(model, name, torch.zeros(2, 5, 5, 17, dtype=dtype))
    assert_same(outputs_of(opened(name)), expected(), 5e-3)


@pytest.mark.parametrize(
    ("encoding", "example"),
    [
        ("pgx", PLANES),
        ("pgx", PLANES.bool()),
        ("signed", torch.zeros(2, 5, 5, dtype=torch.float64)),
        ("own-opposing-empty", torch.zeros(2, 75)),
    ],
)
def test_inputs_take_the_declared_shape_and_type(encoding, example):
    planes = GAME.encoders()[encoding].planes
    export(SmallNet(planes, lambda x: x.float().reshape(-1, planes, 5, 5)), "a.onnx", example)
    assert_same(outputs_of(opened("a.onnx", encoding)), expected(encoding))


def test_a_scripted_module_is_put_in_eval_mode_and_may_be_frozen():
    with warnings.catch_warnings(action="ignore"):
        torch.jit.script(SmallNet().train()).save("training.pt")
        torch.jit.freeze(torch.jit.script(SmallNet().half())).save("frozen.pt")
    assert_same(outputs_of(opened("training.pt")), expected())
    assert_same(outputs_of(opened("frozen.pt")), expected(), 5e-3)


@FORMATS
@pytest.mark.parametrize("layer", [torch.nn.BatchNorm2d(17), torch.nn.Dropout(0.5)])
def test_an_export_in_training_mode_is_refused(name, layer):
    model = SmallNet(before=layer)
    layer.train()
    options = {"training": torch.onnx.TrainingMode.PRESERVE, "do_constant_folding": False}
    export(model, name, PLANES[:1], **(options if name == "a.onnx" else {}))
    with pytest.raises(LeagueError, match=r"training mode.*model\.eval\(\)"):
        outputs_of(opened(name))


@pytest.mark.parametrize("name", ["a.pt", "a.pt2"])
def test_a_file_that_names_a_gpu_opens_on_the_cpu(name):
    """The devices are rewritten as an export on CUDA gives them."""
    export(SmallNet(before=lambda x: x + torch.zeros(1, device=x.device)), name, PLANES)
    with zipfile.ZipFile(name) as archive:
        files = {it: archive.read(it) for it in archive.namelist()}
    changes = {
        b'{"type": "cpu", "index": null}': b'{"type": "cuda", "index": 1}',
        b'torch.device("cpu")': b'torch.device("cuda:1")',
        b"X\x03\x00\x00\x00cpu": b"X\x06\x00\x00\x00cuda:1",
    }
    with zipfile.ZipFile(name, "w") as archive:
        for inner, data in files.items():
            if inner.endswith((".json", ".py", "data.pkl")):
                data = re.sub(b"|".join(map(re.escape, changes)), lambda it: changes[it[0]], data)
            archive.writestr(inner, data)
    assert b"cuda" in Path(name).read_bytes()
    assert_same(outputs_of(opened(name)), expected())


def test_external_data_is_part_of_the_checkpoint_wherever_it_goes():
    onnx = library("onnx")
    for seed in (0, 1):
        path = export(SmallNet(seed=seed), f"{seed}/a.onnx", PLANES)
        options = {"save_as_external_data": True, "location": "weights.bin", "size_threshold": 0}
        onnx.save(onnx.load(path), path, **options)
    assert Path("0/a.onnx").read_bytes() == path.read_bytes()
    weights = Weights(path, digest(path))
    assert weights.sha256 != digest(Path("0/a.onnx"))
    (node := CheckpointCache(Path("node"), Path("elsewhere"))).add(weights, weights.read())
    node.find(weights).require_unchanged()
    assert_same(outputs_of(opened(node.find(weights).path)), expected(seed=1))
    Path("1/weights.bin").unlink()
    with pytest.raises(LeagueError, match="external data"):
        opened(path)


@FORMATS
def test_the_wrong_encoding_and_a_half_written_file_are_named(name):
    export(SmallNet(), name, PLANES)
    with pytest.raises(LeagueError, match=r"\[3, 5, 5\].*encoding"):
        evaluate(name, size=5, encoding="own-opposing-empty")
    with pytest.raises(LeagueError, match=r"no encoding 'leela'.*pgx"):
        evaluate(name, size=5, encoding="leela")
    Path(name).write_bytes(Path(name).read_bytes()[:3000])
    with pytest.raises(LeagueError, match="half-written"):
        evaluate(name, size=5, encoding="pgx")


def test_an_export_must_say_that_its_third_output_is_the_lead():
    model = SmallNet(after=lambda policy, value: (policy, value, 0 * value + 3))
    export(model, "a.onnx", PLANES, output_names=["output_0", "output_1", "output_2"])
    with pytest.raises(LeagueError, match=r"ambiguous.*--heads"):
        evaluate("a.onnx", encoding="pgx")
    assert evaluate("a.onnx", encoding="pgx", heads="policy,value,lead").lead == 3
    assert evaluate("a.onnx", encoding="pgx", heads="policy,value").lead is None


def test_an_output_that_its_exporter_named_sigmoid_is_not_taken_for_a_value():
    export(SmallNet(), "a.onnx", PLANES, output_names=["linear", "sigmoid"])
    with pytest.raises(LeagueError, match=r"ambiguous.*--heads"):
        evaluate("a.onnx", encoding="pgx")


def test_onnx_runtime_keeps_to_torchs_threads():
    export(SmallNet(), "a.onnx", PLANES)
    added = []
    for threads in (1, 1, 3):
        with torch_threads(threads):
            before = psutil.Process().num_threads()
            network = opened("a.onnx")
            added.append(psutil.Process().num_threads() - before)
            del network
    assert added[1:] == [0, 2]


def test_onnx_runtime_is_asked_for_the_gpu_and_says_if_it_has_none(monkeypatch, capsys):
    runtime, asked = library("onnxruntime"), []
    path, session = export(SmallNet(), "a.onnx", PLANES), runtime.InferenceSession
    monkeypatch.setattr(runtime, "get_available_providers", lambda: ["CUDAExecutionProvider"])

    def on_cpu(path, options, providers):
        asked.extend(providers)
        return session(path, options, providers=providers[1:])

    monkeypatch.setattr(runtime, "InferenceSession", on_cpu)
    onnx_model._warn_of_cpu.cache_clear()
    onnx_model.OnnxModel(path, torch.device("cuda:1"))
    provider, options = asked[0]
    assert (provider, options["device_id"], options["use_tf32"]) == ("CUDAExecutionProvider", 1, 0)
    assert "onnxruntime-gpu" in capsys.readouterr().err


def test_the_extra_is_named_if_onnx_runtime_is_missing(monkeypatch):
    export(SmallNet(), "a.onnx", PLANES)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(LeagueError, match=r"pip install .*\[onnx\]"):
        opened("a.onnx")
