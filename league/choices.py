"""Fill in what the user and the league's memory leave open: visits, seed, and when to stop."""

import secrets
from collections.abc import Sequence
from dataclasses import replace

from goleague.league.budget import GAMES_A_PLAYER, Budget, lacks_budget, with_visits
from goleague.league.observer import Observer
from goleague.league.recollection import grown_total
from goleague.league.roster import Entrant
from goleague.league.settings import DEFAULT_PRECISION, MATCH_VISITS, Settings
from goleague.league.store.writer import Writer

_WATCHED_PLAYERS = 16  # A watched pool will grow to this at least.


def with_search(settings: Settings, ready: Sequence[Entrant], budget: Budget | None) -> Settings:
    """With a seed, and with visits if any player needs them: what the `budget` affords, if any."""
    games = settings.games or GAMES_A_PLAYER * max(len(ready), _WATCHED_PLAYERS * settings.watch)
    visits = budget.visits_for(games) if budget else MATCH_VISITS
    return replace(
        settings,
        visits=visits if any(map(lacks_budget, ready)) else settings.visits,
        seed=secrets.randbelow(2**31) if settings.seed is None else settings.seed,
    )


def with_budgets(ready: Sequence[Entrant], settings: Settings) -> list[Entrant]:
    return [with_visits(entrant, settings.visits or 1) for entrant in ready]


def with_stop(
    settings: Settings, entrants: Sequence[Entrant], budget: Budget, store: Writer, counted: int
) -> Settings:
    """With neither games nor a precision, the league's own rule holds, or else the default.

    The games that are `counted` so far are those of players who are not superseded.
    """
    known = store.settings() if store.counted else {}
    if settings.watch and not settings.precision:  # Or the first arrivals would take every game.
        return replace(settings, precision=known.get("precision") or DEFAULT_PRECISION)
    if settings.games or settings.precision:
        return settings
    share = budget.games_a_player(settings.visits or 1)
    if known.get("games"):
        games = grown_total(store, [entrant.identity for entrant in entrants], share, counted)
        return replace(settings, games=games, precision=known.get("precision"))
    if known.get("precision"):
        return replace(settings, precision=known["precision"])
    games = counted + share * len(entrants)
    return replace(settings, games=games, precision=DEFAULT_PRECISION)


def announce_stop(settings: Settings, was_chosen: bool, counted: int, observer: Observer) -> None:
    rules = [f"±{settings.precision:g} Elo about the mean"] if settings.precision else []
    rules += [f"{settings.games:,} games in all"] if settings.games else []
    text = " or ".join(rules) + ", whichever is first" * (len(rules) > 1)
    text += f"; {counted:,} are played" * bool(counted)
    text += " (change it with --precision or --games)" * was_chosen
    observer.choice("Idles at" if settings.watch else "Stops at", text)
