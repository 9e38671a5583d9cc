"""`league check` on Maia with each mistake that a loader can make, and on networks with none."""

import copy
from functools import cache

import numpy as np
import pytest
import torch

from goleague.selfplay import IndexedEncoding
from goleague.selfplay.games.chess.conventions.positions import MOVES, RESULTS, chess_probes
from goleague.selfplay.games.chess.features.custom import ChessFunctionEncoder
from goleague.selfplay.games.chess.rules.state import material_leads
from goleague.selfplay.networks.custom import CustomNet
from goleague.selfplay.networks.inference import KERNELS, Backend
from support.lc0 import CHESS, NETWORKS, UsersMaia, lc0_network
from support.user_models import AsUsers

LC0, ALPHAZERO = (CHESS.encoders()[name] for name in ("lc0", "alphazero"))
SWAP = [
    *(13 * age + n for age in range(8) for n in (*range(6, 12), *range(6), 12)),
    *range(104, 112),
]


def diagnose(module, encoder=LC0, heads="policy,wdl"):
    network = CustomNet(module, encoder, "chess", heads)
    return CHESS.check_network(Backend(network, torch.device("cpu")))


def kinds(diagnosis):
    return [problem.kind for problem in diagnosis.problems]


def turned_moves(turn):
    """Return the order of AlphaZero's logits in which each square is XORed with `turn`."""
    targets, origins = CHESS.policy_targets[:4096], np.arange(4096) % 64
    logits = {pair: index for index, pair in enumerate(zip(origins, targets, strict=True))}
    order = [
        logits[origin ^ turn, target ^ turn]
        for origin, target in zip(origins, targets, strict=True)
    ]
    return [*order, *range(4096, 4672)]


@cache
def fast_maia():
    return Backend(lc0_network(), torch.device("cpu"), KERNELS[-1], CHESS)


class Mistaken(torch.nn.Module):
    """Each mistake is made for the colours in `scope`."""

    def __init__(self, scope="WB", planes=None, turn=0, policy=None, results=None):
        super().__init__()
        self.scope, self.order = scope, torch.tensor(turned_moves(turn))
        self.changes = [change or (lambda x: x) for change in (planes, policy, results)]

    def forward(self, planes):
        is_wrong = torch.tensor([it in self.scope for it in "WB"])[planes[:, 108, 0, 0].long()]

        def changed(x, wrong):
            return torch.where(is_wrong.view(-1, *[1] * (x.dim() - 1)), wrong, x)

        policy, value, *_, draw = fast_maia().forward(changed(planes, self.changes[0](planes)))
        results = torch.stack([1 + value - draw, 2 * draw, 1 - value - draw], 1).clamp(min=0) / 2
        policy = changed(policy, self.changes[1](policy[:, self.order]))
        wrong = self.changes[2](results)
        return policy, changed(results, wrong) if wrong.dim() > 1 else wrong


def test_the_probes_are_the_same_for_both_colours_and_have_a_clear_answer():
    probes = chess_probes()
    white, black = probes.positions.reshape(2, -1)
    planes = [LC0(positions, None)[0] for positions in (white, black)]
    assert not planes[0][:, 108].any()
    assert np.flatnonzero((planes[0] != planes[1]).any(axis=(0, 2, 3))).tolist() == [108]
    assert len({it.tobytes() for it in planes[0]}) == MOVES + RESULTS
    assert (material_leads(white[MOVES:]) * probes.results >= 7).all()
    for positions, moves in zip((white, black), probes.moves, strict=True):
        assert (CHESS.legal_moves(positions[:MOVES]).moves == moves[:, None]).any(axis=1).all()


@pytest.mark.parametrize("name", NETWORKS)
def test_lc0s_networks_pass(name):
    diagnosis = diagnose(AsUsers(lc0_network(name)), heads=None)
    assert (diagnosis.problems, diagnosis.untold) == ((), ())
    assert min(diagnosis.policy, diagnosis.value) > 0.9


