"""Fill in what the user and the league's memory leave open: visits, seed, and when to stop."""

import secrets
from collections.abc import Sequence
from dataclasses import replace

from goleague.league.config import DEFAULT_PRECISION, MATCH_VISITS, Settings
from goleague.league.players.cost_model import GAMES_A_PLAYER, CostModel, lacks_budget, with_visits
from goleague.league.players.participant import Participant
from goleague.league.progress import ProgressListener
from goleague.league.store.writer import Writer
from goleague.league.tournament.stored_settings import grown_total

_WATCHED_PLAYERS = 16  # A watched pool will grow to this at least.


def with_search(
    settings: Settings, ready: Sequence[Participant], budget: CostModel | None
) -> Settings:
    """With a seed, and with visits if any player needs them: what the `budget` affords, if any."""
    games = settings.games or GAMES_A_PLAYER * max(len(ready), _WATCHED_PLAYERS * settings.watch)
    visits = budget.visits_for(games) if budget else MATCH_VISITS
    return replace(
        settings,
        visits=visits if any(map(lacks_budget, ready)) else settings.visits,
        seed=secrets.randbelow(2**31) if settings.seed is None else settings.seed,
    )


def with_budgets(ready: Sequence[Participant], settings: Settings) -> list[Participant]:
    return [with_visits(participant, settings.visits or 1) for participant in ready]


def with_stop(
    settings: Settings,
    participants: Sequence[Participant],
    budget: CostModel,
    store: Writer,
    counted: int,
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
        games = grown_total(
            store, [participant.identity for participant in participants], share, counted
        )
        return replace(settings, games=games, precision=known.get("precision"))
    if known.get("precision"):
        return replace(settings, precision=known["precision"])
    games = counted + share * len(participants)
    return replace(settings, games=games, precision=DEFAULT_PRECISION)


def announce_stop(
    settings: Settings, was_chosen: bool, counted: int, listener: ProgressListener
) -> None:
    rules = [f"±{settings.precision:g} Elo about the mean"] if settings.precision else []
    rules += [f"{settings.games:,} games in all"] if settings.games else []
    text = " or ".join(rules) + ", whichever is first" * (len(rules) > 1)
    text += f"; {counted:,} are played" * bool(counted)
    text += " (change it with --precision or --games)" * was_chosen
    listener.choice("Idles at" if settings.watch else "Stops at", text)
