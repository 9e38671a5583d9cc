"""Which handicaps a league's rated games began from, in a game whose handicaps are books."""

from collections.abc import Iterable, Mapping
from typing import Any

from goleague.league.store.writer import Writer
from goleague.selfplay.core.game import Game

HANDICAP_BOOKS = "handicap_books"


def handicaps_among(starts: Iterable[str | None], game: Game) -> set[str]:
    return set(filter(None, map(game.handicap_of, set(starts))))


def handicaps_in(settings: Mapping[str, Any]) -> list[str]:
    """`settings` is the league's table."""
    return list(settings.get(HANDICAP_BOOKS) or ())


def save_handicaps(names: Iterable[str], store: Writer) -> None:
    if (wanted := sorted(set(names))) != handicaps_in(store.settings()):
        store.save_settings({HANDICAP_BOOKS: wanted})
