"""All that can be said of a league at one moment. Each part is worked out once, when wanted."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from goleague.analysis.corpus import Corpus
from goleague.analysis.go.style import Style, measure_style
from goleague.analysis.notable import KINDS, Pick
from goleague.analysis.openings.sequences import OpeningQuery, Sequences, survey
from goleague.analysis.openings.tree import OpeningTree, build_tree
from goleague.league.io.result_set import ResultSet, from_league
from goleague.league.queries import game_filters
from goleague.league.queries.game_statistics import require_games
from goleague.league.queries.keeping import Keeper, kept
from goleague.league.queries.selection import GameSource, Selection, select
from goleague.league.standings.standings import Standings, current, rate_source
from goleague.league.store.reader import read_league
from goleague.league.store.schema import FILE
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import GameRecord

_BUDGET = re.compile(r"(.*)@(visits|seconds)=([\d.]+)")


def stamp_of(folder: Path) -> Hashable:
    """It changes with anything that is written to the league."""
    with read_league(folder) as reader:
        facts: list[object] = [reader.last_game()]
    for name in (FILE, f"{FILE}-wal"):
        with suppress(FileNotFoundError):
            if (file := (folder / name).stat()).st_size:  # A reader leaves an empty log.
                facts += file.st_ino, file.st_size, file.st_mtime_ns
    return tuple(facts)


class LeagueView(Keeper):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder

    @kept()
    def headline(self) -> dict[str, Any]:
        """The `games` in all, when the last `finished_at`, and a run's `outlook`."""
        with read_league(self.folder) as reader:
            last = next(reader.whole_games([reader.last_game()]), {})
            facts = {"games": reader.last_game(), "finished_at": last.get("finished_at")}
            return facts | {"outlook": reader.setting("outlook")}

    @kept()
    def catalogue(self) -> pl.DataFrame:
        with read_league(self.folder) as reader:
            return reader.catalogue()

    @kept()
    def roster(self) -> pl.DataFrame:
        """Everyone's `name`, `role`, `run` and `steps`."""
        with read_league(self.folder) as reader:
            return reader.times()

    @kept()
    def sizes(self) -> list[int]:
        """The commonest first. Only imported games can differ."""
        with read_league(self.folder) as reader:
            return reader.sizes() if reader.has_imported() else []

    @kept()
    def log(self) -> pl.DataFrame:
        with read_league(self.folder) as reader:
            return reader.training()

    @kept(4)
    def source(self, size: int | None) -> ResultSet:
        return from_league(self.folder, size)

    @kept(4)
    def standings(self, size: int | None, anchor: str | None) -> Standings:
        """Its players also have their `curve`, and their `order` in it."""
        source = self.source(size)
        held = anchor if anchor in (None, "mean") else {anchor: 0.0}
        return _with_curves(rate_source(source, self.folder.name, True, anchor=held), source)

    @kept(4)
    def ladders(self, size: int | None) -> pl.DataFrame:
        """The players that differ from another only in `budget`, with their `ladder` and `unit`."""
        rows = []
        for name, facts in self.source(size).descriptions.items():
            search = dict(facts.get("search", {}))
            if unit := next((unit for unit in ("seconds", "visits") if unit in search), None):
                budget = search.pop(unit)
                rows.append((name, repr((facts.get("weights"), search)), unit, budget))
            elif named := _BUDGET.fullmatch(name):
                rows.append((name, named[1], named[2], float(named[3])))
        schema = {"name": pl.String, "kin": pl.String, "unit": pl.String, "budget": pl.Float64}
        rungs = pl.DataFrame(rows, schema, orient="row").join(
            current(self.standings(size, None).players), "name"
        )
        family = "kin", "unit", "group"
        return (
            rungs.drop_nulls("elo")
            .filter(pl.col("budget").n_unique().over(family) > 1)
            .with_columns(ladder=pl.min("name").over(family).str.replace("@.*", ""))
            .select("ladder", "unit", "budget", "name", "elo", "low", "high", "games")
        )

    @kept(2)
    def corpus(self, selection: Selection) -> Corpus:
        with self.opened() as opened:
            return select(opened, selection)

    @kept(3)
    def tree(self, selection: Selection, in_corners: bool) -> OpeningTree:
        return require_games(build_tree(self.corpus(selection), in_corners), self.folder.name)

    @kept(16)
    def sequences(
        self,
        selection: Selection,
        in_corners: bool,
        question: OpeningQuery,
        reference: "LeagueView | None",
    ) -> Sequences:
        tree = self.tree(selection, in_corners)
        everything = Selection(size=tree.corpus.size, source="all", by="order")
        return survey(tree, question, reference.tree(everything, in_corners) if reference else None)

    @kept(8)
    def style(self, selection: Selection) -> Style:
        return measure_style(self.corpus(selection))

    @kept(4)
    def notable(self, top: int) -> list[Pick]:
        with self.opened() as opened:
            return game_filters.notable(opened, Selection(), None, KINDS, top)

    @kept(8)
    def opening_with(self, opening: str) -> Sequence[int]:
        with self.opened() as opened:
            return game_filters.matching(opened, Selection(), opening)

    def record(self, game: int) -> GameRecord:
        with read_league(self.folder) as reader:
            if not 1 <= game <= reader.last_game() or not (
                rows := list(reader.whole_games([game]))
            ):
                raise LeagueError(f"{self.folder.name} has no game {game}. Choose one under Games.")
        return reader.record(rows[0])

    @contextmanager
    def opened(self) -> Iterator[GameSource]:
        catalogue = self.catalogue()
        with read_league(self.folder) as reader:
            yield GameSource(self.folder.name, reader, [], catalogue)


def _with_curves(standings: Standings, source: ResultSet) -> Standings:
    runs = dict(standings.players.select("name", "run").iter_rows())
    labels = [runs[names[0]] or "checkpoints" for names in source.runs]
    rows, seen = [], Counter[str]()
    for label, names in zip(labels, source.runs, strict=True):
        search = source.descriptions[names[0]].get("search", {})
        budget = " ".join(
            f"{search[unit]:g} {unit}" for unit in ("visits", "seconds") if unit in search
        )
        curve = f"{label}, {budget or 'other'}" if labels.count(label) > 1 else label
        seen[curve] += 1
        curve += f" ({seen[curve]})" * (seen[curve] > 1)  # They differ in another way.
        rows += [(name, curve, order) for order, name in enumerate(names, start=1)]
    curves = pl.DataFrame(
        rows, {"name": pl.String, "curve": pl.String, "order": pl.Int64}, orient="row"
    )
    players = standings.players.join(curves, "name", "left", maintain_order="left")
    return replace(standings, players=players)
