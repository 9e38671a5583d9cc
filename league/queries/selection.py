"""Which games to analyse, and how to divide their time into periods."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, TypeAlias

import numpy as np
import polars as pl

from goleague.analysis.corpus import Corpus, Notice
from goleague.analysis.timeline import AXES, NOT_COUNTED, Time, build_timeline, choose_axis
from goleague.league.io.imports import as_league, as_paths, game_of_records
from goleague.league.store.locations import find_league
from goleague.league.store.reader import Reader, no_games_yet, read_league
from goleague.league.store.schema import HANDICAP, IMPORTED, MOVE, PLAYED, SELF_PLAY, SUPERSEDED
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import DEFAULT_GAME, Game, load_game
from goleague.selfplay.core.game_record import SIDES, Array
from goleague.selfplay.core.packed_games import pack
from goleague.selfplay.core.record_files import FoundRecord, has_records
from goleague.selfplay.core.validation import FilePath, OneOf, Range, validated

GameFiles: TypeAlias = FilePath | Sequence[FilePath]
"""A league; or files, folders and archives of game records."""

SOURCES = (SELF_PLAY, PLAYED, IMPORTED, HANDICAP, "all")


@validated(kw_only=True)
class Selection:
    """Filters on games, and their unit of time. None leaves the choice to what the games offer."""

    size: int | None = None
    source: Annotated[str | None, OneOf(SOURCES)] = None
    """`self-play`, `league`, `import`, `handicap` or `all`."""
    run: str | None = None
    player: str | None = None
    since: Time | None = None
    until: Time | None = None
    by: Annotated[str | None, OneOf(AXES)] = None
    """`steps`, `decade`, `year`, `month`, `day`, `hour`, `folder` or `order`."""
    periods: Annotated[int | None, Range(1, 1000)] = None


@dataclass(frozen=True)
class GameSource:
    """An open league, which may be a temporary one that holds the games of some files."""

    name: str
    reader: Reader
    warnings: list[str]
    catalogue: pl.DataFrame | None = None
    """The reader's, if it has been read already."""
    keeps_hidden: bool = False
    """Whether the games of hidden players can be selected."""


@contextmanager
def open_games(files: GameFiles, game_name: str | None = None) -> Iterator[GameSource]:
    """Records are read as those of `game_name`, or else of the game that their names suggest."""
    paths = as_paths(files)
    name = ", ".join(map(str, paths))
    if _is_league(paths, game_name):
        with read_league(paths[0]) as reader:
            require_game(name, reader.game, game_name)
            yield GameSource(name, reader, [])
    elif leagues := [path for path in paths if find_league(path)]:
        raise LeagueError(f"{leagues[0]} is a league. Give it alone, or give only game records.")
    else:
        with as_league(paths, True, game_name) as (folder, warnings), read_league(folder) as reader:
            yield GameSource(name, reader, warnings)


def game_in(files: GameFiles, game_name: str | None = None) -> type[Game]:
    """Return the game that `open_games` would find, without reading any record."""
    if _is_league(paths := as_paths(files), game_name):
        with read_league(paths[0]) as reader:
            return reader.game
    if game_name:
        return load_game(game_name)
    return next(filter(None, map(game_of_records, paths)), load_game(DEFAULT_GAME))


def require_game(name: str, found: type[Game], wanted: str | None) -> None:
    if wanted not in (None, found.name):
        raise LeagueError(f"{name} is a league of {found.name}. Give games of {wanted}.")


def league_game(reader: Reader, size: int | None) -> Game:
    """Return the game under the league's rules, or on another board under the default rules."""
    rules = {name: reader.setting(name) for name in reader.game.rule_names()}
    return reader.game.with_rules(**(rules if size in (None, rules["size"]) else {"size": size}))


