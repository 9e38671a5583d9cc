import gzip
import hashlib
import math
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch

from goleague.league import Settings, match
from goleague.selfplay import LeagueError, evaluate
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import from_vertex, to_vertex
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.networks import autotune
from goleague.selfplay.networks.inference import KERNELS, Backend
from goleague.selfplay.networks.loading import load_network
from support import program
from support.leagues import league
from support.records import command_json

GAME, CPU = Go(19, 7.5), torch.device("cpu")


@cache
def text(version=1, size=19, blocks=2, channels=16, width=256, seed=1):
    """Return a file of random weights, whose biases and means are large enough to matter."""
    rng, lines, area = np.random.RandomState(seed), [str(version)], size * size

    def line(count, low, high):
        lines.append(" ".join(f"{x:.6f}" for x in low + (high - low) * rng.random_sample(count)))

    def layer(inputs, outputs, gain=2, bias=(-0.3, 0.3)):
        line(inputs * outputs, -gain / math.sqrt(inputs), gain / math.sqrt(inputs))
        line(outputs, *bias)

    def unit(inputs, outputs, **options):
        layer(inputs, outputs, **options)
        line(outputs, -0.3, 0.3)
        line(outputs, 0.5, 1.5)

    for inputs in [18] + [channels] * 2 * blocks:
        unit(9 * inputs, channels)
    unit(channels, 2)
    layer(2 * area, area + 1, gain=3)
    unit(channels, 1, bias=(0.5, 1.5))
    layer(area, width)
    layer(width, 1, gain=1)
    return ("\n".join(lines) + "\n").encode()


def saved(content, name="net.txt"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content)
    return Path(name)


def heat_map(backend, state):
    """Return the policy as the engine prints it, in thousandths rounded down, and the win rate."""
    outputs = backend(backend.encode(np.array([state.position]), np.zeros(1, np.uint8)), Go(19, 7))
    heat = (1000 * torch.from_numpy(outputs.policy[0]).softmax(0)).int().numpy()
    heat[:-1][state.stones.ravel() > 0] = 0
    return heat, (1 + outputs.value[0]) / 2


@pytest.mark.parametrize(
    ("moves", "wins", "heat"),
    [
        ("", (0.514998, 0.514998), [63, 34, 25]),
        ("Q16 D4 R4", (0.478273, 0.521727), [54, 29, 20]),
        ("Q16 D4 R4 D17 pass", (0.476795, 0.523205), [55, 27, 20]),
        ("D4 E4 C5 F5 D6 E6 Q16 D5 E5 R3", (0.508744, 0.508744), [69, 33, 26]),
    ],
)
def test_reference_values(moves, wins, heat):
    assert hashlib.sha256(text()).hexdigest().startswith("174dcd21075e9626")
    state = GoState(GAME)
    for vertex in moves.split():
        state.play(from_vertex(vertex, 19))
    for version, win in enumerate(wins, start=1):
        assert evaluate(saved(text(version)), moves).win == pytest.approx(win, abs=1e-5)
    ours, _ = heat_map(Backend(load_network(Path("net.txt")), CPU), state)
    assert [ours[from_vertex(vertex, 19)] for vertex in ("Q14", "N11", "K5")] == heat


@pytest.mark.parametrize("version", [1, 2])
def test_outputs_are_those_of_the_live_engine(version):
    path = saved(gzip.compress(text(version), 1), "net.gz")
    backend, script, ours = Backend(load_network(path), CPU), [], []
    for handicap in ([], ["D4", "Q16", "D16"]):
        state = GoState(GAME, [from_vertex(vertex, 19) for vertex in handicap], seed=version)
        script += ["clear_board", *["fixed_handicap 3"] * bool(handicap)]
        for turn in range(330):
            if turn < 10 or turn % 20 < 3:
                script.append("heatmap 0")
                ours.append(heat_map(backend, state))
            move = 361 if turn in (40, 100, 101) else state.random_move()
            script.append(f"play {'.bw'[state.to_play]} {to_vertex(move, 19)}")
            state.play(move)
    engine = [program("leelaz"), "--cpu-only", "--gtp", "--noponder", "-t", "1", "-w", path]
    output = subprocess.run(engine, input="\n".join(script) + "\n", capture_output=True, text=True)
    lines = output.stderr.splitlines()
    ends = [index for index, line in enumerate(lines) if line.startswith("winrate:")]
    for (heat, win), end in zip(ours, ends, strict=True):
        theirs = " ".join(lines[end - 20 : end]).replace("pass:", "").split()
        assert np.abs(heat - np.array(theirs, int)).max() <= 1
        assert win == pytest.approx(float(lines[end].split()[1]), abs=1e-5)


@pytest.mark.parametrize("method", [*KERNELS, "bfloat16"])
def test_every_arithmetic_agrees(method):
    network = load_network(saved(text(2, size=9, width=32)))
    inputs = network.encoder(autotune._probes(Go(9, 7))[:8], np.arange(8, dtype=np.uint8))
    backend = Backend(network, CPU, method, game := Go(9, 7))
    assert bool(backend.program) == (method in KERNELS)
    assert autotune.agree(backend(inputs, game), Backend(network, CPU)(inputs, game))


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda x: x.replace(b"\n", b"\r\n"),
        lambda x: b"\xef\xbb\xbf" + x.rstrip(),
        lambda x: x.replace(b"\n", b" \n") + b"\n\n",
        lambda x: x.replace(b" ", b"e0\t"),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(rewrite):
    clean = text(size=5)
    assert evaluate(saved(rewrite(clean)), "C3") == evaluate(saved(clean), "C3")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda x: b"3" + x[1:], "version 3"),
        (lambda x: x[: len(x) // 2], r"has \d+ lines"),
        (lambda x: x.replace(b"\n", b" 0.5\n", 4).replace(b"1 0.5", b"1", 1), "line 2 has 2,593"),
        (lambda x: x[:-3] + b"x\n", "line 35 holds something that is not a number"),
        (lambda x: x[:-1] + b"e99", "NaN or infinity"),
        (lambda x: gzip.compress(x)[:-99], "gzip"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(damage, cause):
    with pytest.raises(LeagueError, match=f"net.txt: .*{cause}"):
        evaluate(saved(damage(text(size=5))))


def test_a_pool_gives_its_board_and_a_foreign_komi_is_warned_of():
    saved(text(size=5), "pool/a.txt")
    saved(gzip.compress(text(2, size=5, seed=2)), "pool/" + "d3" * 32)
    saved(b"2\nthings to do\n", "pool/notes.txt")
    run = ["run", "--pool", "pool", "--baseline", "none", "--visits", 2, "--games", 4]
    assert len(command_json(*run, "--out", "usual")["players"]) == 2
    output = " ".join(league(*run, "--komi", 2).stderr.split())
    assert "5×5" in output
    assert "as if komi were 7.5, and here it is 2" in output


def test_the_preset_plays_whole_games():
    program("leelaz")
    engine = f"leelaz@model={saved(text(blocks=0))},visits=3"
    result = match(engine, "random", Settings(games=2, workers=1), quiet=True)
    assert (result.games, result.warnings) == (2, ())
    assert 0 < result.costs[0]["positions_per_move"] < 5
    with pytest.raises(LeagueError, match="only positional superko"):
        match(engine, "random", Settings(ko="simple"), quiet=True)


def test_their_own_komi_is_the_default_on_any_board():
    saved(text(size=9), "pool/a.txt")
    command_json("run", "--pool", "pool", "--baseline", "random", "--visits", 1, "--games", 2)
    assert {row["komi"] for row in command_json("games", "pool")} == {7.5}
