"""What shared code expects of a game. Every built-in game and the toy game are held to it."""

import pickle
import subprocess
import sys
from itertools import islice

import numpy as np
import pytest

from goleague.selfplay.arena.requests import GameRequest
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import built_in_games, load_game
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.networks.architecture import Architecture
from goleague.selfplay.networks.resnet import ResNet
from goleague.selfplay.networks.trained_rules import checkpoint_game, trained_rules
from goleague.selfplay.players.specs import NetworkPlayer, RandomPlayer, RolloutPlayer
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.params import SearchParams
from support import ROOT
from support.arenas import play_requests, score
from support.leagues import weights

NAMES = [*built_in_games(), "tictactoe"]


@pytest.fixture(params=NAMES)
def game(request):
    kind = load_game(request.param)
    return kind.with_rules(**kind.training_rules)


def random_game(game, seed):
    """Return the moves of a whole game, the position before each, and the final state."""
    state = game.new_state(seed)
    while not state.is_over:
        state.play(state.random_move())
    moves = np.array(state.moves, np.uint16)
    return moves, game.new_state().replay(moves), state


@pytest.mark.parametrize("name", NAMES)
def test_its_rules_and_notation_load_neither_torch_nor_numba(name):
    script = (
        "import sys; from goleague.selfplay.core.game import load_game\n"
        f"game = load_game({name!r}).with_rules()\n"
        "str(game), game.format_move(0), game.records(), game.network_formats(), game.symmetries\n"
        "assert not {'torch', 'numba'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], cwd=ROOT / "tests", check=True)


def test_it_is_a_value_that_its_rules_rebuild(game):
    rebuilt = load_game(game.name).with_rules(**game.rules)
    assert len({game, rebuilt, pickle.loads(pickle.dumps(game))}) == 1
    with pytest.raises(LeagueError, match="no rule castling"):
        type(game).with_rules(castling=True)
    with pytest.raises(LeagueError, match="size must be"):
        type(game).with_rules(size=1000)


@pytest.mark.parametrize("seed", range(5))
def test_a_random_game_keeps_to_the_declared_limits_and_turns(game, seed):
    moves, positions, end = random_game(game, seed)
    assert 0 < len(moves) <= game.max_moves <= len(end.position["moves"])
    assert positions["to_play"][0] == game.first_side in (BLACK, WHITE)
    assert positions["to_play"].tolist() == game.colours(len(moves)).tolist()
    assert positions["move_count"].tolist() == list(range(len(moves)))
    assert len(set(positions["path"].tolist())) == len(moves)
    value, margin = end.outcome()
    assert value in (-1, 0, 1)
    material = game.material(np.array([end.position]))
    assert game.has_margin or margin == (0 if material is None else material[0])
    assert game.ending(end.position) not in ("", "resignation", "forfeit", "void")


def test_legal_moves_ascend_have_names_and_are_the_only_ones_that_can_be_played(game):
    moves, positions, _ = random_game(game, 0)
    legal, state = game.legal_moves(positions), game.new_state()
    assert game.max_legal <= game.kernels.max_legal
    for turn, move in enumerate(moves.tolist()):
        listed = state.legal_moves().tolist()
        assert listed == sorted(set(listed)) == legal.moves[turn, legal.is_move[turn]].tolist()
        assert [game.parse_move(game.format_move(it)) for it in listed] == listed
        for illegal in set(moves.tolist()) - set(listed):
            with pytest.raises(ValueError, match="illegal"):
                state.play(illegal)
        state.play(move)
    with pytest.raises(ValueError, match="not a"):
        game.parse_move("?")


def test_under_every_symmetry_each_legal_move_has_a_logit_of_its_own(game):
    _, positions, _ = random_game(game, 1)
    plain = game.legal_moves(positions)
    assert game.symmetries[0].tolist() == list(range(game.policy_size))
    for symmetry, images in enumerate(game.symmetries):
        assert sorted(images) == list(range(game.policy_size))
        legal = game.legal_moves(positions, symmetry)
        assert (legal.indices == images[plain.indices])[legal.is_move].all()
        marked = legal.scatter(legal.is_move, game.policy_size)
        assert (marked.sum(axis=1) == legal.is_move.sum(axis=1)).all()


def test_encoders_give_what_they_declare_and_turn_the_board_with_the_policy(game):
    _, positions, _ = random_game(game, 2)
    for name, encoder in game.encoders().items():
        plain, *features = encoder(positions, np.zeros(len(positions), np.uint8))
        assert name == encoder.name
        assert plain.shape == (len(positions), encoder.planes, game.size, game.size)
        assert sum(array.shape[1] for array in features) == encoder.features
        assert not encoder.is_binary or plain.max() == 1
        for symmetry, squares in enumerate(game.square_symmetries):
            turned = encoder(positions, np.full(len(positions), symmetry, np.uint8))[0]
            by_square = (*plain.shape[:2], -1)
            assert (turned.reshape(by_square)[..., squares] == plain.reshape(by_square)).all()


def test_fingerprints_and_varied_openings_tell_games_apart(game):
    openings = list(islice(game.varied_openings((), seed=3), 20))
    assert openings == list(islice(game.varied_openings((), seed=3), 20))
    keys = {game.fingerprint(np.array(moves, np.uint16)) for moves in openings}
    assert len(keys) == 20
    assert all(-(2**63) <= key < 2**63 for key in keys)
    for moves in openings:
        (state := game.new_state()).replay(np.array(moves))
        assert not state.is_over


def test_a_record_is_read_as_it_was_written(game):
    moves, positions, _ = random_game(game, 4)
    written = GameRecord.of(game, moves.tolist(), black="Ada", white="Bo", winner="W")
    (read,) = game.records().parse(game.records().write(written))
    assert (read.black, read.white, read.winner) == ("Ada", "Bo", "W")
    assert read.moves.tolist() == moves.tolist()
    assert read.colours.tolist() == positions["to_play"].tolist()


@pytest.mark.parametrize("pooling", [False, True])
def test_a_network_is_saved_with_its_game_and_plays_legal_games(game, pooling, tmp_path):
    architecture = Architecture(1, 8, inputs=next(iter(game.encoders())), pooling=pooling)
    ResNet(game, architecture).write(path := tmp_path / "net.safetensors", game)
    assert (checkpoint_game(path), trained_rules(path)) == (game.name, game)
    players = [
        NetworkPlayer(weights(path), SearchParams(6, resign=0, **options))
        for options in ({"noise": 0.25}, {"gumbel": 3})
    ]
    requests = [GameRequest(seed, *players, seed) for seed in range(4)]
    for result in play_requests(game, requests, Capacity(4, 4, 6, keeps_policies=True)):
        legal = game.legal_moves((state := game.new_state()).replay(result.moves))
        black_value = state.outcome()[0] * (1 if state.to_play == BLACK else -1)
        assert state.is_over
        assert result.winner == {1: "B", -1: "W", 0: "draw"}[black_value]
        assert (result.margin is not None) == game.has_margin
        assert result.policies.sum(axis=1, where=legal.is_move) == pytest.approx(1, abs=0.01)


def test_a_search_by_rollouts_beats_random_play(game):
    assert score(game, RolloutPlayer(SearchParams(100, cpuct=2)), RandomPlayer(), 20) > 0.8


@pytest.mark.parametrize("name", ["chequers", "os.path", ""])
def test_an_unknown_game_is_refused_with_the_known_ones(name):
    with pytest.raises(LeagueError, match=r"There is no game.*plays chess, go, shogi"):
        load_game(name)


def test_a_package_without_its_game_is_named(tmp_path, monkeypatch):
    (tmp_path / "goleague_empty").mkdir()
    (tmp_path / "goleague_empty/game.py").write_text("from goleague_tictactoe.game import *")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(LeagueError, match=r"goleague_empty/game.py must define.*'empty'"):
        load_game("empty")