def select(source: GameSource, selection: Selection, most_moves: int | None = None) -> Corpus:
    """Read the games that pass the filters. With `most_moves`, they are cut short there."""
    notices = list(map(Notice, source.warnings))
    table = _without_hidden(_with_players(source), source, selection, notices)
    table = _filtered(table, selection, source.name, notices)
    steps, counted = _steps_of_main_run(table, selection, notices)
    by = selection.by or choose_axis(table, has_steps=len(np.unique(steps[steps >= 0])) > 1)
    if by != "steps":
        counted = _wanted(table, selection)
    may_merge = by in ("steps", "order") or (by != "year" and selection.by is None)
    timeline = build_timeline(table, by, steps, selection.periods, may_merge)
    if timeline.labels.is_empty():
        raise LeagueError(f"No game of {source.name} has a time by {by}.", "Give another --by.")
    if selection.since is not None or selection.until is not None:
        since, until = ("" if end is None else end for end in (selection.since, selection.until))
        counted &= timeline.within(*timeline.span(f"{since}..{until}"))
    timeline = timeline.only(counted)
    if not (kept := (timeline.periods != NOT_COUNTED).any(axis=1)).any():
        raise LeagueError(f"{source.name} has no game in that time.", "Widen --since and --until.")
    if timeline.is_merged:
        notices.append(
            Notice("Periods are merged, and each is named by its start.", "See --periods.")
        )
    table, end = table.filter(kept), most_moves and MOVE.itemsize * most_moves
    boards = (
        (moves[:end], colours[:most_moves], setup)
        for moves, colours, setup in source.reader.boards(table["id"].to_list())
    )
    game = league_game(source.reader, table["size"][0])
    return Corpus(game, table, pack(game.size, boards), timeline.of_games(kept), tuple(notices))


def select_reference(reference: GameFiles, game: Game, most_moves: int | None = None) -> Corpus:
    """Read all games on that game's board, without the notices about their time."""
    with open_games(reference, game.name) as source:
        corpus = select(source, Selection(size=game.size, source="all", by="order"), most_moves)
    return replace(corpus, notices=tuple(map(Notice, source.warnings)))


def select_records(source: GameSource, ids: Sequence[int], most: int) -> list[FoundRecord]:
    """Read a few whole games, or all. Games in files count from 1, in the order of reading."""
    last = source.reader.last_game()
    if absent := [game for game in ids if not 1 <= game <= last]:
        raise LeagueError(f"{source.name} has no game {absent[0]}. Give one from 1 to {last}.")
    if not 1 <= (count := len(set(ids)) or last) <= most:
        hint = f"Choose up to {most} with --game ID." if most > 1 else "Give a file with one."
        raise LeagueError(f"{source.name} has {count:,} games.", hint)
    return [
        FoundRecord(row["origin"] or f"{source.name}#{row['id']}", source.reader.record(row))
        for row in source.reader.whole_games(set(ids) or None)
    ]


def without_games_of(games: pl.DataFrame, players: Sequence[str]) -> pl.DataFrame:
    has_one = pl.any_horizontal(pl.col(SIDES).is_in(players).fill_null(False))
    return games.filter(~has_one) if players else games


def _is_league(paths: list[Path], game_name: str | None) -> bool:
    """A path that holds no records is taken for a league, whose reader says what is wrong."""
    if len(paths) > 1 or find_league(path := paths[0]):
        return len(paths) == 1
    if game_name:
        return not (path.is_file() or has_records(path, load_game(game_name).records()))
    return not (path.is_file() or game_of_records(path))


def _with_players(source: GameSource) -> pl.DataFrame:
    table = source.reader.catalogue() if source.catalogue is None else source.catalogue
    players = source.reader.player_runs()
    if table.is_empty():
        raise no_games_yet(source.name)
    for side in SIDES:
        named = players.rename({c: f"{side}_{c}".removesuffix("_name") for c in players.columns})
        table = table.join(named, side, "left", maintain_order="left")
    return table


def _without_hidden(
    table: pl.DataFrame, source: GameSource, selection: Selection, notices: list[Notice]
) -> pl.DataFrame:
    """Leave out the games of hidden players, unless the selection names the player."""
    hidden, hint = [] if source.keeps_hidden else source.reader.hidden(), "See `league players`."
    kept = without_games_of(table, [name for name in hidden if name != selection.player])
    if kept.is_empty():
        raise LeagueError(f"Every game of {source.name} has a hidden player.", hint)
    if left_out := len(table) - len(kept):
        notices.append(Notice(f"Games of hidden players are left out: {left_out:,}.", hint))
    return kept


