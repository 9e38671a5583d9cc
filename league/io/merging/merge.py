"""Merge several leagues into one, in which each game counts once."""

import tempfile
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from goleague.league.io.imports import BATCH, as_paths
from goleague.league.io.merging.merge_input import (
    MergeInput,
    Row,
    input_from_league,
    require_same_rules,
)
from goleague.league.io.merging.players import merge_players
from goleague.league.store.handicap_books import handicaps_in, save_handicaps
from goleague.league.store.locations import find_league
from goleague.league.store.recorded_commands import SEEDS_DIFFER, commands_to_merge
from goleague.league.store.schema import PLAY_SETTINGS
from goleague.league.store.writer import Writer, write_league
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import FilePath


@dataclass(frozen=True)
class Merge:
    """The outcome of a merge."""

    added: int
    duplicates: int
    """The number of games that the league already had, or that were given twice."""
    players: int
    """The number of players in the merged league."""
    warnings: tuple[str, ...]
    league: Path


def merge(
    leagues: FilePath | Sequence[FilePath],
    out: FilePath,
    *,
    progress: Callable[[int], object] = lambda read: None,
) -> Merge:
    """Add the games of leagues to another, which is made if need be. They are left as they are.

    `progress` is called with the number of games that have been read.
    """
    for path in (paths := as_paths(leagues)):
        if path.is_file() and not find_league(path):
            raise LeagueError(
                f"{path} is a file, and only leagues have the moves to merge. Give its league, or "
                "rate it with the others by `league rate`."
            )
    sources, folder = list(map(input_from_league, paths)), find_league(out)
    require_same_rules([*map(input_from_league, filter(None, [folder])), *sources])
    folder = folder or Path(out).expanduser()
    with write_league(folder) as store:
        others = [source for source in sources if not source.path.samefile(folder)]
        return _add(others, store, progress)


@contextmanager
def as_one_league(sources: Sequence[MergeInput]) -> Iterator[Merge]:
    """Merge them into a temporary league."""
    require_same_rules(sources)
    with tempfile.TemporaryDirectory(prefix="league-merged-") as folder:
        with write_league(Path(folder)) as store:
            merged = _add(sources, store, lambda _: None)
        yield merged


def _add(sources: Sequence[MergeInput], store: Writer, progress: Callable[[int], object]) -> Merge:
    read, added, warnings = 0, 0, []
    for source in sources:
        if source.game_id:
            store.set_game(source.game_id)
        ids, runs, notes = merge_players(source, store)
        warnings += notes
        _add_settings(source, ids, runs, store)
        new_games, games = _NewGames(store, ids), source.games()
        while batch := list(islice(games, BATCH)):
            added += store.add_rows([row for game in batch if (row := new_games.take(game))])
            progress(read := read + len(batch))
    return Merge(added, read - added, len(store.names()), tuple(warnings), store.folder)


def _add_settings(
    source: MergeInput, ids: Mapping[int, int], runs: Mapping[str, str], store: Writer
) -> None:
    """Copy the targets, commands and training logs. The first with rated games gives the rest."""
    known = store.settings()
    if source.rules and not store.counted:
        (game,) = source.rules
        settings = {key: source.settings[key] for key in PLAY_SETTINGS if key in source.settings}
        store.save_settings(settings | game.rules)
    has_other_seed = source.rules and source.settings.get("seed") != store.setting("seed")
    if has_other_seed or source.settings.get(SEEDS_DIFFER):
        store.save_settings({SEEDS_DIFFER: True})
    save_handicaps([*handicaps_in(known), *handicaps_in(source.settings)], store)
    store.save_settings(commands_to_merge(source.settings, known))
    targets = (ids[player] for player in source.settings.get("focus") or () if player in ids)
    store.save_settings({"focus": [*dict.fromkeys([*known.get("focus", ()), *targets])]})
    for run in dict.fromkeys(run for run, _ in source.training):
        name = runs.get(run, run)
        store.log_training(name, [row for its_run, row in source.training if its_run == run])
        store.save_settings({f"training/{name}": source.settings.get(f"training/{run}", {})})


class _NewGames:
    """Finds the games of one input that the merged league lacks, and gives them free rounds.

    A game is identified by its players, its seed and its moves, and an imported one by its digest.
    """

    def __init__(self, store: Writer, ids: Mapping[int, int]) -> None:
        self._ids = ids
        self._known: set[tuple[int, int, int, int]] = set()
        self._listed: set[Hashable] = set()
        """The games of this input so far. An edited table may list one twice."""
        self._rounds: set[tuple[int, int, int]] = set()
        self._ends: Counter[frozenset[int]] = Counter()
        """For each pairing, the round that follows its last."""
        self._moved: dict[tuple[frozenset[int], int], int] = {}
        for black, white, round_, seed, fingerprint in store.keys_of_games():
            self._known.add((black, white, seed, fingerprint))
            self._occupy(black, white, round_)

    def take(self, game: Row) -> Row | None:
        """Return the game's row for the merged league, or None if the league has the game."""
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
        """Return that round if it is free, or else a new one, which both games of a pair get."""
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
