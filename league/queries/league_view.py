"""One league at one moment. Each answer about it is computed when first asked for, and kept."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import polars as pl
from cachetools import LRUCache, cached
from cachetools.keys import methodkey

from goleague.analysis.corpus import Corpus
from goleague.analysis.game_analysis import GameAnalysis, analysis_of
from goleague.analysis.openings.sequences import OpeningQuery, Sequences, summarise_lines
from goleague.analysis.openings.tree import OpeningTree
from goleague.analysis.style import Style
from goleague.league.io.result_set import ResultSet, from_league
from goleague.league.queries.game_statistics import build_tree
from goleague.league.queries.selection import (
    GameSource,
    Selection,
    has_one_of,
    league_game,
    require_game,
    select,
)
from goleague.league.standings.standings import Standings, rate_source
from goleague.league.store.reader import read_league
from goleague.league.store.schema import FILE
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import GameRecord

_Query = TypeVar("_Query", bound=Callable[..., Any])

_views: LRUCache[Path, tuple[Hashable, "LeagueView"]] = LRUCache(3)
_views_lock = threading.Lock()


def cached_in_view(most: int = 1) -> Callable[[_Query], _Query]:
    """Cache the `most` latest answers of a function in the LeagueView that is its first argument.

    The answers are freed with the view, which matters because a running league gets a new view
    every few seconds. A thread that wants an answer waits for one that is computing it.
    """

    def decorate(query: _Query) -> _Query:
        @wraps(query)
        def ask(view: "LeagueView", *arguments: Hashable) -> Any:
            if query not in view.queries:
                with_cache = cached(LRUCache(most), methodkey, condition=threading.Condition())
                view.queries.setdefault(query, with_cache(query))
            return view.queries[query](view, *arguments)

        return cast(_Query, ask)

    return decorate


class LeagueView:
    """Answers questions about a league. A `size` of None means its commonest board."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.queries: dict[object, Callable[..., Any]] = {}
        """The functions under `cached_in_view`, each with this view's cache."""

    def game(self) -> type[Game]:
        return type(self.analysis(None).game)

    @cached_in_view(4)
    def analysis(self, size: int | None) -> GameAnalysis:
        """Return the analysis of the league's game. Here None is the board that it plays on."""
        with read_league(self.folder) as reader:
            return analysis_of(league_game(reader, size))

    @cached_in_view()
    def status(self) -> dict[str, Any]:
        """Return the number of `games`, when the last `finished_at`, and a run's `outlook`."""
        with read_league(self.folder) as reader:
            last = next(reader.whole_games([reader.last_game()]), {})
            facts = {"games": reader.last_game(), "finished_at": last.get("finished_at")}
            return facts | {"outlook": reader.setting("outlook")}

    @cached_in_view()
    def catalogue(self) -> pl.DataFrame:
        """Return a row for each game that has no hidden player."""
        with read_league(self.folder) as reader:
            return self._whole_catalogue().filter(~has_one_of(reader.hidden()))

    @cached_in_view()
    def _whole_catalogue(self) -> pl.DataFrame:
        with read_league(self.folder) as reader:
            return reader.catalogue()

    @cached_in_view()
    def players(self) -> pl.DataFrame:
        """Return the `name`, `role`, `run` and `steps` of every player who is not hidden."""
        with read_league(self.folder) as reader:
            return reader.player_runs().filter(~pl.col("name").is_in(reader.hidden()))

    @cached_in_view()
    def sizes(self) -> list[int]:
        """Return the boards of a league with imported games, the commonest first, or else none."""
        with read_league(self.folder) as reader:
            return reader.sizes() if reader.has_imported() else []

    @cached_in_view()
    def training_log(self) -> pl.DataFrame:
        """Return the logs of the training runs."""
        with read_league(self.folder) as reader:
            return reader.training()

    @cached_in_view(4)
    def result_set(self, size: int | None) -> ResultSet:
        return from_league(self.folder, size)

    @cached_in_view(4)
    def standings(self, size: int | None, anchor: str | None) -> Standings:
        """Here the players also have their `curve`, and their `order` in it."""
        source = self.result_set(size)
        held = anchor if anchor in (None, "mean") else {anchor: 0.0}
        rated = rate_source(source, self.folder.name, True, anchor=held)
        players = rated.players.join(rated.curves, "name", "left", maintain_order="left")
        return replace(rated, players=players)

    @cached_in_view(2)
    def corpus(self, selection: Selection) -> Corpus:
        with self.open_games() as source:
            return select(source, selection)

    def selection_notices(self, selection: Selection, in_corners: bool | None = None) -> list[str]:
        """Give the account of the selected games, or of those in a `tree`, without naming flags."""
        corpus = self.corpus(selection)
        counted = corpus if in_corners is None else self.tree(selection, in_corners)
        return counted.account.notes(corpus.notices)

    def has_corners(self, selection: Selection) -> bool:
        """Tell whether the selected games have joseki that differ from their openings."""
        analysis = analysis_of(self.corpus(selection).game)
        return analysis.has_joseki and analysis.tokenizer(in_corners=True).is_corner

    @cached_in_view(3)
    def tree(self, selection: Selection, in_corners: bool) -> OpeningTree:
        return build_tree(self.corpus(selection), in_corners, self.folder.name)

    @cached_in_view(16)
    def sequences(
        self,
        selection: Selection,
        in_corners: bool,
        query: OpeningQuery,
        reference: "LeagueView | None",
    ) -> Sequences:
        tree = self.tree(selection, in_corners)
        if reference is None:
            return summarise_lines(tree, query)
        require_game(reference.folder.name, reference.game(), self.game().name)
        everything = Selection(size=tree.corpus.size, source="all", by="order")
        return summarise_lines(tree, query, reference.tree(everything, in_corners))

    @cached_in_view(8)
    def style(self, selection: Selection) -> Style:
        corpus = self.corpus(selection)
        return analysis_of(corpus.game).style(corpus)

    def notable_kinds(self) -> tuple[str, ...]:
        return self.analysis(None).notable_finder.kinds

    def record(self, game: int) -> GameRecord:
        with read_league(self.folder) as reader:
            if 1 <= game <= reader.last_game():
                for row in reader.whole_games([game]):
                    return reader.record(row)
        raise LeagueError(f"{self.folder.name} has no game {game}. Choose one under Games.")

    @contextmanager
    def open_games(self) -> Iterator[GameSource]:
        catalogue = self._whole_catalogue()
        with read_league(self.folder) as reader:
            yield GameSource(self.folder.name, reader, [], catalogue)


def current_view(folder: Path) -> LeagueView:
    """Return the same view to every caller, until something is written to the league."""
    with _views_lock:
        stamp = _stamp(folder)
        if folder not in _views or _views[folder][0] != stamp:
            _views[folder] = stamp, LeagueView(folder)
        return _views[folder][1]


def _stamp(folder: Path) -> Hashable:
    """Return a value that changes whenever anything is written to the league."""
    with read_league(folder) as reader:
        facts: list[object] = [reader.last_game()]
    for name in (FILE, f"{FILE}-wal"):
        with suppress(FileNotFoundError):
            if (file := (folder / name).stat()).st_size:  # A reader leaves an empty log.
                facts += file.st_ino, file.st_size, file.st_mtime_ns
    return tuple(facts)
