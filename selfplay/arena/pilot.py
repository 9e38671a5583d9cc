"""Let a network play a few quick games against itself, to learn what its real games will cost."""

import time
from dataclasses import replace

import torch

from goleague.selfplay.arena.arena import Arena
from goleague.selfplay.arena.requests import GameRequest, Pilot
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.game import Game
from goleague.selfplay.players.specs import NetworkPlayer
from goleague.selfplay.search.capacity import Capacity

UNSHARED_COST = 1.5
"""Two networks need this many times the evaluations of one, whose sides share them in the cache."""


def play_pilot(player: NetworkPlayer, game: Game, device: torch.device) -> Pilot:
    """Raises PlayerError if the network fails, or is too slow to make a move in the time."""
    quick = replace(player, search=replace(player.search, visits=Pilot.VISITS, seconds=None))
    with Arena(
        game, Capacity(Pilot.GAMES, Pilot.GAMES, Pilot.VISITS), device, trees="cpu"
    ) as arena:
        for seed in range(Pilot.GAMES):
            arena.start(GameRequest(seed, quick, quick, seed))
        results, started = arena.step(), time.perf_counter()
        while arena.is_busy and time.perf_counter() < started + Pilot.SECONDS:
            results += arena.step()
        seconds, moves = time.perf_counter() - started, arena.moves_played
    if not moves or not all(result.winner for result in results):
        raise PlayerError("it did not play its pilot games.")
    length = moves / Pilot.GAMES
    if len(results) < Pilot.GAMES / 2:
        length = max(length, game.typical_moves)
    seconds_a_visit = UNSHARED_COST * seconds / (moves * Pilot.VISITS)
    return Pilot(length, seconds_a_visit if device.type == "cpu" else None)
