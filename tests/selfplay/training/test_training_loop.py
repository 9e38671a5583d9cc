"""The training loop on 5×5 Go: what it learns, and how it stops and resumes."""

import resource
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

from goleague.selfplay import LeagueError
from goleague.selfplay.games.go.rules.state import GoState, legal_mask
from goleague.selfplay.networks.architecture import ARCHITECTURES, Architecture
from goleague.selfplay.networks.formats import read_header
from goleague.selfplay.networks.inference import WINOGRAD
from goleague.selfplay.players.specs import NetworkPlayer, RolloutPlayer
from goleague.selfplay.search.params import SearchParams
from goleague.selfplay.training import self_play
from goleague.selfplay.training.examples import Examples, TrainingGame
from goleague.selfplay.training.folder import claimed
from goleague.selfplay.training.learner import Learner
from goleague.selfplay.training.sources import DatasetSource
from support.arenas import play_all, score
from support.leagues import weights
from support.training import RULES, WITH_POLICIES, InProcessRunner, tiny, train

RUN = Path("run")


def checkpoints(folder=RUN):
    return sorted(folder.glob("*.safetensors"))


def last_against_first():
    search = SearchParams(8, resign=0)
    first, *_, last = (NetworkPlayer(weights(f), search, method=WINOGRAD) for f in checkpoints())
    return score(RULES, last, first, 64)


def blind_accuracy(teacher_games):
    positions = [p for played in teacher_games for p in GoState(RULES).replay(played.moves)]
    return np.mean([1 / legal_mask(position).sum() for position in positions])


@pytest.fixture(scope="module")
def teacher_games():
    teacher = RolloutPlayer(SearchParams(64, cpuct=4, fpu=0, focus=0, trust=1, resign=0))
    games = play_all(RULES, [(teacher, teacher)] * 330, WITH_POLICIES)
    return [replace(TrainingGame.of(game, RULES), policies=None) for game in games]


@pytest.mark.parametrize(
    ("name", "visits", "rate"),
    [("fast", 8, 0.01), ("alphago-zero", 24, 0.1), ("alphazero", 24, 0.1)],
)
def test_every_self_play_recipe_learns(name, visits, rate):
    """On the papers' inputs and heads, that takes minutes. Those learn in the next test."""
    recipe = tiny(name, visits, generation=32, window=96, reuse=6, learning_rate=rate)
    design = replace(recipe.design, inputs="katago", pooling=True)
    train(RUN, replace(recipe, design=design, search=replace(recipe.search, cpuct=0.5)), 96)
    assert last_against_first() > 0.7


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_every_architecture_learns_from_a_teacher(architecture, teacher_games):
    design = Architecture(1, 16, architecture)
    recipe = tiny("supervised", design=design, generation=300, reuse=2, learning_rate=0.01)
    (figures,) = train(
        RUN, recipe, 300, DatasetSource(teacher_games[30:], teacher_games[:30], 300, 1)
    ).history
    assert figures["epochs"] == 1
    assert figures["held_out_accuracy"] > 1.4 * blind_accuracy(teacher_games[:30])
    assert figures["held_out_value_error"] < 0.9  # Knowing nothing has 1.
    assert last_against_first() > 0.7


