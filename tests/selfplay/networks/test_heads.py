"""The outputs that models have, what `--heads` makes of them, and what the check finds."""

from collections import namedtuple

import numpy as np
import pytest
import torch
from scipy.special import softmax

from goleague.selfplay import LeagueError
from goleague.selfplay.games.go.conventions.diagnosis import diagnose
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.custom import CustomNet
from goleague.selfplay.networks.head_names import heads_text, parse_heads
from goleague.selfplay.networks.inference import WINOGRAD, Backend
from support.user_models import CPU, GAME, SmallNet, Trained, assert_same, outputs_of

Named = namedtuple("Named", ["pi", "v", "score"])


def chances(value, order="wdl", draw=0.0):
    """Return outcomes in which a win less a loss is `(1 - draw) * value`."""
    value = value.reshape(-1, 1)
    parts = {"w": (1 - draw) * (1 + value) / 2, "l": (1 - draw) * (1 - value) / 2}
    return torch.cat([parts.get(letter, 0 * value + draw) for letter in order], 1)


def read(after, heads=None, **options):
    network = CustomNet(SmallNet(after=after), GAME.encoders()["alphago-zero"], heads=heads)
    return outputs_of(network, **options)


@pytest.mark.parametrize(
    ("after", "heads"),
    [
        (lambda p, v: (v, p), None),
        (lambda p, v: (p, v, p[:, :25], None, "note"), None),
        (lambda p, v: ((p, v), {"state": torch.zeros(5)}), None),
        (lambda p, v: {"v": v, "ownership": p[:, 1:], "moves_left": v + 9, "pi": p}, None),
        (lambda p, v: {"policy": p, "policy_soft": p / 4, "value": v}, None),
        (lambda p, v: {"a": v, "b": p}, None),
        (lambda p, v: {"policy": p, "wdl": chances(v)}, None),
        (lambda p, v: (p, chances(v, "ldw")), "policy,ldw"),
        (lambda p, v: (p, chances(v, "wld", 1e-7).log() + 2), "policy,wld"),
        (lambda p, v: (p, chances(v, "lw")), "policy,lw"),
        (lambda p, v: (p, (1 + v) / 2), "policy,win"),
        (lambda p, v: (p, ((1 - v) / 2).logit()), "policy,-win-logit"),
        (lambda p, v: (v + 9, -v, p), "_, -value, policy"),
        (lambda p, v: (p, v, v + 9), "policy,value"),
        (lambda p, v: {"x": {"y": v}, "z": p, "value": -v}, "policy=z,value=x.y"),
    ],
)
def test_every_form_of_the_same_heads_reads_alike(after, heads):
    assert_same(read(after, heads), read(None))


@pytest.mark.parametrize(
    ("after", "heads"),
    [
        (lambda p, v: (p, v, 5 * v), None),
        (lambda p, v: Named(p, v, 5 * v), None),
        (lambda p, v: {"lead": 5 * v, "policy": p, "value": v}, None),
        (lambda p, v: (-5 * v, p, v), "-lead,policy,value"),
    ],
)
def test_the_lead_is_a_loaders_third_output_or_is_named(after, heads):
    policy, value, *_ = read(None)
    assert_same(read(after, heads), (policy, value, 5 * value, 0 * value))


def test_a_policy_alone_has_even_values_and_a_missing_pass_is_an_average_move():
    policy, value, *_ = read(lambda p, v: p[:, :-1].reshape(-1, 5, 5))
    assert not value.any()
    assert softmax(policy, 1)[:, -1] == pytest.approx(1 / 26)
    assert_same([softmax(policy[:, :-1], 1)], [softmax(read(None).policy[:, :-1], 1)])


@pytest.mark.parametrize(
    ("after", "heads"),
    [(lambda p, v: p[:, :-1], None), (lambda p, v: (p, p[:, :3]), "policy,wdl")],
)
def test_our_kernels_run_the_other_heads_too(after, heads):
    network = CustomNet(SmallNet(after=after), GAME.encoders()["alphago-zero"], heads=heads)
    assert Backend(network, CPU, WINOGRAD, GAME).program
    assert_same(outputs_of(network, method=WINOGRAD), read(after, heads), 1e-4)


