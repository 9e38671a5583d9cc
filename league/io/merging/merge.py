"""`league merge`: several leagues as one, in which each game counts once."""

import tempfile
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from goleague.league.io.imports import BATCH, as_paths
from goleague.league.io.merging.parts import Part, Row, part_of_league, require_same_rules
from goleague.league.io.merging.players import enter_players
from goleague.league.store.reader import locate
from goleague.league.store.schema import PLAY_SETTINGS
from goleague.league.store.writer import Writer, write_league
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import FilePath


@dataclass(frozen=True)
class Merge:
    added: int
    duplicates: int
    """Games that the league had, or that came twice."""
    players: int
    """In all."""
    warnings: tuple[str, ...]
    league: Path


def merge(
    leagues: FilePath | Sequence[FilePath],
    out: FilePath,
    *,
    progress: Callable[[int], object] = lambda read: None,
) -> Merge:
    """Add the games of leagues to another, which is made if need be. They are left as they are.

    `progress` hears how many have been read.
    """
    for path in (paths := as_paths(leagues)):
        if path.is_file() and not locate(path):
            raise LeagueError(
                f"{path} is a file, and only leagues have the moves to merge. Give its league, or "
                "rate it with the others by `league rate`."
            )
    parts, folder = list(map(part_of_league, paths)), locate(out)
    require_same_rules([*map(part_of_league, filter(None, [folder])), *parts])
    folder = folder or Path(out).expanduser()
    with write_league(folder) as store:
        others = [part for part in parts if not part.path.samefile(folder)]
        return _add(others, store, progress)


@contextmanager
def as_one_league(parts: Sequence[Part]) -> Iterator[Merge]:
    """One that is then thrown away."""
    require_same_rules(parts)
    with tempfile.TemporaryDirectory(prefix="league-merged-") as folder:
        with write_league(Path(folder)) as store:
            merged = _add(parts, store, lambda _: None)
        yield merged


def _add(parts: Sequence[Part], store: Writer, progress: Callable[[int], object]) -> Merge:
    read, added, warnings = 0, 0, []
    for part in parts:
        if part.game_id:
            store.set_game(part.game_id)
        ids, runs, notes = enter_players(part, store)
        warnings += notes
        _add_settings(part, ids, runs, store)
        newcomers, games = _NewGames(store, ids), part.games()
        while batch := list(islice(games, BATCH)):
            added += store.add_rows([row for game in batch if (row := newcomers.take(game))])
            progress(read := read + len(batch))
    return Merge(added, read - added, len(store.names()), tuple(warnings), store.folder)


def _add_settings(
    part: Part, ids: Mapping[int, int], runs: Mapping[str, str], store: Writer
) -> None:
    """The first league with games of its own says how play goes on."""
    known = store.settings()
    if part.rules and not store.counted:
        (game,) = part.rules
        store.remember({key: part.settings.get(key) for key in PLAY_SETTINGS} | game.rules)
    focus = (ids[player] for player in part.settings.get("focus") or () if player in ids)
    store.remember({"focus": [*dict.fromkeys([*known.get("focus", ()), *focus])]})
    for run in dict.fromkeys(run for run, _ in part.training):
        name = runs.get(run, run)
        store.log_training(name, [row for its_run, row in part.training if its_run == run])
        store.remember({f"training/{name}": part.settings.get(f"training/{run}", {})})


class _NewGames:
    """A game is known by its players, its seed and its moves; an imported one by its digest."""

    def __init__(self, store: Writer, ids: Mapping[int, int]) -> None:
        self._ids = ids
        self._known: set[tuple[int, int, int, int]] = set()
        self._listed: set[Hashable] = set()
        """A table may list a game twice. Otherwise one league's games are all its own."""
        self._rounds: set[tuple[int, int, int]] = set()
        self._ends: Counter[frozenset[int]] = Counter()
        """The first round of each pairing after all that are taken."""
        self._moved: dict[tuple[frozenset[int], int], int] = {}
        for black, white, round_, seed, fingerprint in store.keys_of_games():
            self._known.add((black, white, seed, fingerprint))
            self._occupy(black, white, round_)

    def take(self, game: Row) -> Row | None:
        """As the merged league is to have it, unless it has it already."""
        black, white = self._ids[game["black"]], self._ids[game["white"]]
        row = game | {"black": black, "white": white, "at_fault": self._ids.get(game["at_fault"])}
        del row["id"]
        if game["digest"]:
            return row
        key, round_ = (black, white, game["seed"], game["fingerprint"]), game["round"]
        listing = key, round_, round_ is None and game["id"]
        if key in self._known or listing in self._listed:
            return None
        self._listed.add(listing)
        if round_ is not None:
            row["round"] = self._free_round(black, white, round_)
        self._occupy(black, white, row["round"])
        return row

    def _free_round(self, black: int, white: int, round_: int) -> int:
        """Its own if that is free. The two games of a pair move together."""
        pairing = frozenset((black, white))
        wanted = self._moved.get((pairing, round_), round_)
        if (black, white, wanted) in self._rounds:
            wanted = self._moved[pairing, round_] = self._ends[pairing]
        return wanted

    def _occupy(self, black: int, white: int, round_: int | None) -> None:
        if round_ is not None:
            self._rounds.add((black, white, round_))
            pairing = frozenset((black, white))
            self._ends[pairing] = max(self._ends[pairing], round_ + 1)
