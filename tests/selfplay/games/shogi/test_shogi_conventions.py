"""`league check` on shogi networks with each mistake that a loader can make, and with none."""

from functools import cache

import numpy as np
import pytest
import torch

from goleague.selfplay import IndexedEncoding
from goleague.selfplay.games.shogi.conventions import move_orders
from goleague.selfplay.games.shogi.conventions.positions import shogi_probes
from goleague.selfplay.games.shogi.rules.state import material_leads
from goleague.selfplay.networks.custom import CustomNet
from goleague.selfplay.networks.function_model import FunctionNet
from goleague.selfplay.networks.inference import Backend
from support.shogi_networks import SHOGI, counting_network, miniosl, untrained
from support.user_models import CPU, AsUsers

ALPHAZERO = SHOGI.encoders()["alphazero"]
SIDES = [*range(14, 28), *range(14), 28, 29, 30, *range(38, 45), *range(31, 38), *range(45, 362)]
HANDS = [*range(31), *SIDES[31:]]


def diagnose(function, encoder=ALPHAZERO):
    network = FunctionNet(function, encoder, "shogi", None, ("loader", 0))
    return SHOGI.check_network(Backend(network, CPU))


def assert_named(diagnosis, kind, words):
    assert [problem.kind for problem in diagnosis.problems] == [kind], diagnosis
    assert words in diagnosis.problems[0].message


def same(x):
    return x


def turned_moves(turn):
    order = move_orders.turned_logits(turn(np.arange(81).reshape(1, 1, 9, 9)).ravel())
    return lambda policy: policy.reshape(len(policy), -1)[:, order].reshape(policy.shape)


def half_round(x):
    return x[..., ::-1, ::-1]


def mirror(x):
    return x[..., ::-1]


def mistaken(scope="sente gote", planes=same, policy=same, value=same):
    """Return the counting network, with these mistakes for the colours in `scope`."""

    def network(batch):
        is_wrong = np.where(batch[:, 360, 0, 0], "gote" in scope, "sente" in scope)
        batch[is_wrong] = planes(batch)[is_wrong]
        logits, values = counting_network(batch)
        logits[is_wrong], values[is_wrong] = policy(logits)[is_wrong], value(values)[is_wrong]
        return logits, values

    return network


def test_the_probes_are_the_same_for_both_colours_and_have_a_clear_answer():
    probes = shogi_probes()
    sente, gote = (ALPHAZERO(half, None)[0] for half in probes.positions.reshape(2, -1))
    assert np.flatnonzero((sente != gote).any(axis=(0, 2, 3))).tolist() == [360]
    assert not sente[:, 360].any()
    assert len({planes.tobytes() for planes in sente}) == len(sente)
    leads = material_leads(probes.positions[probes.results.rows[0]])
    assert (leads * probes.results.answers >= 25).all()
    for row, move in zip(probes.mates.rows.ravel(), probes.mates.answers.ravel(), strict=True):
        line = probes.lines[row]
        assert SHOGI.ending(line._replace(moves=(*line.moves, move)).position) == "checkmate"


def test_a_network_with_no_mistake_passes():
    diagnosis = diagnose(mistaken())
    assert (diagnosis.problems, diagnosis.untold) == ((), ())


@pytest.mark.parametrize(
    ("mistake", "kind", "words"),
    [
        (
            {"scope": "gote", "planes": half_round, "policy": turned_moves(half_round)},
            "board_not_turned",
            "For gote, mirror the ranks and the files in the planes and in the policy's moves.",
        ),
        (
            {"scope": "gote", "planes": lambda x: half_round(x)[:, SIDES]},
            "board_not_turned",
            "For gote, swap the two sides' planes, and mirror the ranks and the files in the",
        ),
        (
            {"scope": "gote", "planes": mirror, "policy": turned_moves(mirror)},
            "board_mirrored",
            "For gote, mirror the files in the planes and in the policy's moves.",
        ),
        (
            {"planes": mirror, "policy": turned_moves(mirror)},
            "files_reversed",
            "For both colours, mirror the files in the planes and in the policy's moves.",
        ),
        ({"planes": lambda x: np.rot90(x, axes=(2, 3))}, "board_turned", "a quarter to the right"),
        ({"scope": "gote", "policy": turned_moves(half_round)}, "policy_not_turned", "For gote"),
        ({"planes": lambda x: x[:, SIDES]}, "plane_order", "For both colours, swap the two sides'"),
        ({"planes": lambda x: x[:, HANDS]}, "hands_swapped", "Swap the planes of the two hands."),
        (
            {"planes": lambda x: x * (np.arange(362) < 31)[:, None, None]},
            "hands_missing",
            "Add the hands",
        ),
        ({"value": np.negative}, "value_negated", "value = -value"),
        ({"scope": "gote", "value": np.negative}, "value_for_black", "black_is_to_move"),
        ({"value": lambda v: (v + 1) / 2}, "value_range", "value = 2 * value - 1"),
        (
            {"policy": lambda p: p.transpose(0, 2, 3, 1).reshape(p.shape)},
            "policy_layout",
            "policy = policy.reshape(-1, 81, 139).mT.flatten(1)",
        ),
        ({"policy": mirror}, "policy_turned", ".flip(3)"),
        ({"policy": lambda p: np.roll(p, 7, 1)}, "drop_planes", "has the drops first"),
        (
            {"policy": lambda p: p[:, np.r_[66:132, :66, 132:139]]},
            "promotion_planes",
            "promot",
        ),
        ({"policy": lambda p: np.roll(p, 1000, (1, 2, 3))}, "policy_order", "IndexedEncoding"),
    ],
)
def test_each_mistake_is_named_with_its_remedy(mistake, kind, words):
    assert_named(diagnose(mistaken(**mistake)), kind, words)


