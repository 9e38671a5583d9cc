"""Which of a league's games to study, and how to divide their time."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import polars as pl

from goleague.analysis.corpus import Corpus
from goleague.analysis.timeline import AXES, NOT_COUNTED, SEATS, build_timeline, choose_axis
from goleague.league.io.imports import as_league, as_paths, game_of_records
from goleague.league.store.reader import Reader, locate, read_league
from goleague.league.store.schema import IMPORTED, PLAYED, SELF_PLAY, SUPERSEDED
from goleague.selfplay.core.checks import require_choice, require_range
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import Array
from goleague.selfplay.core.packed_games import pack
from goleague.selfplay.games.go.game import Go

Collection: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
"""A league; or SGF files, folders and archives."""

SOURCES = (SELF_PLAY, PLAYED, IMPORTED, "all")


@dataclass(frozen=True, kw_only=True)
class Selection:
    """None leaves a choice to what the games offer."""

    size: int | None = None
    source: str | None = None
    """`self-play`, `league`, `import` or `all`."""
    run: str | None = None
    player: str | None = None
    since: str | int | None = None
    until: str | int | None = None
    by: str | None = None
    """`steps`, `decade`, `year`, `month`, `day`, `hour`, `folder` or `order`."""
    periods: int | None = None

    def __post_init__(self) -> None:
        require_range("periods", self.periods, 1, 1000)
        for name, choices in (("source", SOURCES), ("by", AXES)):
            if getattr(self, name) is not None:
                require_choice(name, getattr(self, name), choices)


@dataclass(frozen=True)
class GameSource:
    name: str
    reader: Reader
    warnings: list[str]
    catalogue: pl.DataFrame | None = None
    """The reader's, if it is at hand."""


@contextmanager
def open_collection(collection: Collection) -> Iterator[GameSource]:
    paths = as_paths(collection)
    name = ", ".join(map(str, paths))
    if len(paths) == 1 and (
        locate(paths[0]) or not (paths[0].is_file() or game_of_records(paths[0]))
    ):
        with read_league(paths[0]) as reader:
            yield GameSource(name, reader, [])
    elif leagues := [path for path in paths if locate(path)]:
        raise LeagueError(f"{leagues[0]} is a league. Give it alone, or give only SGF.")
    else:
        with as_league(paths, True) as (folder, warnings), read_league(folder) as reader:
            yield GameSource(name, reader, warnings)


