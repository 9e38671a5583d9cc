"""Compare our search with Lc0's, on the same network: its speed, and its score at equal nodes."""

import math
import os
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from goleague.league.bench.harness import Case, Options, say, timed_league, warm_caches
from goleague.league.config import Settings
from goleague.league.players.notation import PlayerDefaults, parse_player
from goleague.selfplay.core.book import read_book
from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.programs import find_program, require_program
from goleague.selfplay.games.chess.game import Chess
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.loading import load_network
from goleague.selfplay.networks.threads import torch_threads
from goleague.selfplay.players.specs import EnginePlayer

_SHARED = Path("../shared/chess")
_MAIA, _BOOK = "networks/maia-1900.pb.gz", "openings/book-8moves-v3-first200.pgn"
_SPEED_NODES, _SPEED_GAMES, _SPEED_MOVES, _PEER_SECONDS, _BATCH = 800, 16, 10, 20, 32
_STRENGTH_NODES, _STRENGTH_GAMES, _ENGINES_AT_ONCE = 64, 400, 8


def measure_speed(options: Options) -> list[Case]:
    """We count only the nodes that need the network, where Lc0 counts those from its cache too."""
    network = _network(options)
    settings = replace(
        _settings(options, _SPEED_GAMES),
        # A slightly different option makes the same network count as a second player.
        baseline=[str(network), f"{network}@cpuct=1.0001"],
        visits=_SPEED_NODES,
        max_moves=_SPEED_MOVES,
    )
    say(f"league: {settings.games} games at {_SPEED_NODES} visits")
    warm_caches(settings)
    ours, seconds = timed_league(settings), options.seconds or _PEER_SECONDS
    if find_program("lc0"):
        peer, theirs = "Lc0", _lc0_speed(network, seconds, settings.book)
    else:
        say("lc0 is not on PATH, so the peer is torch running the same network with no search.")
        peer, theirs = "torch without a search", _torch_speed(network, seconds)
    details = {
        "our_evaluations": ours.evaluations,
        "our_share_outside_the_network": 1 - ours.network_seconds / ours.play_cpu_seconds,
    }
    speed = ours.evaluations / ours.play_cpu_seconds
    return [Case(network.name, peer, "nodes per CPU second", speed, theirs, details)]


def measure_strength(options: Options) -> list[Case]:
    """Each has its default search, but Lc0 takes one leaf at a time, which is its strongest."""
    require_program("lc0")
    network = _network(options)
    settings = replace(
        _settings(options, _STRENGTH_GAMES),
        baseline=[str(network), _lc0(network, _STRENGTH_NODES, batch=1)],
        visits=_STRENGTH_NODES,
        engine_games=_ENGINES_AT_ONCE,
    )
    say(f"{settings.games} games against Lc0, at {_STRENGTH_NODES} nodes a move")
    timed = timed_league(settings)
    table, games = timed.standings.players, timed.standings.games
    score = table.filter(~table["name"].str.starts_with("lc0@"))["score"].item()
    details = {
        "games": games,
        "distinct_games": len(timed.distinct_lengths),
        "standard_error_without_draws": math.sqrt(score * (1 - score) / games),
        "our_cpu_time_over_theirs": timed.play_cpu_seconds / timed.play.engines,
    }
    name = f"{network.name}, {_STRENGTH_NODES} nodes"
    return [Case(name, "an even score against Lc0", "score", score, 0.5, details)]


def _network(options: Options) -> Path:
    network, *others = options.networks or [_SHARED / _MAIA]
    if others or not network.is_file():
        raise LeagueError("Give one of Lc0's network files that exists, with --network.")
    return network.absolute()


def _settings(options: Options, games: int) -> Settings:
    book = _SHARED / _BOOK
    return Settings(
        game=Chess.name,
        games=options.games or games,
        schedule="round-robin",
        book=book.absolute() if book.is_file() else None,
        resign=False,
        workers=1,
        device="cpu",
        float32=options.float32,
        seed=1,
    )


def _lc0(network: Path, nodes: int, batch: int) -> str:
    """Without pruning, it searches all its nodes."""
    search = f"option.MinibatchSize={batch},option.SmartPruningFactor=0"
    return f"lc0@weights={network},nodes={nodes},{search}"


def _lc0_speed(network: Path, seconds: float, book: str | os.PathLike[str] | None) -> float:
    """It plays itself from the same openings, and for as many moves."""
    game, nodes, spent = Chess(), 0, 0.0
    _, player = parse_player(_lc0(network, _SPEED_NODES, _BATCH), game, PlayerDefaults())
    assert isinstance(player, EnginePlayer)
    lines = read_book(Path(book), game, game.opening_moves).openings if book else [BookLine()]
    with closing(game.engine_client(player)) as engine:
        for line in lines:
            (state := game.new_state()).replay(np.array(line.moves))
            end = len(line.moves) + 2 * _SPEED_MOVES
            while spent < seconds and len(state.moves) < end and not state.is_over:
                engine.new_game(seed=0)  # Its count would include the nodes of a tree that it kept.
                state.play(engine.choose(state.moves))
                cost = engine.cost(turns=1)
                nodes, spent = nodes + (cost.positions or 0), spent + (cost.cpu_seconds or 0)
    return nodes / max(spent, 0.01)  # Another process's CPU clock is no finer.


@torch_threads(1)
def _torch_speed(network: Path, seconds: float) -> float:
    game, backend = Chess(), Backend(load_network(network), torch.device("cpu"), "float32")
    positions = np.array([game.random_state(20, seed).position for seed in range(_BATCH)])
    inputs = backend.encode(positions, np.zeros(_BATCH, np.uint8))
    backend(inputs, game)
    start, nodes = time.process_time(), 0
    while (spent := time.process_time() - start) < seconds:
        nodes += len(backend(inputs, game).value)
    return nodes / spent
