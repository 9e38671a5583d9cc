"""Run `katago match` under a league's rules, as the peer of two benchmarks."""

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sgfmill import sgf

from goleague.league.bench.harness import cpu_seconds
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.programs import require_program
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import fingerprint, from_sgfmill

_GAME_THREADS = 8


class KataGoRun(NamedTuple):
    """The games of one `katago match`, and their cost."""

    games: int
    distinct_lengths: list[int]
    """The number of moves in each game that repeats no other."""
    cpu_seconds: float


def katago_match(networks: Sequence[Path], game: Go, games: int, visits: int) -> KataGoRun:
    """Have KataGo play a round robin among the networks."""
    katago = require_program("katago")
    config = {
        "numBots": len(networks),
        **{f"botName{index}": f"bot{index}" for index in range(len(networks))},
        **{f"nnModelFile{index}": network for index, network in enumerate(networks)},
        "numGamesTotal": games,
        "maxMovesPerGame": game.move_cap,
        "maxVisits": visits,
        "chosenMoveTemperatureEarly": 0.6,
        "chosenMoveTemperature": 0.2,
        "allowResignation": "false",
        "resignThreshold": -0.95,
        "resignConsecTurns": 3,
        "bSizes": game.size,
        "bSizeRelProbs": 1,
        "komiMean": game.komi,
        "komiAuto": "false",
        "handicapProb": 0,
        "handicapCompensateKomiProb": 1,
        "koRules": "POSITIONAL",
        "scoringRules": "AREA",
        "taxRules": "NONE",
        "multiStoneSuicideLegals": "false",
        "hasButtons": "false",
        "numGameThreads": _GAME_THREADS,
        "numSearchThreads": 1,
        "numEigenThreadsPerModel": 1,
        "nnMaxBatchSize": _GAME_THREADS,
        "nnCacheSizePowerOfTwo": 18,
        "nnMutexPoolSizePowerOfTwo": 14,
        "nnRandomize": "true",
        "logSearchInfo": "false",
        "logMoves": "false",
        "logGamesEvery": games,
        "logToStdout": "false",
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "match.cfg").write_text(
            "".join(f"{key} = {value}\n" for key, value in config.items())
        )
        command = [katago, "match", "-config", "match.cfg", "-sgf-output-dir", "games"]
        start = cpu_seconds()
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        seconds = cpu_seconds() - start
        records = [
            line for file in Path(folder).rglob("*.sgfs") for line in file.read_bytes().splitlines()
        ]
    if done.returncode or not records:
        raise LeagueError(f"katago match failed: {' '.join(done.stderr.split())[-400:]}")
    lengths = {}
    for record in records:
        nodes = sgf.Sgf_game.from_bytes(record).get_main_sequence()[1:]
        moves = np.array([from_sgfmill(node.get_move()[1], game.size) for node in nodes], np.uint16)
        lengths[fingerprint(moves, game.size)] = len(moves)
    return KataGoRun(len(records), list(lengths.values()), seconds)
