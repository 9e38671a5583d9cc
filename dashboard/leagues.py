"""The dashboard's arguments, and the leagues that it offers."""

import argparse
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from goleague.league.queries.league_view import current_view
from goleague.league.store.locations import known_leagues
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.networks.loader import Loader


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("--league", type=Path, action="append", default=[])
    parser.add_argument("--port", type=int)
    parser.add_argument("--browser", action="store_true")
    for flag in ("--host", "--loader", "--encoding", "--heads"):
        parser.add_argument(flag)
    return parser.parse_args()


def loader() -> Loader | None:
    """Return how to open checkpoints, as the user said when starting the dashboard."""
    given = arguments()
    return Loader.of(given.loader, given.encoding, given.heads)


def folders_by_label() -> dict[str, Path]:
    """List the leagues in the arguments, and then those under `data/games`, the latest first."""
    folders: dict[str, Path] = {}
    paths = [*arguments().league, *known_leagues()]
    for folder in dict.fromkeys(path.resolve() for path in paths):
        label = str(folder) if folder.name in folders else folder.name
        folders[label.encode(errors="replace").decode()] = folder
    return folders


def warm_up() -> None:
    """Compute the first page's ratings while the browser starts."""
    for folder in list(folders_by_label().values())[:1]:
        with suppress(LeagueError):  # The page will show the error.
            current_view(folder).standings(None, None)
    import_module("goleague.dashboard.views.progress")
