"""One contract for every kind of player, and the order of their strengths."""

import numpy as np
import pytest

from goleague.league.players.notation import PlayerDefaults, parse_player
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.params import SearchParams
from support import B6, katago_network, program
from support.arenas import play_all, replay, score
from support.leagues import save_network


def player(text, rules):
    if text.startswith(("gnugo", "katago")):
        program(text.partition("@")[0])
    if "B6" in text:
        text = text.replace("B6", str(katago_network(B6)))
    return parse_player(text, rules, PlayerDefaults(SearchParams(8)))[1]


@pytest.mark.parametrize("rules", [Go(7, 9), Go(6, 3.5, "situational", suicide=True)], ids=str)
@pytest.mark.parametrize(
    "text",
    [
        "random",
        "rollout@visits=30",
        "net.safetensors",
        "B6",
        "gnugo@level=1",
        "katago@model=B6,visits=2",
    ],
)
def test_every_kind_of_player_plays_legal_games_that_are_scored_rightly(text, rules, tmp_path):
    save_network(tmp_path / "net.safetensors", size=rules.size)
    subject, opponent = player(text, rules), player("random", rules)
    for result in play_all(rules, [(subject, opponent), (opponent, subject)]):
        game = replay(rules, result.moves)
        assert result.ending in ("passes", "move cap")
        assert game.is_over
        assert result.margin == game.margin()
        assert result.winner == {1: "B", -1: "W", 0: "draw"}[np.sign(result.margin)]
        searched = result.notes[result.notes["visits"] > 0]
        assert (len(searched) > 0) == text.startswith(("rollout", "net", "B6"))
        assert ((searched["win"] >= 0) & (searched["win"] <= 1) & (searched["prior"] > 0)).all()
        assert result.seconds[result.id] > 0 or text == "random"


@pytest.mark.parametrize(
    ("stronger", "weaker"),
    [
        ("rollout@visits=50", "random"),
        ("rollout@visits=400", "rollout@visits=25"),
        ("B6@visits=2", "rollout@visits=400"),
    ],
)
def test_the_stronger_player_wins(stronger, weaker):
    rules = Go(7, 9)
    assert score(rules, player(stronger, rules), player(weaker, rules), 20) >= 0.85


def test_tables_are_reused_without_a_trace():
    rules = Go(5, 0.5)
    pairs = [(player("rollout@visits=20", rules), player("rollout@visits=40", rules))] * 12
    together, in_turn = play_all(rules, pairs), play_all(rules, pairs, Capacity(1, 1, 40))
    assert [r.moves.tolist() for r in together] == [r.moves.tolist() for r in in_turn]
    assert {r.ending for r in together} >= {"resignation"}


def test_a_game_that_reaches_the_move_cap_is_counted(monkeypatch):
    monkeypatch.setattr(Go, "move_cap", 10)
    rules = Go(9, 0.5)
    (result,) = play_all(rules, [(player("random", rules),) * 2])
    assert (result.ending, len(result.moves)) == ("move cap", 10)
    assert result.margin == replay(rules, result.moves).margin()


def test_a_checkpoint_overwritten_since_it_was_found_does_not_play(tmp_path):
    rules = Go(5, 0.5)
    stale = player(str(save_network(tmp_path / "latest.safetensors")), rules)
    save_network(tmp_path / "latest.safetensors", seed=1)
    (result,) = play_all(rules, [(player("random", rules), stale)])
    assert (result.winner, result.at_fault) == (None, 1)
    assert "changed during the run" in result.cause
