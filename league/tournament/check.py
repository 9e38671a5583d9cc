"""`league check`. It loads the networks in this process, since workers take seconds to start."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from goleague.league.config import Settings
from goleague.league.players.notation import PlayerDefaults
from goleague.league.players.participant import Participant, from_pool, try_alternatives
from goleague.league.players.pool import discover, pool_of_one
from goleague.league.tournament.convention_checker import Check, ConventionChecker
from goleague.league.tournament.game_choice import choose_game, choose_rules
from goleague.league.tournament.requested_players import pool_filter
from goleague.selfplay.core.diagnosis import Diagnosis
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.core.game import load_game
from goleague.selfplay.networks.checkpoint_files import exists
from goleague.selfplay.networks.live_modules import TorchModule, takes_modules

_MOST_TRIES = 8  # If a pool's last checkpoints do not open, those before them are tried.


@takes_modules
def check(source: str | os.PathLike[str] | TorchModule, settings: Settings | None = None) -> Check:
    """Look for the usual mistakes of a loader in a checkpoint, or in a pool's most trained ones.

    It uses these settings: the loader, the encoding and the heads, the game and its rules, the
    device, and those that choose a pool's checkpoints.
    """
    from goleague.selfplay.networks.devices import choose_device
    from goleague.selfplay.networks.inference import Backend
    from goleague.selfplay.networks.loading import load_network

    path, settings = Path(source).expanduser(), settings or Settings()
    if not exists(path):
        raise LeagueError(f"{path} does not exist. Give a checkpoint, or a folder of them.")
    wanted = pool_filter(settings)
    pool = discover(path, wanted) if path.is_dir() else pool_of_one(path)
    device, rules = choose_device(settings.device), settings.rules
    loader = settings.checkpoint_loader

    def diagnose_one(participant: Participant) -> Diagnosis | PlayerError:
        assert participant.weights
        file = participant.weights.path
        try:
            network = load_network(file, loader, choose_game(settings.game, [file]).name)
            kind = load_game(settings.game or network.game_name)
            game = choose_rules(kind, rules, [file], [network.board_size])
            network.require_game(game)
            diagnosis = game.check_network(Backend(network, device))
        except PlayerError as error:
            return error
        if diagnosis is None:
            raise LeagueError(
                f"There is no test of a network's conventions for {kind.name}. To see whether "
                f"{participant.name} is loaded correctly, try it against random in `league match`."
            )
        return diagnosis

    def diagnose_all(chosen: Sequence[Participant]) -> list[Diagnosis | PlayerError]:
        tried = try_alternatives(chosen, lambda batch: enumerate(map(diagnose_one, batch)))
        answers = {index: answer for index, _, answer in tried}
        return [answers[index] for index in range(len(chosen))]

    participants = from_pool(pool.checkpoints, PlayerDefaults(loader=loader))
    # A file without steps, which sorts last, is the likeliest to hold no network.
    participants.sort(key=lambda it: bool(it.checkpoint and it.checkpoint.time.steps is not None))
    checker, warnings = ConventionChecker(), list[str]()
    for count in range(len(participants), 0, -1)[:_MOST_TRIES]:
        result = checker.check(participants[:count], diagnose_all)
        warnings += result.warnings
        if result.checked:
            return replace(result, warnings=tuple(warnings))
    raise LeagueError(next(iter([*warnings, *pool.unreadable.values()])))
