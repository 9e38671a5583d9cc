"""Shogi's input planes, the position that a user's encoding gets, and the shapes of a policy."""

import json
from collections import Counter

import numpy as np
import pytest
import torch

from goleague.selfplay import ShogiPosition
from goleague.selfplay.games.shogi.rules.handicaps import HANDICAPS
from goleague.selfplay.games.shogi.rules.notation import START_SFEN
from goleague.selfplay.games.shogi.rules.state import positions_along
from goleague.selfplay.networks.custom import CustomNet
from goleague.selfplay.networks.evaluation import evaluate_state
from goleague.selfplay.networks.function_model import FunctionNet
from goleague.selfplay.training.examples import Examples
from support import library, shared
from support.shogi_networks import SHOGI, miniosl

ALPHAZERO = SHOGI.encoders()["alphazero"]
SHUFFLE = "2h1h 8b7b 1h2h 7b8b "


def shown(moves, start=START_SFEN):
    line = np.array(list(map(SHOGI.parse_move, moves.split())))
    return ShogiPosition(positions_along(start, line)[-1:])


def random_moves(count, seed):
    return " ".join(map(SHOGI.format_move, SHOGI.random_state(count, seed).moves))


def planes_by_cshogi(moves):
    """cshogi counts squares down each file from 1a, and has the gold before the bishop in hand."""
    board, seen, plies = library("cshogi").Board(), Counter(), []
    for move in [*moves.split(), None]:
        key = board.sfen().rpartition(" ")[0]
        squares = np.reshape(board.pieces, (9, 9)).T[:, ::-1]
        plies.append((squares, np.array(board.pieces_in_hand)[:, [0, 1, 2, 3, 5, 6, 4]], seen[key]))
        seen[key] += 1
        if move:
            board.push_usi(move)
    planes, us = np.zeros((362, 9, 9)), board.turn
    for age, (squares, hands, before) in enumerate(plies[::-1][:8]):
        pieces = [16 * side + kind for side in (us, 1 - us) for kind in range(1, 15)]
        planes[45 * age :][:28] = np.rot90(squares, 2 * us) == np.c_[pieces][..., None]
        counts = [*(before >= n for n in (1, 2, 3)), *hands[us], *hands[1 - us]]
        planes[45 * age :][28:45] = np.c_[counts][..., None]
    planes[360], planes[361] = us, (len(plies) - 1) / 512
    return planes


def test_alphazeros_planes_agree_with_cshogi():
    games = [SHUFFLE * 3, *(random_moves(count, count) for count in (0, 1, 6, 91, 150, 203, 300))]
    for moves in games:
        assert (shown(moves).alphazero_planes == planes_by_cshogi(moves)).all(), moves


def test_the_form_for_a_gpu_overwrites_all_its_planes():
    positions = np.array([SHOGI.random_state(3, seed=0).position])
    planes = np.full((81, 362), 9, np.float32)
    ALPHAZERO.on_device.encode(np.rec.array(positions)[0], None, planes, None, (), 0)
    assert (ALPHAZERO(positions, None)[0].reshape(362, 81) == planes.T).all()


def test_training_stores_the_planes_exactly_in_a_twentieth_of_the_space():
    positions = np.array([SHOGI.random_state(40 * seed + 1, seed).position for seed in range(8)])
    examples, (planes,) = Examples(ALPHAZERO, SHOGI), ALPHAZERO(positions, None)
    examples._pack_inputs(positions, packed := np.zeros(len(positions), examples.dtype))
    assert planes.max() > 1
    assert (examples.unpack(packed, np.zeros(len(packed), np.uint8)).inputs[0] == planes).all()
    assert packed["planes"].nbytes + packed["counts"].nbytes < planes.nbytes / 20


