"""Choose the game and the rules that neither the user nor the league has fixed."""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import redirect_stdout, suppress
from itertools import chain
from pathlib import Path
from statistics import multimode
from typing import Any, TypeVar

from cachetools import LRUCache, cached

from goleague.league.config import Settings
from goleague.league.players.notation import game_named_by
from goleague.league.store.database import Database
from goleague.league.tournament.requested_players import RequestedPlayers
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.core.game import DEFAULT_GAME, Game, load_game
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.networks.trained_rules import (
    checkpoint_game,
    games_of_encoding,
    preferred_rules,
)

T = TypeVar("T")

_MODELS_ASKED = 3  # The last files of a pool may be half-written.


def choose_game(name: str | None, checkpoints: Iterable[Path]) -> type[Game]:
    """Return the game of this name, or else that of most checkpoints, or else the default."""
    return load_game(name or _game_of_most(checkpoints) or DEFAULT_GAME)


def game_to_play(
    settings: Settings, players: RequestedPlayers, league: Database | None = None
) -> type[Game]:
    """Return the game that is named, or else the league's if it has any games.

    Failing those, the networks decide, and then their encoding, and then the engines. Between
    networks of several games, the engines decide.
    """
    if settings.game:
        return load_game(settings.game)
    if league and league.last_game():
        return league.game
    pool = [it.weights.path for it in players.checkpoints]
    named = players.named_checkpoints(load_game(DEFAULT_GAME))
    commands = filter(None, [settings.engine_template, *(settings.engine or {}).values()])
    of_engines = game_named_by(players.texts, commands)
    return load_game(
        _game_of_most(pool, of_engines)
        or _game_of_most(named, of_engines)
        or _game_of_encoding(settings.checkpoint_loader, pool[::-1] + named, of_engines)
        or of_engines
        or DEFAULT_GAME
    )


def _game_of_encoding(
    loader: Loader | None, checkpoints: Sequence[Path], preferred: str | None
) -> str | None:
    """If several games have its name, return the `preferred` one, or else that of a model."""
    games = games_of_encoding(loader.encoding if loader else None)
    if preferred in games:
        return preferred
    asked = checkpoints[:_MODELS_ASKED] if len(games) > 1 else ()
    return next(chain(filter(None, (_game_of_model(it, loader) for it in asked)), games), None)


@cached(LRUCache(_MODELS_ASKED), key=lambda path, loader: (path, _modified(path), loader))
def _game_of_model(checkpoint: Path, loader: Loader) -> str | None:
    """Only the shape of its input tells, so it must be opened, before any worker has started."""
    from goleague.selfplay.networks.loading import load_network

    with suppress(PlayerError), redirect_stdout(sys.stderr):  # A loader may print.
        return load_network(checkpoint, loader).game_name
    return None


def _modified(checkpoint: Path) -> int | None:
    return checkpoint.stat().st_mtime_ns if checkpoint.exists() else None


def _game_of_most(checkpoints: Iterable[Path], preferred: str | None = None) -> str | None:
    """Return the `preferred` game if any checkpoint plays it, or else the game that most play."""
    games = {path: game for path in checkpoints if (game := checkpoint_game(path))}
    if preferred in games.values():
        return preferred
    tied = multimode(games.values())
    if len(tied) > 1:
        examples = {game: path for path, game in reversed(games.items())}
        raise LeagueError(
            "The networks are of different games: "
            f"{', and '.join(f'{examples[game]} plays {game}' for game in tied)}.",
            f"Choose one with {' or '.join(f'--game {game}' for game in tied)}.",
        )
    return next(iter(tied), None)


def choose_rules(
    game: type[Game],
    given: Mapping[str, Any],
    checkpoints: Sequence[Path],
    board_sizes: Iterable[int | None],
) -> Game:
    """Return the game under the `given` rules, and otherwise under those that suit most networks.

    `board_sizes` are the sizes that the networks were made for. It is read only if none is given.
    """
    size = given.get("size") or _most_common(n for n in board_sizes if n and _has_board(game, n))
    size = size or game.with_rules().size
    usual = _most_common(filter(None, (preferred_rules(path, size) for path in checkpoints)))
    return game.with_rules(usual, **{**given, "size": size})


def _has_board(game: type[Game], size: int) -> bool:
    with suppress(LeagueError):
        game.with_rules(size=size)
        return True
    return False


def _most_common(votes: Iterable[T]) -> T | None:
    return next((choice for choice, _ in Counter(votes).most_common(1)), None)
