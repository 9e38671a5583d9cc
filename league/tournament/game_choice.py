"""Choose the game and the rules that neither the user nor the league has fixed."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from goleague.league.store.database import Database
from goleague.league.tournament.requested_players import RequestedPlayers
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import DEFAULT_GAME, Game, load_game
from goleague.selfplay.networks.trained_rules import checkpoint_game, preferred_rules

T = TypeVar("T")


def choose_game(name: str | None, checkpoints: Iterable[Path]) -> type[Game]:
    """Return the game of this name, or else that of most checkpoints, or else the default."""
    name = name or _most_common(filter(None, map(checkpoint_game, checkpoints)))
    return load_game(name or DEFAULT_GAME)


def game_to_play(
    name: str | None, players: RequestedPlayers, league: Database | None = None
) -> type[Game]:
    """Return the league's game if it has any games and none is named, and otherwise choose one."""
    if league and league.last_game() and not name:
        return league.game
    files = [checkpoint.weights.path for checkpoint in players.checkpoints]
    return choose_game(name, files + players.named_checkpoints(load_game(DEFAULT_GAME)))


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
