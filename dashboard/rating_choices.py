"""The choices of the pages that show ratings. The address keeps them from page to page."""

from collections.abc import Iterable

from goleague.dashboard import url_state
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.rating_choice import RatingChoice, rating_options


def choose_zero(league: LeagueView, size: int | None) -> RatingChoice:
    options = rating_options(league, size)
    anchor = url_state.choose(
        "Zero at", "anchor", options.anchors, placeholder=options.usual_zero, width=280
    )
    return RatingChoice(size, anchor)


def choose_run(runs: Iterable[str]) -> str | None:
    if len(named := [run for run in dict.fromkeys(runs) if run]) < 2:
        return None
    run: str | None = url_state.choose("Run", "run", named, placeholder="All", width=200)
    return run


def choose_ratings(league: LeagueView, size: int | None) -> RatingChoice:
    """Offer the zero, and whichever of the run and the fewest games leave something to choose."""
    options, choice = rating_options(league, size), choose_zero(league, size)
    choice = choice._replace(run=choose_run(options.runs))
    if options.least_games:
        least = url_state.switch("Fewest games", "least", options.least_games, choice.least(league))
        choice = choice._replace(least_games=least)
    return choice