def test_a_position_shows_its_board_and_hands_as_a_diagram_does():
    position = shown("7g7f 3c3d 8h2b+")
    assert position.sfen == "lnsgkgsnl/1r5+B1/pppppp1pp/6p2/9/2P6/PP1PPPPPP/7R1/LNSGKGSNL w B 4"
    assert (position.to_play, position.usi) == (-1, "startpos moves 7g7f 3c3d 8h2b+")
    assert position.board[1].tolist() == [0, -6, 0, 0, 0, 0, 0, 13, 0]
    assert position.hands.tolist() == [[0, 0, 0, 0, 1, 0, 0], [0] * 7]
    assert (position.history[3], position.repetitions) == (START_SFEN, [0] * 4)
    assert (position.boards[3] == shown("").board).all()
    assert not (position.boards[4:].any() or position.hand_history[1:].any())
    assert position.alphazero_index("3a2b") == 56 * 81 + 74


def test_a_position_keeps_its_start_however_long_the_game_is():
    start, moves = HANDICAPS["two-piece"], "5a5b 5i5h 5b5a 5h5i " * 3
    position = shown(moves, start)
    assert (position.start, position.moves) == (start, moves.split())
    assert position.usi == f"sfen {start} moves {moves.strip()}"
    too_long = shown(SHUFFLE * 130 + "7g7f")
    assert (too_long.start, too_long.moves) == (too_long.sfen, [])


@pytest.mark.parametrize(
    "arrange",
    [
        lambda policy: policy,
        lambda policy: policy.flatten(1),
        lambda policy: policy.flatten(2),
        lambda policy: policy.permute(0, 2, 3, 1),
        lambda policy: policy.flatten(2).mT,
    ],
)
@pytest.mark.parametrize("encoder", [ALPHAZERO, SHOGI.custom_encoder(lambda it: it.boards)])
def test_a_policy_of_any_usual_shape_is_read_in_its_order(arrange, encoder):
    policy = torch.zeros(139, 9, 9)
    policy[66 + 8 + 5, 7, 1] = 20  # Six steps forward and to the right from 8h, with promotion.

    class Fixed(torch.nn.Module):
        def forward(self, planes):
            return arrange(policy.expand(len(planes), -1, -1, -1))

    for start, moves, best in (("b", "7g7f 3c3d", "8h2b+"), ("w", "3c3d 7g7f", "2b8h+")):
        state = SHOGI.state_at(START_SFEN.replace(" b ", f" {start} "))
        state.replay(np.array(list(map(SHOGI.parse_move, moves.split()))))
        assert (
            evaluate_state(CustomNet(Fixed(), encoder, "shogi"), SHOGI, state).policy[best] > 0.99
        )


def test_miniosl_gives_its_reference_outputs_through_the_manuals_loader():
    function, encoding = miniosl()
    network = FunctionNet(function, SHOGI.custom_encoder(encoding), "shogi", None, ("loader", 0))
    game = library("cshogi.CSA").Parser.parse_file(
        str(shared("shogi", "games", "alphazero-elmo-3.csa"))
    )
    moves = [SHOGI.parse_move(library("cshogi").move_to_usi(move)) for move in game[0].moves]
    for case in json.loads(shared("shogi", "miniosl-reference.json").read_text())["positions"]:
        state = SHOGI.new_state()
        state.replay(np.array(moves[: case["ply"]]))
        position = ShogiPosition(np.array([state.position]))
        found = evaluate_state(network, SHOGI, state)
        # Its own list, over which the reference adds up to 1, lacks some declined promotions.
        listed = {
            move.to_usi() for move in library("minioslcc").usi_board(f"sfen {state.sfen}").genmove()
        }
        total = sum(found.policy.get(move, 0) for move in listed)
        assert position.sfen == case["sfen"]
        assert 2 * found.win - 1 == pytest.approx(case["value"][0], abs=1e-4)
        for move, index, chance in case["top"]:
            assert encoding.move_index(position, move) == index
            assert found.policy[move] / total == pytest.approx(chance, abs=1e-4)
