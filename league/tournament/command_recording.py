"""Describe the command that is about to play, so that its league can tell how to repeat it."""

import json
import os
import secrets
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from goleague.league.config import PlayOptions, Settings
from goleague.league.players.participant import Participant
from goleague.league.store.recorded_commands import NOT_RECORDED, RecordedCommand, here
from goleague.league.tournament.requested_players import RequestedPlayers
from goleague.league.tournament.tournament_config import TournamentConfig
from goleague.selfplay.networks.checkpoint_files import digest
from goleague.selfplay.players.specs import NetworkPlayer


def describe_command(
    settings: Settings,
    options: PlayOptions,
    config: TournamentConfig,
    requested: RequestedPlayers,
    players: Sequence[Participant],
) -> dict[str, Any]:
    """Return the fields of a `RecordedCommand`. `options` are the user's and the league's."""
    game, is_run = config.game, not requested.required
    chosen = vars(settings) | asdict(options) | {"game": game.name} | game.rules
    chosen |= {"games": config.stop.games, "precision": config.stop.precision}
    chosen["schedule"] = config.schedule if is_run else None
    if requested.baselines is None:  # The default depends on what is installed.
        chosen["baseline"] = requested.baselines_of(type(game))
    if settings.book:
        chosen["book_moves"] = settings.book_moves or game.opening_moves
    plain, objects = _as_json(chosen)
    objects += [it.name for it in players if it.weights and _is_snapshot(it.weights.path)]
    networks = [it.player for it in players if isinstance(it.player, NetworkPlayer)]
    book = Path(settings.book).expanduser() if settings.book else None
    command = RecordedCommand(
        id=secrets.token_hex(8),
        name="run" if is_run else None,
        version=version("goleague"),
        started=datetime.now(UTC).isoformat(timespec="milliseconds"),
        options=plain,
        objects=objects,
        handicap=len(game.handicap),
        openings=len(config.book),
        book_sha256=digest(book) if book and book.exists() else None,
        referee=settings.referee,
        arithmetic=sorted({network.method.partition("/")[0] for network in networks}),
        **here(),
    )
    return asdict(command)


def _is_snapshot(path: Path) -> bool:
    """A module that was given from Python plays from a temporary folder."""
    return path.parent.parent == Path(gettempdir()) and path.parent.name.startswith("league-")


def _as_json(chosen: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Return the settings that differ from their defaults, and the names of any that are code."""
    defaults, plain, objects = vars(Settings()), {}, []
    for name, value in chosen.items():
        if name in defaults and name not in NOT_RECORDED and value != defaults[name]:
            try:
                plain[name] = json.loads(json.dumps(value, default=os.fspath))
            except TypeError:
                objects.append(name)
    return plain, objects
