"""AlphaGo's three stages of training."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from goleague import league
from goleague.selfplay import AlphaGoZeroNet, LeagueError
from goleague.selfplay.networks.architecture import Architecture
from goleague.selfplay.networks.inference import WINOGRAD
from goleague.selfplay.networks.loading import load_network
from goleague.selfplay.players.specs import NetworkPlayer
from goleague.selfplay.training.game_runner import Counters
from goleague.selfplay.training.learner import _reinforce
from goleague.selfplay.training.past_opponents import PastOpponents
from goleague.selfplay.training.recipes import RECIPES
from goleague.selfplay.training.value_games import ValueGames
from support.arenas import score
from support.leagues import save_network, weights
from support.training import RULES, InProcessRunner, train

RUN, DESIGN = Path("run"), Architecture(1, 8, "sep-conv", "alphago", pooling=True)


def changed_parts(first, last):
    before, after = (load_network(path).state_dict() for path in (first, last))
    names = [name for name in before if not torch.equal(before[name], after[name])]
    return {name[: 7 if name.startswith("trunk") else name.index(".")] for name in names}


def test_the_gradient_favours_winning_moves_and_leaves_illegal_ones_alone():
    logits = torch.zeros(2, 3, requires_grad=True)
    moves = torch.tensor([[1, 0, np.nan], [0, 1, np.nan]])
    _reinforce(logits, moves, torch.tensor([1.0, -1.0])).backward()
    assert (-logits.grad).sign().tolist() == [[1, -1, 0], [1, -1, 0]]


def test_a_losing_move_that_is_already_unlikely_is_pushed_no_further():
    logits = torch.tensor([[0.0, 0], [0, -20]], requires_grad=True)
    _reinforce(logits, torch.eye(2) / 2, torch.tensor([1.0, -1.0])).backward()
    assert logits.grad.numpy() == pytest.approx(np.array([[-0.25, 0.25], [0, 0]]), abs=1e-6)


def test_a_policy_improves_against_its_earlier_checkpoints():
    recipe = RECIPES["alphago-reinforce"]
    recipe = replace(
        recipe, design=DESIGN, generation=128, window=128, batch=128, learning_rate=0.05
    )
    train(
        RUN, recipe, 768, PastOpponents(recipe, RULES, 1, RUN, runner := InProcessRunner()), runner
    )
    first, *_, last = sorted(RUN.glob("*.safetensors"))
    old, new = (NetworkPlayer(weights(f), recipe.search, method=WINOGRAD) for f in (first, last))
    assert score(RULES, new, old, 100) > 0.7
    opponents = {
        (request.black, request.white)[1 - request.id % 2].weights for request in runner.requests
    }
    assert len(opponents) == 2


def test_a_value_network_gets_one_position_of_each_of_the_finishers_games():
    recipe = replace(RECIPES["alphago-value"], design=DESIGN, generation=24)
    save_network(RUN / f"{Counters().checkpoint}.safetensors")
    finisher = NetworkPlayer(weights(save_network(Path("other"), seed=1)), recipe.search)
    source = ValueGames(recipe, RULES, 1, RUN, runner := InProcessRunner(), finisher)
    games, _ = source.supply(Counters(), WINOGRAD, last_game=20)
    requests = runner.requests[5:]
    assert [request.black == request.white == finisher for request in runner.requests] == [
        0
    ] * 5 + [1] * 20
    assert [np.flatnonzero(played.is_example).tolist() for played in games] == [
        [len(request.opening)] for request in requests
    ]
    assert len({request.opening for request in requests}) > 17


def test_the_three_stages_follow_each_other_and_resume():
    teacher, machine = "rollout@visits=20,resign=0", {"workers": 1, "quiet": True}
    settings = league.Settings(size=5, games=100, out="games", workers=1, seed=1)
    league.match(teacher, teacher, settings, quiet=True)
    shape = {"blocks": 1, "channels": 8}
    policy = league.train(
        "sl", recipe="alphago-policy", source="games", games=99, **shape, **machine
    )
    assert changed_parts(min(Path("sl").glob("step-*")), policy.checkpoint) == {"trunk.0", "policy"}
    assert policy.history["held_out_value_error"].null_count() == 1
    start = {"start": policy.checkpoint, "generation": 16, **machine}
    league.train("rl", recipe="alphago-reinforce", games=16, **start)
    better = league.train("rl", games=48, **machine)
    played = league.games(better.record)
    assert (len(played), (played["black"] != played["white"]).sum()) == (48, 32)

    league.train("value", recipe="alphago-value", finisher=better.checkpoint, games=16, **start)
    with pytest.raises(LeagueError, match="another finisher"):
        league.train("value", finisher=policy.checkpoint, **machine)
    better.checkpoint.unlink()
    value = league.train("value", games=32, **machine)
    assert value.history["positions"].to_list() == [16, 32]
    assert changed_parts(policy.checkpoint, value.checkpoint) == {"trunk.1", "value"}


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ({"recipe": "alphago-value"}, "builds on a policy"),
        ({"recipe": "alphago-reinforce", "start": "dual"}, "must be sep-conv or sep-res"),
        ({"recipe": "alphago-reinforce", "start": "sep", "visits": 8}, "visits must be 1"),
        ({"recipe": "alphago-reinforce", "start": "sep", "gate": 0.5}, "no use for gate"),
        ({"start": "sep", "size": 9}, "size is 5 in the --start"),
        ({"start": "absent"}, "absent: it cannot be read"),
        ({"finisher": "sep"}, "no use for finisher"),
    ],
)
def test_what_does_not_fit_is_refused(settings, phrase):
    save_network(Path("dual"))
    AlphaGoZeroNet(5, 1, 8, architecture="sep-conv").save("sep")
    with pytest.raises(LeagueError, match=phrase):
        league.train("run", games=1, quiet=True, **settings)
