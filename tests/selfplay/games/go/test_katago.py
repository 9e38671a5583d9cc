import gzip
import json

import numpy as np
import pytest
import torch

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import from_vertex, symmetries
from goleague.selfplay.games.go.rules.ruleset import KO_RULES
from goleague.selfplay.games.go.rules.state import GoState, legal_mask
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.loading import load_network
from support import B6, B10, B28, katago_network, shared
from support.boards import last_move_as_gtp, play, wander
from support.katago import RandomNetwork, assert_agrees, evaluate_state, oracle

OPENING = "E5 C3 G3 C6 D7 D6 E6 C7 pass D8"


def reference_positions():
    """Yield each position of the reference file that is within our rules and sizes."""
    reference = json.loads(shared("networks", "katago-raw-nn.json").read_text())
    for case in reference["positions"]:
        size, theirs = case["width"], case["rules"]
        hides_history = theirs["friendlyPassOk"] and case["moves"][-1][1] == "pass"
        if size == case["height"] and not hides_history:
            stones = [from_vertex(vertex, size) for vertex in case["handicap_stones"]]
            komi = case["komi"] + len(stones) * (theirs["whiteHandicapBonus"] == "N")
            state = GoState(Go(size, komi, theirs["ko"].lower(), theirs["suicide"]), stones)
            yield case, play(state, " ".join(vertex for _, vertex in case["moves"]))


@pytest.mark.parametrize("ending", [".bin.gz", ".txt.gz"])
def test_inputs_and_outputs_match_the_reference_file(ending):
    network = load_network(katago_network(B6.replace(".bin.gz", ending)))
    cases = list(reference_positions())
    assert len(cases) == 24
    for case, state in cases:
        planes, features = network.encoder(np.array([state.position]), np.zeros(1, np.uint8))
        ones = {
            str(i): np.flatnonzero(p).tolist() for i, p in enumerate(planes[0]) if i and p.any()
        }
        assert ones == case["inputs"]["spatial"], case["name"]
        assert features[0] == pytest.approx(case["inputs"]["global"]), case["name"]
        assert_agrees(evaluate_state(network, state), case["engine"], state.rules.size)


def test_every_position_of_random_games_matches_the_live_engine():
    network = load_network(katago_network(B6))
    with oracle(katago_network(B6)) as katago:
        for seed, size in enumerate([5, 6, 7, 5, 8, 9]):
            game = Go(size, 7 - seed / 2, KO_RULES[seed % 3], suicide=seed % 2 == 1)
            katago.set_up(GoState(game))
            for state in wander(game, seed):
                katago.ask(last_move_as_gtp(state))
                assert_agrees(evaluate_state(network, state), katago.raw(), size)


@pytest.mark.parametrize("name", [B10, B28])
def test_larger_networks_match_the_live_engine(name):
    network = load_network(katago_network(name))
    middle = next(state for state in wander(Go(19, 7.5), 1) if len(state.moves) == 150)
    with oracle(katago_network(name)) as katago:
        for state in (play(GoState(Go(9, 7)), OPENING), middle):
            katago.set_up(state)
            assert_agrees(evaluate_state(network, state), katago.raw(), state.rules.size)


@pytest.mark.parametrize("version", range(8, 17))
def test_every_version_matches_the_live_engine(version, tmp_path):
    binary = version % 2 == 0
    path = tmp_path / ("net.bin" if binary else "net.txt")
    path.write_bytes(bytes(RandomNetwork(version, binary)))
    state = play(GoState(Go(9, 6.5, "simple")), OPENING)
    with oracle(path) as katago:
        katago.set_up(state)
        assert_agrees(evaluate_state(load_network(path), state), katago.raw(), 9)


def test_symmetries_are_numbered_as_the_engine_numbers_them():
    backend = Backend(load_network(katago_network(B6)), torch.device("cpu"))
    state = play(GoState(Go(9, 7)), OPENING)
    outputs = backend(
        backend.encode(np.array([state.position] * 8), np.arange(8, dtype=np.uint8)), Go(9, 7)
    )
    legal = legal_mask(state.position)
    with oracle(katago_network(B6)) as katago:
        katago.set_up(state)
        for symmetry in range(8):
            ours = torch.tensor(outputs.policy[symmetry, symmetries(9)[symmetry]][legal]).softmax(0)
            theirs = [p for p in katago.raw(symmetry)["policy"] if p is not None]
            assert ours[:-1].tolist() == pytest.approx(theirs, abs=5e-5)


def test_a_text_file_saved_on_windows_reads_the_same(tmp_path):
    text, state = bytes(RandomNetwork(15, binary=False)), play(GoState(Go(9, 7)), OPENING)
    (tmp_path / "a.txt").write_bytes(text)
    (tmp_path / "b.txt").write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n") + b"\r\n")
    first, second = (evaluate_state(load_network(tmp_path / n), state) for n in ("a.txt", "b.txt"))
    assert first == second


GOOD = bytes(RandomNetwork(15))
NAN = GOOD.index(b"@BIN@") + 5


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (GOOD[:-500], "half-written"),
        (gzip.compress(GOOD)[:-500], "half-written"),
        (bytes(RandomNetwork(8, binary=False))[:-500], "half-written"),
        (GOOD + b"more", "data follows"),
        (GOOD[:NAN] + np.float32("nan").tobytes() + GOOD[NAN + 4 :], "NaN"),
        (GOOD.replace(b"conv\n5\n5\n22", b"conv\n5\n5\n999999999"), "ends early"),
        (GOOD.replace(b"conv\n5\n5\n22", b"conv\n5\n5\n-22"), "shape"),
        (GOOD.replace(b"ACTIVATION_MISH", b"ACTIVATION_GELU"), "ACTIVATION_GELU"),
        (bytes(RandomNetwork(18)), "version 18"),
        (bytes(RandomNetwork(15, extras=[1] + [0] * 7)), "human SL"),
        (bytes(RandomNetwork(15, extras=[0, 0, 0, 1] + [0] * 4)), "option 4 of its header is 1"),
        (bytes(RandomNetwork(15, extras=[0, 2] + [0] * 6)), "option 2 of its header is 2"),
        (bytes(RandomNetwork(15, block="recurrent_block")), "recurrent_block"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused_with_their_cause(content, cause, tmp_path):
    (tmp_path / "net.bin.gz").write_bytes(content)
    with pytest.raises(PlayerError, match=cause):
        load_network(tmp_path / "net.bin.gz")


def test_a_real_old_network_is_sent_to_its_own_engine():
    with pytest.raises(PlayerError, match=r"version 5.*--engine-template"):
        load_network(katago_network("g103-b6c96-s103408384-d26419149.txt.gz"))
