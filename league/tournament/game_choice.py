"""Choose the game and the rules that neither the user nor the league has fixed."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from goleague.league.config import Settings
from goleague.league.players.notation import checkpoint_in, game_named_by
from goleague.league.store.database import Database
from goleague.league.tournament.requested_players import RequestedPlayers
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import DEFAULT_GAME, Game, load_game
from goleague.selfplay.networks.trained_rules import (
    checkpoint_game,
    game_of_encoding,
    preferred_rules,
)

T = TypeVar("T")


def choose_game(name: str | None, checkpoints: Iterable[Path]) -> type[Game]:
    """Return the game of this name, or else that of most checkpoints, or else the default."""
    return load_game(name or _game_of_most(checkpoints) or DEFAULT_GAME)


def game_to_play(
    settings: Settings, players: RequestedPlayers, league: Database | None = None
) -> type[Game]:
    """Return the game that is named, or else the league's if it has any games.

    Failing those, the networks decide, and then their encoding, and then the engines.
    """
    if settings.game:
        return load_game(settings.game)
    if league and league.last_game():
        return league.game
    texts = [*(player.text for player in players.required), *(players.baselines or ())]
    named = filter(None, (checkpoint_in(text, load_game(DEFAULT_GAME)) for text in texts))
    commands = filter(None, [settings.engine_template, *(settings.engine or {}).values()])
    loader = settings.checkpoint_loader
    return load_game(
        _game_of_most(checkpoint.weights.path for checkpoint in players.checkpoints)
        or _game_of_most(named)
        or game_of_encoding(loader.encoding if loader else None)
        or game_named_by(texts, commands)
        or DEFAULT_GAME
    )


def _game_of_most(checkpoints: Iterable[Path]) -> str | None:
    return _most_common(filter(None, map(checkpoint_game, checkpoints)))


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
