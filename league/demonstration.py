"""A small league that needs nothing but the package."""

import os

from goleague.league.coordinator import run
from goleague.league.rating.standings import Standings
from goleague.league.settings import DEMO_GAMES, DEMO_LEAGUE, Settings
from goleague.selfplay.players.presets import find_program

_PLAYERS = ["random", *(f"rollout@visits={visits}" for visits in (10, 30, 100, 300, 1000))]


def demo(
    out: str | os.PathLike[str] = DEMO_LEAGUE, *, games: int = DEMO_GAMES, quiet: bool = False
) -> Standings:
    """Rate the built-in players on 9×9, with GNU Go among them if it is installed."""
    players = _PLAYERS + (["gnugo@level=1"] if find_program("gnugo") else [])
    settings = Settings(out=out, baseline=players, size=9, games=games, schedule="offset")
    return run(settings, quiet=quiet)
