"""The check finds a loader's mistakes in real networks that are wrapped as a user's would be."""

import numpy as np
import pytest
import torch

from goleague.league.tournament.demo import SERIES
from goleague.selfplay import AlphaGoZeroNet
from goleague.selfplay.games.go.conventions import corrections
from goleague.selfplay.games.go.conventions.diagnosis import diagnose
from goleague.selfplay.games.go.conventions.positions import EACH, probe_positions
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.corrections import of_range, of_view
from goleague.selfplay.networks.custom import CustomNet
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.loading import load_network
from support import B6, B10, ROOT, katago_network
from support.mistakes import KINDS, as_users

LAST = max(SERIES.glob("*.safetensors"))
SUPERVISED = ROOT / "data/games/reference/checkpoints/supervised"


def diagnosis_of(network, size=9):
    return diagnose(Backend(network, torch.device("cpu")), Go.with_rules(size=size))


def kinds_of(network, size=9):
    return [problem.kind for problem in diagnosis_of(network, size).problems]


class Changed(torch.nn.Module):
    """The last bundled checkpoint, called through `change`."""

    def __init__(self, change):
        super().__init__()
        self.network, self.change = load_network(LAST), change

    def forward(self, *inputs):
        return self.change(self.network, *inputs)


def changed(change):
    module = Changed(change)
    return CustomNet(module, module.network.encoder)


@pytest.mark.parametrize("mistake", KINDS)
@pytest.mark.parametrize(("name", "size"), [("step-0000870", 9), (LAST.stem, 9), (B6, 9), (B6, 19)])
def test_each_mistake_is_named(name, size, mistake):
    path = katago_network(B6) if name == B6 else SERIES / f"{name}.safetensors"
    assert kinds_of(as_users(path, mistake, size), size) == [KINDS[mistake]]


def test_no_checkpoint_of_ours_has_a_problem_and_the_first_is_too_weak_to_judge():
    for folder in (SERIES, SUPERVISED):
        found = [diagnosis_of(load_network(path)) for path in sorted(folder.glob("*.safetensors"))]
        assert not any(diagnosis.problems for diagnosis in found)
        assert (found[0].untold, found[-1].untold) == (("policy", "value"), ())


@pytest.mark.parametrize(("name", "size"), [(B6, 5), (B6, 8), (B6, 13), (B6, 19), (B10, 9)])
def test_katagos_networks_pass_on_any_board(name, size):
    diagnosis = diagnosis_of(load_network(katago_network(name)), size)
    assert (diagnosis.problems, diagnosis.untold) == ((), ())


@pytest.mark.parametrize("seed", range(12))
def test_random_weights_show_no_problem_however_large(seed):
    torch.manual_seed(seed)
    size, inputs = (5, 7, 9)[seed % 3], ("alphago-zero", "katago")[seed % 2]
    network = AlphaGoZeroNet(size, 2, 16, inputs=inputs, pooling=seed % 4 > 1).eval()
    for weights in network.parameters():
        if weights.dim() > 1:
            torch.nn.init.kaiming_normal_(weights)
    assert kinds_of(network, size) == []


def test_batch_norm_that_was_traced_in_training_mode_is_named():
    network = AlphaGoZeroNet(9, 2, 16)

    class Pair(torch.nn.Sequential):
        def forward(self, planes):
            return self[0](planes)[:2]

    with pytest.warns((DeprecationWarning, torch.jit.TracerWarning)):
        traced = torch.jit.trace(Pair(network).train(), torch.rand(2, 17, 9, 9), check_trace=False)
    assert kinds_of(CustomNet(traced, network.encoder)) == ["training_mode"]


def test_a_model_that_draws_its_own_symmetry_has_no_problem():
    def turned(network, planes, features):
        turns = int(torch.randint(4, ()))
        policy, value, *_ = network(planes.rot90(turns, (2, 3)), features)
        board = policy[:, :-1].reshape(-1, 9, 9).rot90(-turns, (1, 2))
        return torch.cat([board.flatten(1), policy[:, -1:]], 1), value

    assert kinds_of(changed(turned)) == []


def test_several_mistakes_are_named_together():
    def mistaken(network, *inputs):
        policy, value, lead, *_ = network(*inputs)
        return policy.roll(1, 1), (1 - value) / 2, -lead

    assert kinds_of(changed(mistaken)) == ["pass_first", "value_range", "lead_negated"]


def test_the_line_in_each_message_does_what_was_tried():
    colours = np.array([1, -1, 1])
    names = {
        "black_is_to_move": torch.tensor(colours > 0),
        "white_is_to_move": torch.tensor(colours < 0),
    }
    cases = {
        "policy": ((3, 26), corrections.of_policy(5)),
        "value": ((3,), [*of_view("value"), *of_range()]),
        "planes": ((3, 17, 5, 5), corrections.of_planes(17)),
    }
    for name, (shape, family) in cases.items():
        for correction in family:
            batch = np.random.default_rng(0).random(shape)
            scope = names | {"torch": torch, name: torch.tensor(batch)}
            exec(correction.line, scope)
            assert np.allclose(scope[name], correction.apply(batch, colours)), correction.line


@pytest.mark.parametrize(("size", "komi"), [(5, 24), (6, 0.5), (9, 7), (19, -30)])
def test_colour_predicts_nothing_in_the_positions(size, komi):
    probes = probe_positions(Go.with_rules(size=size, komi=komi))
    colours = probes.colours[EACH:]
    assert (colours.sum(), probes.results.sum(), colours @ probes.results) == (0, 0, 0)
    assert np.allclose(probes.moves.sum(axis=1), 1)


@pytest.mark.parametrize(
    ("policy_factor", "value_factor", "kind"),
    [(1, -0.15, "value_negated"), (0, -1, "value_negated"), (-1, 1, "policy_negated")],
)
def test_one_head_far_below_chance_is_a_problem(policy_factor, value_factor, kind):
    def scaled(network, *inputs):
        policy, value, *_ = network(*inputs)
        return policy_factor * policy, value_factor * value

    assert kinds_of(changed(scaled)) == [kind]


def test_a_faint_value_beside_an_untrained_policy_is_no_problem():
    """Early in training, a value may follow the count of stones a little, in either direction."""

    def faint(network, *inputs):
        policy, value, *_ = network(*inputs)
        return 0 * policy, -0.15 * value

    diagnosis = diagnosis_of(changed(faint))
    assert (diagnosis.problems, diagnosis.untold) == ((), ("policy", "value"))


@pytest.mark.parametrize(
    ("policy_factor", "value_factor", "kinds"),
    [(0, -1, []), (1, -0.15, []), (-1, 0, []), (0.001, 1, []), (1, -1, ["value_negated"])],
)
def test_a_checkpoint_of_ours_is_blamed_only_if_both_heads_are_trained(
    policy_factor, value_factor, kinds
):
    """Its user may have trained it toward the wrong targets, but it has no loader."""
    network = load_network(LAST)
    network.register_forward_hook(
        lambda _, x, y: y._replace(
            policy=policy_factor * y.policy, value=value_factor * y.value, lead=None
        )
    )
    assert kinds_of(network) == kinds
