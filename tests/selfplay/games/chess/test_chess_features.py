"""The inputs of chess networks and their orders of moves, against Lc0 and python-chess."""

import chess
import numpy as np
import pytest
import torch

from goleague.selfplay import BatchEncoding, ChessPosition, IndexedEncoding
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.games.chess.features.custom import ChessFunctionEncoder
from goleague.selfplay.games.chess.features.move_tables import lc0_indices, lc0_table
from goleague.selfplay.networks.custom import CustomNet
from goleague.selfplay.networks.evaluation import evaluate_state
from goleague.selfplay.networks.inference import PLAIN, WINOGRAD, Backend
from goleague.selfplay.networks.move_order import by_table
from support.lc0 import (
    CHESS,
    UsersMaia,
    assert_matches_lc0,
    reference,
    reference_positions,
    state_after,
)

LC0, ALPHAZERO = (CHESS.encoders()[name] for name in ("lc0", "alphazero"))
CPU = torch.device("cpu")


def shown(moves="", fen=None):
    return ChessPosition(np.array([state_after(moves, fen).position]))


def boards_of(case):
    """Return python-chess's boards, the latest first."""
    boards = [chess.Board(case["fen"])]
    for move in case["moves"].split():
        boards.insert(0, boards[0].copy())
        boards[0].push_uci(move)
    return boards[:8]


def test_lc0s_planes_are_exact():
    (planes,) = LC0(reference_positions(), None)
    for ours, case in zip(planes.reshape(-1, 112, 64), reference(), strict=True):
        theirs = np.zeros((112, 64))
        for plane, (mask, value) in case["planes"].items():
            theirs[int(plane)] = [value * (int(mask, 16) >> square & 1) for square in range(64)]
        assert (ours == theirs).all(), case["name"]


def test_alphazeros_planes_are_as_described():
    (planes,) = ALPHAZERO(reference_positions(), None)
    for ours, case in zip(planes.reshape(-1, 119, 64), reference(), strict=True):
        expected, boards = np.zeros((119, 64), np.float32), boards_of(case)
        now, mover = boards[0], boards[0].turn
        for age, board in enumerate(boards):
            for square, piece in board.piece_map().items():
                plane = 14 * age + 6 * (piece.color != mover) + piece.piece_type - 1
                expected[plane, square if mover else chess.square_mirror(square)] = 1
            expected[14 * age + 12], expected[14 * age + 13] = map(board.is_repetition, (2, 3))
        rights = now.has_queenside_castling_rights, now.has_kingside_castling_rights
        castling = [has(side) for side in (mover, not mover) for has in rights]
        expected[112:] = np.c_[[not mover, now.ply() / 512, *castling, now.halfmove_clock / 100]]
        assert (ours == expected).all(), case["name"]


@pytest.mark.parametrize("encoder", [ALPHAZERO, LC0], ids=lambda it: it.name)
def test_the_form_for_a_gpu_overwrites_all_its_planes(encoder):
    positions = reference_positions()[-4:-1]
    for position, expected in zip(
        np.rec.array(positions), encoder(positions, None)[0], strict=True
    ):
        planes = np.full((64, encoder.planes), 9, np.float32)
        with np.errstate(over="ignore"):
            encoder.on_device.encode(position, None, planes, None, (), 0)
        assert (expected.reshape(-1, 64) == planes.T).all()


def test_a_third_occurrence_has_its_own_plane():
    planes = shown("g1f3 g8f6 f3g1 f6g8 " * 2).alphazero_planes
    assert planes[[12, 13, 26, 27], 0, 0].tolist() == [1, 1, 1, 0]


def lc0_indices_by_table(position):
    planes = torch.from_numpy(position.lc0_planes)[None]
    sources = by_table(torch.arange(1858.0)[None], planes, lc0_table())[0]
    return {move: int(sources[position.alphazero_index(move)]) for move in position.legal}


def test_lc0s_indices_are_exact_by_the_table_and_one_by_one():
    assert sorted(lc0_indices().values()) == list(range(1858))
    for case in reference():
        position = shown(case["moves"], case["fen"])
        theirs = dict(zip(case["legal"].split(), case["policy_index"], strict=True))
        assert lc0_indices_by_table(position) == theirs
        assert {move: position.lc0_index(move) for move in position.legal} == theirs


