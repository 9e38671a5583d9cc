"""Small leagues and pools of the toy game."""

from pathlib import Path

import torch
from goleague_tictactoe.game import TicTacToe

from goleague import league
from goleague.selfplay.networks.architecture import Architecture
from goleague.selfplay.networks.resnet import ResNet

WHITE_WINS, BLACK_WINS = "b2 a2 a1 b1 c3", "a2 b2 a1 a3 b1 c1"


def save_toy_games(path, *games):
    """Each game is its winner and its moves. White has 100 training steps, and Black has 900."""
    lines = (
        f"{number}\tnet-step-100\tnet-step-900\t{winner}\t{moves}\n"
        for number, (winner, moves) in enumerate(games)
    )
    Path(path).write_text("".join(lines))
    return path


def import_toy_games(out, *games, game="tictactoe"):
    return league.import_games(save_toy_games("games.ttt", *games), out, game=game).league


def make_toy_pool(folder, count=3):
    for step in range(count):
        torch.manual_seed(step)
        network = ResNet(TicTacToe(), Architecture(blocks=1, channels=8, inputs="marks"))
        network.write(Path(folder, f"net{step}.safetensors"), steps=100 * step)
    return Path(folder)
