"""Files of shogi games from a few words, and an untrained network."""

import tarfile
from pathlib import Path

import numpy as np
import torch

from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.games.shogi.game import Shogi
from goleague.selfplay.games.shogi.records.western import parse_line
from goleague.selfplay.networks.architecture import Architecture
from goleague.selfplay.networks.resnet import ResNet
from support import library, shared

CSA = library("cshogi.CSA")
GAME = Shogi()


def game(line, start=None, **facts):
    moves, first = parse_line(line, start), GAME.first_mover(start)
    colours = np.resize(np.array([first, 3 - first], np.uint8), len(moves))
    ending = {"ending": "resignation"} if facts.get("winner") in ("B", "W") else {}
    return GameRecord(
        size=9, moves=np.array(moves, np.uint16), colours=colours, start=start, **ending | facts
    )


def csa(name, *games):
    Path(name).write_bytes(b"/\n".join(map(GAME.records().write, games)))
    return name


def championship():
    """Return the archive of the 2018 championship, and its games as cshogi reads them."""
    path, games = shared("shogi", "games", "wcsc28.tar.gz"), []
    with tarfile.open(path) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            text = archive.extractfile(member).read().decode("utf-8-sig", "replace")
            games.append(CSA.Parser())
            games[-1].parse_csa_str(text)
    return path, games


def untrained_network(path):
    torch.manual_seed(0)
    Path(path).parent.mkdir(exist_ok=True)
    ResNet(GAME, Architecture(blocks=1, channels=8, inputs="attacks")).write(path, GAME, steps=0)
    return path