@pytest.mark.parametrize(
    ("fen", "move", "theirs"),
    [
        ("4k3/8/8/8/8/8/8/4K1R1 w G - 0 1", "e1g1", "e1g1"),  # It castles onto the rook.
        ("4k3/8/8/8/8/8/8/4K2R w K - 0 1", "e1g1", "e1h1"),
        ("k7/8/8/8/8/8/K7/4R3 w - - 0 1", "e1g1", "e1g1"),
        ("1r3k2/8/8/8/8/8/8/4K3 b b - 0 1", "f8b8", "f1b1"),
        ("8/4R3/8/8/8/k7/8/K7 w - - 0 1", "e7e8", "e7e8"),
        ("8/4P3/8/8/8/k7/8/K7 w - - 0 1", "e7e8n", "e7e8"),
        ("8/4P3/8/8/8/k7/8/K7 w - - 0 1", "e7e8q", "e7e8q"),
    ],
)
def test_the_piece_decides_what_a_step_means_to_lc0(fen, move, theirs):
    position, index = shown(fen=fen), lc0_indices()[CHESS.parse_move(theirs)]
    assert lc0_indices_by_table(position)[move] == position.lc0_index(move) == index


def test_a_users_position_agrees_with_python_chess():
    for case in reference():
        position, boards = shown(case["moves"], case["fen"]), boards_of(case)
        expected = np.zeros((8, 64), int)
        for age, board in enumerate(boards):
            for square, piece in board.piece_map().items():
                expected[age, square] = piece.piece_type * (1 if piece.color else -1)
        assert (position.boards.reshape(8, 64) == expected).all()
        assert [chess.Board(fen).fen() for fen in position.history] == [it.fen() for it in boards]
        assert position.repetitions == [int(board.is_repetition(2)) for board in boards]
        assert position.fen == position.history[0]
        assert (position.moves, sorted(position.legal)) == (
            case["moves"].split(),
            case["legal"].split(),
        )
        assert position.to_play == (1 if boards[0].turn else -1)


@pytest.mark.parametrize("shape", [(4672,), (73, 8, 8), (8, 8, 73), (1858,), (80, 8, 8)])
def test_a_users_policy_is_read_by_its_shape(shape):
    network = CustomNet(UsersMaia(shape), LC0, "chess", "policy,wdl")
    assert_matches_lc0(Backend(network, CPU))
    if shape in ((8, 8, 73), (1858,)):
        compiled = Backend(network, CPU, WINOGRAD, CHESS)
        assert compiled.program
        assert_matches_lc0(compiled)


@pytest.mark.parametrize(
    ("planes", "method"),
    [
        (lambda position: position.lc0_planes, PLAIN),
        (BatchEncoding(lambda positions: [it.lc0_planes for it in positions]), WINOGRAD),
    ],
)
def test_an_encoding_may_bring_its_own_move_index(planes, method):
    encoder = ChessFunctionEncoder(IndexedEncoding(planes, ChessPosition.lc0_index))
    network = CustomNet(UsersMaia((1858,)), encoder, "chess", "policy,wdl")
    assert_matches_lc0(Backend(network, CPU, method, CHESS))


class Flat(torch.nn.Module):
    def forward(self, boards):
        return torch.full((len(boards), 4096), 2.0), torch.zeros(len(boards))


def flat_policy(encoding, fen=None):
    network = CustomNet(Flat(), ChessFunctionEncoder(encoding), "chess")
    return evaluate_state(network, CHESS, state_after(fen=fen)).policy


def test_the_queen_takes_a_logit_that_promotions_share():
    def index(_, move):
        return (
            None
            if move == "a1b1"
            else 64 * chess.parse_square(move[:2]) + chess.parse_square(move[2:4])
        )

    policy = flat_policy(
        IndexedEncoding(lambda it: it.boards, index), "8/4P3/8/8/8/k7/8/K7 w - - 0 1"
    )
    assert policy == {"a1b1": 0, "e7e8n": 0, "e7e8b": 0, "e7e8r": 0, "e7e8q": 1}


@pytest.mark.parametrize(
    ("index", "cause"),
    [
        (lambda *_: 4096, "has 4096 moves, and its move index gives 4096"),
        (lambda *_: -1, "the index of b1a3 is -1"),
        (lambda *_: 1.5, "its encoding failed .TypeError"),
        (lambda _, move: {}[move], "KeyError: 'b1a3'"),
        (None, "4096 moves, where chess has 4672.*IndexedEncoding"),
    ],
)
def test_a_bad_move_index_is_refused(index, cause):
    with pytest.raises(PlayerError, match=cause):
        flat_policy(IndexedEncoding(lambda it: it.boards, index))
