"""Moves a second with the search on the GPU, beside trees on the CPU that use the same GPU."""

import time
from dataclasses import replace
from itertools import count
from typing import NoReturn

import numpy as np
import torch

from goleague.league.bench.harness import VISITS, Case, Options, say
from goleague.selfplay.arena.arena import Arena
from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.ruleset import default_komi
from goleague.selfplay.networks.checkpoint_files import digest
from goleague.selfplay.players.player_check import check_player
from goleague.selfplay.players.specs import NetworkPlayer, Weights
from goleague.selfplay.search.capacity import Capacity, plan_capacity
from goleague.selfplay.search.params import SearchParams

_SECONDS = 30.0
_SAMPLE_GAMES = 64


def measure(options: Options) -> list[Case]:
    if not torch.cuda.is_available():
        raise LeagueError(f"This needs a CUDA device, and torch {torch.__version__} finds none.")
    torch.set_num_threads(1)  # As in a worker.
    device, device_bytes = torch.device("cuda"), torch.cuda.mem_get_info()[0]
    return [race(options, size, device, device_bytes) for size in options.sizes or (9, 19)]


def race(options: Options, size: int, device: torch.device, device_bytes: int) -> Case:
    """One arena of each kind, each as full as a league would keep it, or with `games` in play."""
    rules, players = Go(size, default_komi(size)), []
    for path in options.network_pair():
        player = NetworkPlayer(Weights(path, digest(path)), SearchParams(VISITS, resign=0))
        tuned = check_player(player, rules, device, options.float32).player
        assert isinstance(tuned, NetworkPlayer)
        players.append(tuned)
    orders = _midgames(players, rules, device)
    speeds, details = [], {}
    for whose, free in (("our", device_bytes), ("their", None)):
        say(f"{size}×{size}: trees on the {'GPU' if free else 'CPU'}")
        capacity = plan_capacity(rules, VISITS, on_gpu=True, device_bytes=free)
        capacity = replace(capacity, games=options.games or capacity.games)
        with Arena(rules, capacity, device, _refuse, cpu_trees=not free) as arena:
            if free and not arena.searches_on_device:
                raise LeagueError("Search on the GPU is off. Unset LEAGUE_CPU_TREES.")
            speeds.append(_moves_a_second(arena, orders, options.seconds or _SECONDS))
        details[f"{whose}_games_in_play"] = float(capacity.games)
        details[f"{whose}_leaves_a_batch"] = arena.stats.evaluations / arena.stats.batches
    return Case(f"{size}×{size}", "CPU trees", "moves a second", speeds[0], speeds[1], details)


def _midgames(players: list[NetworkPlayer], rules: Go, device: torch.device) -> list[GameRequest]:
    """Starts from every stage of the networks' own games, as in an arena that has long been busy.

    Thousands of games from the empty board would still be in their openings when time is up.
    """
    hasty = [replace(player, search=replace(player.search, visits=1)) for player in players]
    orders: list[GameRequest] = []
    with Arena(rules, Capacity(_SAMPLE_GAMES, _SAMPLE_GAMES, 1), device, cpu_trees=True) as arena:
        for seed in range(_SAMPLE_GAMES):
            arena.start(GameRequest(seed, hasty[0], hasty[1], seed))
        while arena.is_busy:
            for result in map(_sound, arena.step()):
                moves = tuple(result.moves.tolist())
                orders += [
                    GameRequest(0, players[0], players[1], 0, moves[:n]) for n in range(len(moves))
                ]
    return [orders[index] for index in np.random.default_rng(0).permutation(len(orders))]


def _moves_a_second(arena: Arena, orders: list[GameRequest], seconds: float) -> float:
    """After a third as long again, in which cuDNN makes its plans."""
    seeds, given = count(), 0
    marks: list[tuple[float, int]] = []
    for span in (seconds / 3, seconds):
        end, before = time.perf_counter() + span, arena.moves_played - given
        while (now := time.perf_counter()) < end or arena.moves_played - given == before:
            for _ in range(arena.room):
                order = orders[(seed := next(seeds)) % len(orders)]
                arena.start(replace(order, seed=seed))
                given += len(order.opening)
            for result in arena.step():
                _sound(result)
        marks.append((now, arena.moves_played - given))
    return (marks[1][1] - marks[0][1]) / (marks[1][0] - marks[0][0])


def _sound(result: GameResult) -> GameResult:
    if result.winner is None:
        raise LeagueError(f"A network failed: {result.cause}")
    return result


def _refuse(warning: str) -> NoReturn:
    raise LeagueError(warning)
