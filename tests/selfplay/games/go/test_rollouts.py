"""The fast policy, and searches that mix it with a network."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from numba import njit

from goleague.league import Settings, match, run
from goleague.selfplay import LeagueError
from goleague.selfplay.core.jit import blank
from goleague.selfplay.games.go.classical import models, patterns, rollouts
from goleague.selfplay.games.go.classical.mixing import MixedEvaluator
from goleague.selfplay.games.go.classical.models import bundled
from goleague.selfplay.games.go.classical.rollouts import _draw, _play
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import symmetries, to_vertex
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.loading import load_network
from goleague.selfplay.players.specs import Mix, RolloutPlayer
from goleague.selfplay.search.params import SearchParams
from support.arenas import score
from support.boards import diagram, play, wander
from support.leagues import save_network
from support.records import command_json

GAME, PATTERNS = Go(7, 8.5), bundled("patterns")


def ask(evaluator, state, symmetry=0):
    inputs = evaluator.encode(np.array([state.position]), np.array([symmetry], np.uint8))
    return [part[0] for part in evaluator(inputs, state.rules)]


def logits_of(state, symmetry=0):
    return ask(MixedEvaluator(Mix(PATTERNS, 1, "patterns"), None), state, symmetry)[0]


@njit
def one_move(state, factors, last, colour):
    point = _draw(state, factors, np.uint16(last), colour)
    if point:
        _play(state, factors, point, colour)
    else:
        state.board.ko = 0
    return point


@pytest.mark.parametrize("size", [5, 9, 19])
def test_odds_that_are_updated_move_by_move_equal_those_computed_afresh(size):
    factors, position = rollouts.factors_of(PATTERNS), GoState(Go(size, 0)).position

    def fresh(board):
        leaves, state = np.array([position]), blank(rollouts.ROLLOUT)
        leaves["board"], logits = board, np.empty((1, size * size + 1), np.float32)
        rollouts.write_logits(state, factors, leaves, symmetries(size)[:1], False, logits)
        return state

    state, last, captures = fresh(position["board"]), 0, 0
    for turn in range(2 * size * size):
        empties = int(state["board"]["empty_count"])
        last = one_move(state, factors, last, 1 + turn % 2)
        captures += last and state["board"]["empty_count"] >= empties
        for name in ("odds", "sums"):
            np.testing.assert_array_equal(state[name], fresh(state["board"])[name])
    assert captures > 1


def test_a_turned_game_gets_the_turned_policy():
    moves = list(wander(GAME, seed=3))[-1].moves[:45]
    for symmetry, image in enumerate(symmetries(7)):
        state, turned = GoState(GAME), GoState(GAME)
        for move in moves:
            state.play(move)
            turned.play(int(image[move]))
            np.testing.assert_allclose(logits_of(state, symmetry), logits_of(turned), atol=0.02)


def test_the_images_of_patterns_are_permutations():
    numbers = np.arange(0, models.PATTERNS, 97)
    turned = numbers
    for _ in range(4):
        turned = patterns.image_of(turned, 1)
    np.testing.assert_array_equal(turned, numbers)
    np.testing.assert_array_equal(patterns.image_of(patterns.image_of(numbers, 4), 4), numbers)


def test_it_saves_a_chain_from_atari_and_never_fills_an_eye():
    rows = [". X . . . . .", "X X . . . . .", ". . O O . . .", ". O X X . . ."]
    state = play(diagram("\n".join([*rows, ". . O . . . .", *[". " * 7] * 2]), "O"), "D3")
    logits = logits_of(state)
    assert to_vertex(int(logits.argmax()), 7) == "E4"
    assert logits[0] == logits[-1] == -1e4


def test_learnt_rollouts_beat_uniform_ones():
    search = SearchParams(60, cpuct=4, fpu=0, focus=0, score=0.2, trust=1)
    learnt = RolloutPlayer(search, Mix(PATTERNS, 1, "equal"))
    assert score(GAME, learnt, RolloutPlayer(search), 40) > 0.7


def test_lambda_weighs_the_rollout_against_the_network():
    backend = Backend(
        load_network(save_network(Path("a.safetensors"), size=7)), torch.device("cpu")
    )
    state = play(GoState(GAME), "D4 C3")
    policy, value, *_ = ask(backend, state)
    _, result, margin, _ = ask(MixedEvaluator(Mix(PATTERNS, 1, "equal"), None), state)
    assert result == np.sign(margin) != 0
    for share in (0, 0.25, 1):
        mixed = ask(MixedEvaluator(Mix(PATTERNS, share, "network"), backend), state)
        np.testing.assert_array_equal(mixed[0], policy)
        assert mixed[1] == pytest.approx((1 - share) * value + share * result)
    without_policy = ask(MixedEvaluator(Mix(PATTERNS, 0, "patterns"), backend), state)
    np.testing.assert_array_equal(without_policy[0], logits_of(state))


def test_every_mix_is_a_player_of_its_own():
    net = save_network(Path("a.safetensors"))
    mixes = ["visits=1", "lambda=0.5", "lambda=1", "priors=patterns", "lambda=1,priors=equal"]
    players = [net, *(f"{net}@{mix}" for mix in mixes), "rollout@patterns=bundled,visits=8"]
    asked = {"baseline": list(map(str, players)), "visits": 8, "schedule": "round-robin"}
    standings = run(Settings(**asked, games=42, out="out", workers=1), quiet=True)
    assert standings.players["games"].to_list() == [12] * 7


def test_both_models_are_learnt_from_a_leagues_games():
    source = "rollout@patterns=bundled,visits=1,temperature=1,final_temperature=1,resign=0"
    match(source, source, Settings(size=7, games=300, out="games", workers=1, seed=1), quiet=True)
    assert command_json("fit", "patterns", "games", "--out", "p.json")["accuracy"] > 0.2
    assert command_json("fit", "evaluation", "games", "--out", "e.json")["accuracy"] > 0.6
    assert json.loads(Path("e.json").read_text())["weights"]["stones"] > 0
    settings = Settings(size=7, games=20, workers=1, seed=1)
    for fitted in ("rollout@patterns=p.json,visits=1", "alphabeta@evaluation=e.json,depth=1"):
        assert match(fitted, "random", settings, quiet=True).score > 0.8


@pytest.mark.parametrize(
    ("player", "content", "cause"),
    [
        ("rollout@priors=equal", "", "Add patterns=bundled"),
        ("rollout@patterns=bundled,priors=network", "", "one of patterns, equal"),
        ("a.safetensors@lambda=2", "", "lambda must be from 0 to 1"),
        ("a.safetensors@patterns=bundled", "", "nothing would use"),
        ("alphabeta@depth=9", "", "depth must be from 1 to 8"),
        ("alphabeta@evaluation=absent.json", "", "absent.json cannot be read"),
        ("alphabeta@evaluation=m.json", "[1", "m.json is damaged"),
        ("alphabeta@evaluation=m.json", '{"version":2}', "Upgrade league"),
        ("alphabeta@evaluation=m.json", '{"version":1,"kind":"patterns"}', "holds patterns"),
        ("rollout@patterns=m.json", '{"version":1,"kind":"patterns","weights":{"-1":1}}', "'-1'"),
        ("rollout@patterns=m.json", '{"version":1,"kind":"patterns","weights":{"1":NaN}}', "'1'"),
    ],
)
def test_a_bad_option_or_file_is_refused(player, content, cause):
    save_network(Path("a.safetensors"))
    Path("m.json").write_text(content)
    with pytest.raises(LeagueError, match=cause):
        match(player, "random", quiet=True)


def test_the_benchmark_times_a_move_and_plays_at_equal_time():
    cases = command_json("bench", "rollouts", "--size", 5, "--games", 2, "--seconds", 0.1)["cases"]
    assert [case["unit"] for case in cases] == ["moves per CPU second", "score", "score"]
    assert cases[0]["ours"] > 0