def test_the_line_in_each_message_does_what_was_tried():
    policy = np.arange(2 * SHOGI.policy_size).reshape(2, -1)
    for correction in (*move_orders.of_moves(), *move_orders.of_drops()):
        exec(correction.line, scope := {"policy": torch.tensor(policy)})
        assert (scope["policy"].numpy() == correction.apply(policy, None)).all(), correction.line


def diagnose_miniosl(planes=lambda x, to_play: x, index=lambda label, to_play: label):
    network, right = miniosl()
    encoding = IndexedEncoding(
        lambda it: planes(right.function(it), it.to_play),
        lambda it, move: index(right.move_index(it, move), it.to_play),
    )
    return diagnose(network, SHOGI.custom_encoder(encoding))


@cache
def mirrored_label(label):
    """Its 27 planes go by the target: 7 drops, and 10 directions without and with promotion."""
    plane, rank, file = np.unravel_index(label, (27, 9, 9))
    if plane >= 7:
        plane += [2, 0, -2, 1, -1, 2, 0, -2, 1, -1][(plane - 7) % 10]
    return int(np.ravel_multi_index((plane, rank, 8 - file), (27, 9, 9)))


def test_miniosl_passes():
    diagnosis = diagnose_miniosl()
    assert (diagnosis.problems, diagnosis.untold) == ((), ())
    assert min(diagnosis.policy, diagnosis.value) > 0.95


@pytest.mark.parametrize(
    ("mistake", "kind", "words"),
    [
        (
            {
                "planes": lambda x, to_play: x[..., ::to_play],
                "index": lambda at, to_play: at if to_play == 1 else mirrored_label(at),
            },
            "board_mirrored",
            "For gote, mirror the files in the planes and in the policy's moves.",
        ),
        (
            {"index": lambda at, to_play: at if to_play == 1 else at + 80 - 2 * (at % 81)},
            "policy_not_turned",
            "For gote, mirror the ranks and the files in the policy's moves.",
        ),
        (
            {"planes": lambda x, _: x[np.r_[:30, 37:44, 30:37, 44:176]]},
            "hands_swapped",
            "Swap the planes of the two hands.",
        ),
        (
            {"planes": lambda x, _: np.concatenate([x[:30], 0 * x[30:44], x[44:]])},
            "hands_missing",
            "Add the hands",
        ),
        (
            {"index": lambda at, _: at if at < 567 else 567 + (at - 567 + 810) % 1620},
            "promotion_planes",
            "It declines to promote",
        ),
        (
            {"index": lambda at, _: (at - 81) % 567 if at < 567 else at},
            "drop_planes",
            "with that order in its move index.",
        ),
    ],
)
def test_miniosls_mistakes_are_found_through_its_own_encoding(mistake, kind, words):
    assert_named(diagnose_miniosl(**mistake), kind, words)


@pytest.mark.parametrize("seed", range(3))
def test_random_weights_are_too_weak_to_judge_however_large(seed):
    network = untrained(seed, ("alphazero", "attacks")[seed % 2])
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=0.1 * 3**seed)
    users = CustomNet(AsUsers(network), network.encoder, "shogi")
    for diagnosis in (SHOGI.check_network(Backend(it, CPU)) for it in (network, users)):
        assert diagnosis.problems == ()
        assert "policy" in diagnosis.untold