def test_the_loss_of_alphago_zero_is_the_papers(teacher_games):
    recipe = tiny("alphago-zero", learning_rate=0.1, weight_decay=0.02)
    learner = Learner(recipe, RULES, torch.device("cpu"), seed=1)
    examples = Examples(learner.averaged.encoder, RULES)
    batch = examples.unpack(
        examples.pack(teacher_games[0]), np.zeros(len(teacher_games[0].moves), int)
    )
    twin = Learner(recipe, RULES, torch.device("cpu"), seed=1).averaged.train()
    logits, v, *_ = twin(torch.tensor(batch.inputs[0]).float())
    z, pi = torch.tensor(batch.value.copy()), torch.tensor(batch.policy).float()
    penalty = 0.01 * sum(theta.square().sum() for theta in twin.parameters())
    (((z - v) ** 2 - (pi * logits.log_softmax(1)).sum(1)).mean() + penalty).backward()
    learner.step(batch, rate_share=20)  # The first step of the warm-up has a twentieth of the rate.
    for ours, theta in zip(learner.averaged.parameters(), twin.parameters(), strict=True):
        torch.testing.assert_close(ours, theta - 0.1 * theta.grad, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize(("points", "promoted"), [(11, True), (10.5, False)])
def test_the_best_plays_until_another_scores_55_per_cent(points, promoted):
    class Rigged(InProcessRunner):
        def collect(self, requests):
            results = super().collect(requests)
            if requests[0].black == requests[0].white:
                return results
            for game, request in enumerate(requests):
                is_black = request.black.weights.path > request.white.weights.path
                winner = "draw" if game + 0.5 == points else "WB"[is_black == (game < points)]
                results[game] = replace(results[game], winner=winner)
            return results

    recipe = tiny("alphago-zero", visits=2, generation=2, gate_games=20)
    history = train(RUN, recipe, 6, runner=Rigged()).history
    assert [row.get("gate_score") for row in history] == [None, points / 20, points / 20]
    assert history[2]["player"] == (history[0]["checkpoint"] if promoted else "step-0000000")


def test_without_a_gate_the_latest_plays_and_the_window_moves_on():
    runner = InProcessRunner()
    history = train(
        RUN, tiny("alphazero", visits=2, generation=3, window=6), 14, runner=runner
    ).history
    names = [file.stem for file in checkpoints()]
    assert [row["games"] for row in history] == [3, 6, 9, 12, 14]
    assert [row["player"] for row in history] == [names[0], *names[:4]]
    assert history[3]["positions"] == sum(len(game.moves) for _, game in runner.stored[6:12])
    assert len({request.seed for request in runner.requests}) == 14
    training = read_header(checkpoints()[-1])["training"]
    assert training == {key: history[-1][key] for key in ("steps", "games", "hours")}


def test_a_tenth_of_the_games_are_played_out_once_there_is_a_threshold(monkeypatch):
    monkeypatch.setattr(self_play, "choose_threshold", lambda *_: (0.3, 0))
    runner = InProcessRunner()
    train(RUN, tiny("alphago-zero", visits=2, generation=20), 20, runner=runner)
    assert [request.black.search.resign for request in runner.requests] == [0, *[0.3] * 9] * 2


def test_the_threshold_comes_from_played_out_games_before_and_after_a_resume(monkeypatch):
    monkeypatch.setattr(self_play, "try_thresholds", lambda _: [1] * 12 + [-1] * 18)
    recipe = tiny("alphago-zero", visits=2, generation=10, gate=0)
    train(RUN, recipe, 10)
    history = train(RUN, recipe, 50).history  # The first 20 games are in as the fourth ten start.
    assert [row["resign"] for row in history] == [0, 0, 0, 0.12, 0.12]


@pytest.mark.parametrize("name", ["fast", "alphago-zero"])
def test_a_run_that_is_stopped_and_resumed_ends_as_if_it_had_not_been(name):
    class Interrupted(InProcessRunner):
        def after_step(self, losses):
            if len(self.stored) > 8:
                raise KeyboardInterrupt

    recipe = tiny(name, visits=4, generation=4, gate_games=2)
    whole = train(Path("whole"), recipe, 16)
    with pytest.raises(KeyboardInterrupt):
        train(RUN, recipe, 16, runner=Interrupted())
    if name == "fast":
        checkpoints()[-1].unlink()  # As if it had died between its state and its checkpoint.
    else:
        checkpoints()[-1].write_bytes(checkpoints()[-1].read_bytes()[:-1])
    resumed = train(RUN, recipe, 16)
    assert [row["policy_loss"] for row in resumed.history] == [
        row["policy_loss"] for row in whole.history
    ]
    for ours, theirs in zip(checkpoints(), checkpoints(Path("whole")), strict=True):
        torch.testing.assert_close(
            *map(safetensors.torch.load_file, (ours, theirs)), atol=0, rtol=0
        )
    assert (np.diff([row["hours"] for row in resumed.history]) > 0).all()


def test_the_latest_checkpoint_stands_in_for_a_deleted_one():
    recipe = tiny("alphago-zero", visits=2, generation=2, gate=1)
    train(RUN, recipe, 2)
    first, last = checkpoints()
    first.unlink()
    assert train(RUN, recipe, 4).history[-1]["player"] == last.stem


def test_a_full_disk_is_named_and_costs_only_that_generation():
    recipe, limits = tiny("fast", visits=2, generation=1), resource.getrlimit(resource.RLIMIT_FSIZE)
    train(RUN, recipe, 1)
    resource.setrlimit(
        resource.RLIMIT_FSIZE, ((RUN / ".training/state.pt").stat().st_size // 2, limits[1])
    )
    try:
        with pytest.raises(LeagueError, match=r"run cannot be used \(File too large"), claimed(RUN):
            train(RUN, recipe, 2)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [row["games"] for row in train(RUN, recipe, 3).history] == [1, 2, 3]


@pytest.mark.parametrize("name", ["fast", "alphazero"])
def test_a_diverged_run_writes_no_checkpoint_and_goes_on_at_a_lower_rate(name):
    recipe = tiny(name, visits=2, generation=4, reuse=20)
    train(RUN, recipe, 4)
    before = checkpoints()
    with pytest.raises(LeagueError, match=f"diverged.*{before[-1]}.*--learning-rate under 1000"):
        train(RUN, replace(recipe, learning_rate=1000), 8)
    assert checkpoints() == before
    assert train(RUN, recipe, 8).counters.games == 8


def test_weights_that_the_last_step_spoils_are_never_saved(monkeypatch):
    def spoil(learner, *_):
        learner.steps += 1
        next(learner.averaged.parameters()).data.fill_(np.inf)
        return {}

    monkeypatch.setattr(Learner, "step", spoil)
    with pytest.raises(LeagueError, match="diverged"):
        train(RUN, tiny("fast", generation=2), 2)
    assert len(checkpoints()) == 1


@pytest.mark.parametrize("file", ["state.pt", "games-0.npy"])
def test_damaged_state_is_refused_and_left_alone(file):
    recipe = tiny("alphazero", visits=2, generation=2)
    train(RUN, recipe, 2)
    path = RUN / ".training" / file
    path.write_bytes(path.read_bytes()[:200])
    shutil.copytree(RUN, "copy")
    with pytest.raises(LeagueError, match=r"run/\.training is damaged"):
        train(RUN, recipe, 4)
    assert path.read_bytes() == Path("copy/.training", file).read_bytes()