def select(opened: GameSource, selection: Selection, most_moves: int | None = None) -> Corpus:
    """With `most_moves`, the games are cut short there."""
    reader, warnings = opened.reader, list(opened.warnings)
    table = _with_players(opened)
    table = _narrowed(table, selection, opened.name, warnings)
    steps, counted = _steps(table, selection, warnings)
    by = selection.by or choose_axis(table, has_steps=len(np.unique(steps[steps >= 0])) > 1)
    if by != "steps":
        counted = _wanted(table, selection)
    may_merge = by in ("steps", "order") or (by != "year" and selection.by is None)
    timeline = build_timeline(table, by, steps, selection.periods, may_merge)
    if timeline.labels.is_empty():
        raise LeagueError(f"No game of {opened.name} has a time by {by}. Give another --by.")
    if selection.since is not None or selection.until is not None:
        counted &= timeline.within(
            *timeline.span(f"{selection.since or ''}..{selection.until or ''}")
        )
    timeline = timeline.only(counted)
    if not (kept := (timeline.periods != NOT_COUNTED).any(axis=1)).any():
        raise LeagueError(f"{opened.name} has no game in that time. Widen --since and --until.")
    if timeline.is_merged:
        warnings.append("Periods are merged, and each is named by its start. See --periods.")
    table, end = table.filter(kept), most_moves and 2 * most_moves
    boards = (
        (cut := moves[:end], (colours or Go.colours(len(cut) // 2).tobytes())[:most_moves], setup)
        for moves, colours, setup in reader.boards(table["id"].to_list())
    )
    return Corpus(table, pack(table["size"][0], boards), timeline.of_games(kept), tuple(warnings))


def select_reference(reference: Collection, size: int, most_moves: int | None = None) -> Corpus:
    with open_collection(reference) as opened:
        corpus = select(opened, Selection(size=size, source="all", by="order"), most_moves)
    return replace(corpus, warnings=tuple(opened.warnings))  # Its time is of no concern.


def _with_players(opened: GameSource) -> pl.DataFrame:
    table = opened.reader.catalogue() if opened.catalogue is None else opened.catalogue
    players = opened.reader.times()
    if table.is_empty():
        raise LeagueError(f"{opened.name} has no games yet. `league run` plays some.")
    for seat in SEATS:
        named = players.rename({c: f"{seat}_{c}".removesuffix("_name") for c in players.columns})
        table = table.join(named, seat, "left", maintain_order="left")
    return table


def _narrowed(
    table: pl.DataFrame, selection: Selection, name: str, warnings: list[str]
) -> pl.DataFrame:
    if selection.source == "all":
        selection, source = replace(selection, source=None), "all"
    else:
        source = selection.source or ""
    columns = {"source": ["source"], "size": ["size"], "player": SEATS}
    for flag, names in (columns | {"run": [f"{seat}_run" for seat in SEATS]}).items():
        if (value := getattr(selection, flag)) is not None:
            present = pl.concat([table[column] for column in names]).drop_nulls()
            table = table.filter(pl.any_horizontal(pl.col(names) == value))
            if table.is_empty():
                common = present.rename("it").value_counts(sort=True)["it"].head(5).cast(pl.String)
                raise LeagueError(
                    f"{name} has no game with --{flag} {value}"
                    f"{' and the other choices' * (len(present) == 0)}. "
                    f"The commonest: {', '.join(common) or 'none'}."
                )
    if not source and 0 < len(own := table.filter(source=SELF_PLAY)) < len(table):
        warnings.append(
            f"These are the self-play games. --source all adds {len(table) - len(own):,} others."
        )
        table = own
    size = table["size"].mode().max()
    if others := len(table.filter(pl.col("size") != size)):
        warnings.append(f"Games on other boards are left out: {others:,}. See --size.")
    return table.filter(size=size)


def _seats(table: pl.DataFrame, test: pl.Expr, column: str) -> Array:
    """[games, 2]: an expression of `it`, which is each seat's column."""
    answers = (table.select(it=f"{seat}{column}").select(test).to_series() for seat in SEATS)
    return np.column_stack([answer.to_numpy() for answer in answers])


def _wanted(table: pl.DataFrame, selection: Selection) -> Array:
    wanted = np.ones((len(table), 2), bool)
    for column, value in (("", selection.player), ("_run", selection.run)):
        if value is not None:
            wanted &= _seats(table, pl.col("it").eq_missing(value), column)
    return wanted


def _steps(table: pl.DataFrame, selection: Selection, warnings: list[str]) -> tuple[Array, Array]:
    """The steps of the seats of one run, and the seats that count if time goes by steps."""
    wanted = _wanted(table, selection)
    steps = _seats(table, pl.col("it").cast(pl.Float64), "_steps")
    is_outside_run = pl.col("it").is_in(["baseline", SUPERSEDED]).fill_null(False)
    is_baseline = _seats(table, is_outside_run, "_role")
    has_steps = wanted & ~is_baseline & (steps >= 0)
    if not has_steps.any() or (
        selection.by != "steps" and 2 * has_steps.sum() < (wanted & ~is_baseline).sum()
    ):
        return np.full_like(steps, np.nan), wanted
    runs = _seats(table, pl.col("it").fill_null(""), "_run")
    ranked = pl.Series("run", runs[has_steps], pl.String).value_counts().sort("count", "run")["run"]
    if len(ranked) > 1 and selection.by in (None, "steps"):
        others = ", ".join(map(repr, ranked.reverse()[1:6]))
        warnings.append(f"Time is that of the run {ranked[-1]!r}. --run chooses among {others}.")
    return np.where(has_steps & (runs == ranked[-1]), steps, np.nan), wanted & ~is_baseline
