"""The leagues on offer, and the league_view of each as it stands."""

import argparse
import sys
import threading
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from goleague.league.queries.league_view import LeagueView, stamp_of
from goleague.league.store.reader import known_leagues
from goleague.selfplay.core.errors import LeagueError

_OPEN = 3
_almanacs: OrderedDict[Path, tuple[Hashable, LeagueView]] = OrderedDict()
_lock = threading.Lock()


def arguments(given: Sequence[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("--league", type=Path, action="append", default=[])
    parser.add_argument("--loader")
    return parser.parse_args(sys.argv[1:] if given is None else given)


def on_offer(named: Sequence[Path]) -> dict[str, Path]:
    """By label: those named, and then those under `data/games`, the last written first."""
    offer: dict[str, Path] = {}
    for folder in dict.fromkeys(path.resolve() for path in [*named, *known_leagues()]):
        label = str(folder) if folder.name in offer else folder.name
        offer[label.encode(errors="replace").decode()] = folder
    return offer


def league_view_of(folder: Path) -> LeagueView:
    """The same one for every visitor, until something is written to the league."""
    with _lock:
        stamp = stamp_of(folder)
        if folder not in _almanacs or _almanacs[folder][0] != stamp:
            _almanacs[folder] = stamp, LeagueView(folder)
        _almanacs.move_to_end(folder)
        if len(_almanacs) > _OPEN:
            _almanacs.popitem(last=False)
        return _almanacs[folder][1]


def warm_up(given: Sequence[str]) -> None:
    """Work on the first view while the browser starts."""
    for folder in list(on_offer(arguments(given).league).values())[:1]:
        with suppress(LeagueError):  # The page will say it.
            league_view_of(folder).standings(None, None)
    import_module("goleague.analysis.figures.ratings")