@pytest.mark.parametrize(
    ("after", "example"),
    [
        (lambda p, v: (p, chances(v)), "policy,wdl"),
        (lambda p, v: {"policy": p, "value": chances(v)}, "policy,wdl"),
        (lambda p, v: (p, p[:, :25], v), "policy,_,value"),
        (lambda p, v: (p[:, :25], v, p), "_,value,policy"),
        (lambda p, v: (v, -v, p), "value,_,policy"),
        (lambda p, v: {"policy": p, "win_rate": (1 + v) / 2}, "policy,value"),
        (lambda p, v: {"policy": p, "value": p[:, :11]}, "policy"),
    ],
)
def test_ambiguous_outputs_are_refused_with_an_example_that_fits(after, example):
    with pytest.raises(LeagueError, match=rf"ambiguous.*--heads {example}\. "):
        read(after)


@pytest.mark.parametrize("after", [lambda p, v: None, lambda p, v: v, lambda p, v: {"value": v}])
def test_a_model_without_a_policy_is_told_so(after):
    with pytest.raises(LeagueError, match="none of its outputs can be a policy"):
        read(after)


@pytest.mark.parametrize("method", ["float32/nchw", WINOGRAD])
def test_probabilities_from_which_a_likely_pass_was_dropped_are_no_logits(method):
    def without_pass(policy, value):
        return torch.cat([policy[:, :-1], policy[:, -1:] + 5], 1).softmax(1)[:, :-1], value

    assert_same(read(without_pass, method=method), read(lambda p, v: (p[:, :-1], v)), 1e-4)


@pytest.mark.parametrize("heads", ["policy,wdl", "value,policy", "policy,value,lead", "policy=pi"])
def test_heads_that_do_not_fit_the_outputs_are_refused(heads):
    with pytest.raises(LeagueError, match=r"cannot be the .* lengths 26 and 1"):
        read(None, heads)


@pytest.mark.parametrize(
    "text", ["value", "policy,policy", "policy,win,wdl", "policy,,value", "policy=a,value", "pi,v"]
)
def test_the_notation_refuses_what_it_cannot_mean(text):
    with pytest.raises(LeagueError, match="--heads"):
        parse_heads(text)


@pytest.mark.parametrize("text", ["_,policy,_,-win", "policy=a.b,wl=c"])
def test_the_notation_is_written_as_it_is_read(text):
    assert heads_text(parse_heads(text)) == text


def diagnosis_of(after, heads=None):
    module = Trained(after)
    network = CustomNet(module, module.network.encoder, heads=heads)
    return diagnose(Backend(network, CPU), Go.with_rules(size=9))


def transposed(policy):
    return policy[:, :81].reshape(-1, 9, 9).mT


@pytest.mark.parametrize(
    ("after", "heads", "kind", "advice"),
    [
        (lambda p, v: (p, chances(v, "ldw")), "policy,wdl", "outcome_order", "policy,ldw"),
        (lambda p, v: (p, chances(v, "wld", 0.2)), "policy,wdl", "outcome_order", "policy,wld"),
        (lambda p, v: (p, (1 + v) / 2), "policy,value", "value_range", "--heads policy,win"),
        (lambda p, v: (p, (1 + v) / 2), "policy,win-logit", "value_range", "--heads policy,win"),
        (lambda p, v: (p, -v), "policy,value", "value_negated", "--heads policy,-value"),
        (lambda p, v: (p.sigmoid(), v), None, "policy_range", "policy = policy.log()"),
        (lambda p, v: transposed(p), None, "policy_transposed", "(-1, 9, 9).mT.flatten(1)"),
    ],
)
def test_the_check_finds_misread_heads(after, heads, kind, advice):
    (problem,) = diagnosis_of(after, heads).problems
    assert problem.kind == kind
    assert problem.message.endswith(advice)


def test_the_check_passes_heads_that_are_read_rightly_and_says_how():
    outcomes = diagnosis_of(lambda p, v: (chances(v, "wld", 0.2), p), "wld,policy")
    assert (outcomes.problems, outcomes.untold, outcomes.heads) == ((), (), "wld,policy")
    alone = diagnosis_of(lambda p, v: p[:, :81])
    assert (alone.problems, alone.untold, alone.value, len(alone.notes)) == ((), (), None, 2)
    assert np.isclose(alone.policy, outcomes.policy)