@pytest.mark.parametrize(
    ("mistake", "kind", "remedy"),
    [
        (
            {"scope": "B", "planes": lambda x: x.flip(2), "turn": 56},
            "board_not_turned",
            "For Black, mirror the ranks in the planes and in the policy's moves.",
        ),
        (
            {"scope": "B", "planes": lambda x: x.flip(2)},
            "board_not_turned",
            "For Black, mirror the ranks in the planes.",
        ),
        (
            {"scope": "B", "planes": lambda x: x.flip(2)[:, SWAP], "turn": 56},
            "board_not_turned",
            "For Black, swap the two sides' planes, and mirror the ranks in the planes and",
        ),
        (
            {"scope": "B", "planes": lambda x: x.flip(3), "turn": 7},
            "board_rotated",
            "For Black, mirror the files in the planes and in the policy's moves.",
        ),
        (
            {"scope": "B", "planes": lambda x: x.flip(3)},
            "board_rotated",
            "For Black, mirror the files",
        ),
        (
            {"planes": lambda x: x.flip(2), "turn": 56},
            "board_turned",
            "For both colours, mirror the ranks in the planes and in the policy's moves.",
        ),
        ({"planes": lambda x: x.mT}, "board_turned", "exchange ranks and files in the planes."),
        (
            {"scope": "B", "turn": 56},
            "policy_not_turned",
            "For Black, mirror the ranks in the policy",
        ),
        ({"turn": 7}, "policy_turned", "For both colours, mirror the files in the policy's moves."),
        ({"planes": lambda x: x[:, SWAP]}, "plane_order", "For both colours, swap the two sides'"),
        ({"scope": "B", "planes": lambda x: x[:, SWAP]}, "plane_order", "For Black, swap the two"),
        ({"scope": "B", "planes": lambda x: x.roll(2, 3)}, "colours_differ", "turned for Black"),
        (
            {"policy": lambda p: p.view(-1, 73, 64).mT.flatten(1)},
            "policy_layout",
            "policy = policy.reshape(-1, 64, 73).mT.flatten(1)",
        ),
        ({"policy": lambda p: -p}, "policy_negated", "policy = -policy"),
        ({"policy": lambda p: p.softmax(1).softmax(1)}, "softmax_twice", "softmax"),
        ({"scope": "B", "results": lambda r: r.flip(1)}, "value_for_white", "white_is_to_move"),
        ({"results": lambda r: r.flip(1)}, "outcome_order", "--heads policy,ldw"),
        ({"results": lambda r: r[:, [0, 2, 1]]}, "outcome_order", "--heads policy,wld"),
        ({"results": lambda r: r[:, [1, 0, 2]]}, "outcome_order", "--heads policy,dwl"),
    ],
)
def test_each_mistake_is_named_with_its_remedy(mistake, kind, remedy):
    diagnosis = diagnose(Mistaken(**mistake))
    assert kinds(diagnosis) == [kind], diagnosis
    assert remedy in diagnosis.problems[0].message


def test_a_single_value_of_the_wrong_sign_is_found():
    module = Mistaken(results=lambda chances: chances[:, 2] - chances[:, 0])
    assert kinds(diagnose(module, heads=None)) == ["value_negated"]


def test_an_encoding_of_ones_own_that_forgets_to_turn_the_board_is_found():
    def encode(position):
        return position.lc0_planes[:, :: position.to_play]

    encoding = IndexedEncoding(encode, lambda position, move: position.lc0_index(move))
    diagnosis = diagnose(UsersMaia((1858,)), ChessFunctionEncoder(encoding))
    assert kinds(diagnosis) == ["board_not_turned"]


class Untrained(torch.nn.Module):
    def __init__(self, scale):
        super().__init__()
        self.scale, self.stem = scale, torch.nn.Conv2d(119, 8, 3, padding=1)
        self.policy, self.value = torch.nn.Conv2d(8, 73, 1), torch.nn.Linear(8, 1)

    def forward(self, planes):
        x = self.scale * self.stem(planes).relu()
        return self.policy(x), self.value(x.mean((2, 3))).tanh()


@pytest.mark.parametrize("seed", range(3))
def test_random_weights_are_too_weak_to_judge(seed):
    torch.manual_seed(seed)
    diagnosis = diagnose(Untrained(scale=10 ** (seed % 3)), ALPHAZERO, heads=None)
    assert diagnosis.problems == ()
    assert "policy" in diagnosis.untold


@pytest.mark.parametrize("noise", [0.4, 1.0])
def test_a_weakened_network_raises_no_false_alarm(noise):
    torch.manual_seed(0)
    network = copy.deepcopy(lc0_network("meangirl-8"))
    for weights in network.parameters():
        weights += noise * weights.std(correction=0) * torch.randn_like(weights)
    assert diagnose(AsUsers(network), heads=None).problems == ()