def _filtered(
    table: pl.DataFrame, selection: Selection, name: str, notices: list[Notice]
) -> pl.DataFrame:
    """Apply all filters but those of time, and keep one board size."""
    filters = {
        "source": (None if selection.source == "all" else selection.source, ["source"]),
        "size": (selection.size, ["size"]),
        "player": (selection.player, list(SIDES)),
        "run": (selection.run, [f"{side}_run" for side in SIDES]),
    }
    all_games = len(table)
    for flag, (value, columns) in filters.items():
        if value is not None:
            others_too = " and the other choices" * (len(table) < all_games)
            present = pl.concat([table[column] for column in columns]).drop_nulls()
            table = table.filter(pl.any_horizontal(pl.col(columns) == value))
            if table.is_empty():
                common = present.rename("it").value_counts(sort=True)["it"].head(5).cast(pl.String)
                raise LeagueError(
                    f"{name} has no game with the {flag} {value}{others_too}. "
                    f"The commonest: {', '.join(common) or 'none'}.",
                    f"Give another --{flag}.",
                )
    if not selection.source and 0 < len(own := table.filter(source=SELF_PLAY)) < len(table):
        hint = f"--source all adds {len(table) - len(own):,} others."
        notices.append(Notice("These are the self-play games.", hint))
        table = own
    if not selection.source and 0 < (uneven := len(table.filter(source=HANDICAP))) < len(table):
        hint = "--source handicap chooses them."
        notices.append(Notice(f"The games of handicap matches are left out: {uneven:,}.", hint))
        table = table.filter(pl.col("source") != HANDICAP)
    size = table["size"].mode().max()
    if others := len(table.filter(pl.col("size") != size)):
        notices.append(Notice(f"Games on other boards are left out: {others:,}.", "See --size."))
    return table.filter(size=size)


def _by_side(table: pl.DataFrame, test: pl.Expr, suffix: str) -> Array:
    """Return [games, 2] from an expression in `it`, which is each side's column with the suffix."""
    answers = (table.select(it=f"{side}{suffix}").select(test).to_series() for side in SIDES)
    return np.column_stack([answer.to_numpy() for answer in answers])


def _wanted(table: pl.DataFrame, selection: Selection) -> Array:
    """Return a mask of the sides that are the selection's player and run."""
    wanted = np.ones((len(table), 2), bool)
    for suffix, value in (("", selection.player), ("_run", selection.run)):
        if value is not None:
            wanted &= _by_side(table, pl.col("it").eq_missing(value), suffix)
    return wanted


def _steps_of_main_run(
    table: pl.DataFrame, selection: Selection, notices: list[Notice]
) -> tuple[Array, Array]:
    """Return the steps of the sides of one run, and the sides that count if time goes by steps."""
    wanted = _wanted(table, selection)
    steps = _by_side(table, pl.col("it").cast(pl.Float64), "_steps")
    is_outside_run = pl.col("it").is_in(["baseline", SUPERSEDED]).fill_null(False)
    is_baseline = _by_side(table, is_outside_run, "_role")
    has_steps = wanted & ~is_baseline & (steps >= 0)
    if not has_steps.any() or (
        selection.by != "steps" and 2 * has_steps.sum() < (wanted & ~is_baseline).sum()
    ):
        return np.full_like(steps, np.nan), wanted
    runs = _by_side(table, pl.col("it").fill_null(""), "_run")
    ranked = pl.Series("run", runs[has_steps], pl.String).value_counts().sort("count", "run")["run"]
    if len(ranked) > 1 and selection.by in (None, "steps"):
        hint = f"--run chooses among {', '.join(map(repr, ranked.reverse()[1:6]))}."
        notices.append(Notice(f"Games are dated by the steps of the run {ranked[-1]!r}.", hint))
    return np.where(has_steps & (runs == ranked[-1]), steps, np.nan), wanted & ~is_baseline
