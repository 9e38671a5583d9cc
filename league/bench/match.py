"""Moves per CPU second beside `katago match`, with the same networks, rules and visits."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from sgfmill import sgf

from goleague.league.bench.harness import (
    VISITS,
    Case,
    Options,
    cpu_seconds,
    say,
    timed_league,
    warm_caches,
)
from goleague.selfplay.errors import LeagueError
from goleague.selfplay.go.coords import fingerprint, from_sgfmill
from goleague.selfplay.go.rules import Rules, default_komi
from goleague.selfplay.players.presets import require_program

_GAME_THREADS = 8


def measure(options: Options) -> list[Case]:
    katago = require_program("katago")
    return [_case(katago, options, size) for size in options.sizes or (9, 19)]


def _case(katago: str, options: Options, size: int) -> Case:
    settings = options.duel(size, games=64 if size < 13 else 8)
    assert settings.games
    warm_caches(settings)
    say(f"{size}×{size}: league, {settings.games} games")
    ours = timed_league(settings)
    say(f"{size}×{size}: katago match, {settings.games} games")
    rules = Rules(size, default_komi(size))
    lengths, seconds = _katago_match(katago, options.network_pair(), rules, settings.games)
    return Case(
        f"{size}×{size}",
        "katago match",
        "moves per CPU second",
        sum(ours.distinct_moves) / ours.cpu_seconds,
        sum(lengths) / seconds,
        {
            "our_distinct_games": len(ours.distinct_moves),
            "their_distinct_games": len(lengths),
            "our_moves_a_game": float(np.mean(ours.distinct_moves)),
            "their_moves_a_game": float(np.mean(lengths)),
            "our_evaluations_a_move": ours.evaluations / sum(ours.distinct_moves),
            "our_share_outside_the_network": ours.outside_network,
            "our_seconds_to_the_first_game": ours.start_seconds,
        },
    )


def _katago_match(
    katago: str, networks: tuple[Path, Path], rules: Rules, games: int
) -> tuple[list[int], float]:
    """The lengths of its distinct games, and its CPU seconds."""
    config = {
        "numBots": 2,
        "botName0": "first",
        "botName1": "second",
        "nnModelFile0": networks[0],
        "nnModelFile1": networks[1],
        "numGamesTotal": games,
        "maxMovesPerGame": rules.move_cap,
        "maxVisits": VISITS,
        "chosenMoveTemperatureEarly": 0.6,
        "chosenMoveTemperature": 0.2,
        "allowResignation": "false",
        "resignThreshold": -0.95,
        "resignConsecTurns": 3,
        "bSizes": rules.size,
        "bSizeRelProbs": 1,
        "komiMean": rules.komi,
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
        Path(folder, "match.cfg").write_text("".join(f"{k} = {v}\n" for k, v in config.items()))
        command = [katago, "match", "-config", "match.cfg", "-sgf-output-dir", "games"]
        start = cpu_seconds()
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        seconds = cpu_seconds() - start
        records = [
            r for file in Path(folder).rglob("*.sgfs") for r in file.read_bytes().splitlines()
        ]
    if done.returncode or not records:
        raise LeagueError(f"katago match failed: {' '.join(done.stderr.split())[-400:]}")
    lengths = {}
    for record in records:
        nodes = sgf.Sgf_game.from_bytes(record).get_main_sequence()[1:]
        moves = np.array(
            [from_sgfmill(node.get_move()[1], rules.size) for node in nodes], np.uint16
        )
        lengths[fingerprint(moves, rules.size)] = len(moves)
    return list(lengths.values()), seconds
