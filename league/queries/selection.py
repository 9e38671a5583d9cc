"""Which games to use, and how to divide their time into periods.

Every analysis, list and export of games begins here. `filter_games` applies all filters but those
of time, `dated` applies those, and `read_corpus` reads the moves. Whichever step leaves games out
enters them in the one `GameAccount`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, TypeAlias

import numpy as np
import polars as pl

from goleague.analysis.corpus import Corpus, GameAccount, Notice
from goleague.analysis.formatting import counted
from goleague.analysis.timeline import (
    AXES,
    NOT_COUNTED,
    UNDATED,
    Time,
    Timeline,
    build_timeline,
    choose_axis,
)
from goleague.league.io.imports import (
    as_league,
    as_paths,
    game_of_files,
    game_of_records,
    of_another_game,
)
from goleague.league.store.locations import RUN_RECORD, find_league, record_of_run
from goleague.league.store.reader import Reader, no_games_yet, read_league
from goleague.league.store.schema import (
    HANDICAP,
    IMPORTED,
    MOVE,
    PLAYED,
    SELF_PLAY,
    SUPERSEDED,
)
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game, load_game
from goleague.selfplay.core.game_record import SIDES, Array
from goleague.selfplay.core.packed_games import PackedGames, pack
from goleague.selfplay.core.record_files import FoundRecord, has_records
from goleague.selfplay.core.validation import FilePath, OneOf, Range, validated
from goleague.selfplay.networks.trained_rules import RUN_SETTINGS

GameFiles: TypeAlias = FilePath | Sequence[FilePath]
"""A league or a training run; or files, folders and archives of game records."""

SOURCES = (SELF_PLAY, PLAYED, IMPORTED, HANDICAP, "all")
OTHER_PLAYERS = Notice("of other players")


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

    def games(self) -> pl.DataFrame:
        return self.reader.catalogue() if self.catalogue is None else self.catalogue


@dataclass(frozen=True)
class SelectedGames:
    """Some games without their moves, and the account of the others."""

    table: pl.DataFrame
    """It has the columns of a Corpus's."""
    account: GameAccount
    notices: tuple[Notice, ...] = ()
    timeline: Timeline | None = None
    """It is None until the games are `dated`."""

    @property
    def notes(self) -> list[str]:
        return self.account.notes(self.notices)

    def only(self, kept: pl.Expr | Array, cause: Notice) -> "SelectedGames":
        """Keep the games that meet a condition or a mask. `cause` describes the others."""
        if isinstance(kept, pl.Expr):
            kept = self.table.select(kept.fill_null(False)).to_series().to_numpy()
        return replace(
            self,
            table=self.table.filter(kept),
            account=self.account.without(len(kept) - int(kept.sum()), cause),
            timeline=self.timeline and self.timeline.of_games(kept),
        )


@contextmanager
def open_games(
    files: GameFiles, game_name: str | None = None, *, selection: Selection | None = None
) -> Iterator[GameSource]:
    """Records are read as those of `game_name`, or else of the game that their names suggest.

    A training run stands for its rating league, unless it has none or `selection` wants self-play.
    """
    name = ", ".join(map(str, as_paths(files)))
    paths = _with_records_of_runs(files, selection is not None and selection.source == SELF_PLAY)
    if _is_league(paths, game_name):
        with read_league(paths[0]) as reader:
            require_game(name, reader.game, game_name)
            record = record_of_run(paths[0])
            note = f"These are the games of {reader.folder}. The run's self-play is in {record}."
            yield GameSource(name, reader, [note] if record else [])
    elif leagues := [path for path in paths if find_league(path)]:
        raise LeagueError(f"{leagues[0]} is a league. Give it alone, or give only game records.")
    else:
        with as_league(paths, True, game_name) as (folder, warnings), read_league(folder) as reader:
            yield GameSource(name, reader, warnings)


def game_in(files: GameFiles, game_name: str | None = None) -> type[Game]:
    """Return the game that `open_games` would find, without reading any record."""
    if _is_league(paths := _with_records_of_runs(files), game_name):
        with read_league(paths[0]) as reader:
            return reader.game
    if game_name:
        return load_game(game_name)
    return game_of_files(paths)


def require_game(name: str, found: type[Game], wanted: str | None) -> None:
    if wanted not in (None, found.name):
        raise LeagueError(f"{name} is a league of {found.name}. Give games of {wanted}.")


def require_playable(files: GameFiles, network: object, plays: str | None) -> None:
    """Refuse records of another game than the one that a network `plays`, if that is known."""
    records = [path for path in _with_records_of_runs(files) if not find_league(path)]
    if plays and (other := of_another_game(records, load_game(plays))):
        path, game = other
        raise LeagueError(
            f"{network} plays {plays}, and the games in {path} are {game.name}.",
            f"Give a network for {game.name}, or games of {plays}.",
        )


def league_game(reader: Reader, size: int | None) -> Game:
    """Return the game under the league's rules, or on another board under the default rules."""
    rules = {name: reader.setting(name) for name in reader.game.rule_names()}
    return reader.game.with_rules(**(rules if size in (None, rules["size"]) else {"size": size}))


def select(source: GameSource, selection: Selection, most_moves: int | None = None) -> Corpus:
    """Read the games that an analysis counts. With `most_moves`, they are cut short there."""
    games = filter_games(source, selection)
    if not selection.source:
        games = _of_usual_source(games)
    is_common = pl.col("size") == games.table["size"].mode().max()
    games = games.only(is_common, Notice("on other boards", "See --size."))
    return read_corpus(source, dated(games, selection, source.name), most_moves)


def filter_games(source: GameSource, selection: Selection) -> SelectedGames:
    """Apply all filters but those of time. Here None means every source and every board."""
    table = _with_players(source)
    games = SelectedGames(table, GameAccount(len(table)), tuple(map(Notice, source.warnings)))
    games = visible = _without_hidden(games, source, selection)
    wanted_source = None if selection.source == "all" else selection.source
    filters = {
        "source": (wanted_source, ["source"], Notice("from other sources")),
        "size": (selection.size, ["size"], Notice("on other boards")),
        "player": (selection.player, list(SIDES), OTHER_PLAYERS),
        "run": (selection.run, [f"{side}_run" for side in SIDES], Notice("of other runs")),
    }
    for flag, (value, columns, cause) in filters.items():
        if value is None:
            continue
        table, games = games.table, games.only(pl.any_horizontal(pl.col(columns) == value), cause)
        if games.table.is_empty():
            others_too = " and the other choices" * (len(table) < len(visible.table))
            present = pl.concat([table[column] for column in columns]).drop_nulls()
            common = present.rename("it").value_counts(sort=True)["it"].head(5).cast(pl.String)
            raise LeagueError(
                f"{source.name} has no game with the {flag} {value}{others_too}. "
                f"The commonest: {', '.join(common) or 'none'}.",
                f"Give another --{flag}.",
            )
    return games


def dated(games: SelectedGames, selection: Selection, name: str) -> SelectedGames:
    """Divide the games into periods, and keep those with a side that counts in the time chosen."""
    table, ends = games.table, (selection.since, selection.until)
    limits = [end for end in ends if end is not None]
    steps, is_in_run, run_notices = _steps_of_main_run(table, selection)
    by = selection.by or choose_axis(table, len(np.unique(steps[steps >= 0])) > 1, limits)
    may_merge = by in ("steps", "order") or (by != "year" and selection.by is None)
    timeline = build_timeline(table, by, steps, selection.periods, may_merge)
    if timeline.labels.is_empty():
        raise LeagueError(f"No game of {name} has a time by {by}.", "Give another --by.")
    sides = is_in_run if by == "steps" else _wanted(table, selection)
    notices = (*games.notices, *run_notices * (by == "steps"))
    masks = {"between baselines or superseded players": sides}
    if limits:
        masks[f"with no time by {by}"] = sides & ~np.isnan(timeline.times)
        span = timeline.span("..".join("" if end is None else str(end) for end in ends))
        masks[f"from other times, by {by}"] = sides = sides & timeline.within(*span)
    games = replace(games, notices=notices, timeline=timeline.only(sides))
    rows = np.arange(len(table))
    for cause, mask in masks.items():
        is_kept = mask[rows, 0] | mask[rows, 1]
        games, rows = games.only(is_kept, Notice(cause)), rows[is_kept]
    if games.table.is_empty():
        raise LeagueError(
            f"{name} has no game in that time. The periods, by {by}, go from "
            f"{timeline.labels[0]} to {timeline.labels[-1]}.",
            "Widen --since and --until.",
        )
    return games


def read_corpus(source: GameSource, games: SelectedGames, most_moves: int | None) -> Corpus:
    """Add the moves to `dated` games of one board size."""
    assert games.timeline is not None
    table, timeline = games.table, games.timeline.only(games.timeline.periods != NOT_COUNTED)
    game = league_game(source.reader, table["size"][0])
    moves = read_moves(source, table, most_moves)
    notices = (*games.notices, *_notices_of(timeline))
    return Corpus(game, table, moves, timeline, games.account, notices)


def read_moves(source: GameSource, table: pl.DataFrame, most_moves: int | None) -> PackedGames:
    """Read the moves of some games of one board size, which are in the order of their ids."""
    end = most_moves and MOVE.itemsize * most_moves
    boards = (
        (moves[:end], colours[:most_moves], setup)
        for moves, colours, setup in source.reader.boards(table["id"].to_list())
    )
    return pack(table["size"][0], boards)


def select_reference(reference: GameFiles, game: Game, most_moves: int | None = None) -> Corpus:
    """Read all games on that game's board, with no account of the others or of their time."""
    with open_games(reference, game.name) as source:
        corpus = select(source, Selection(size=game.size, source="all", by="order"), most_moves)
    notices = tuple(map(Notice, source.warnings))
    return replace(corpus, account=GameAccount(len(corpus.table)), notices=notices)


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


def has_one_of(players: Sequence[str]) -> pl.Expr:
    """Return the condition that one of these players is in a game."""
    return pl.any_horizontal(pl.col(SIDES).is_in(players).fill_null(False))


def run_of_record(league: Path) -> Path | None:
    """Return the training run whose self-play a league holds, if it is inside that run's folder."""
    run = league.resolve().parent
    return run if league.resolve().name == RUN_RECORD and (run / RUN_SETTINGS).is_file() else None


def _with_records_of_runs(files: GameFiles, wants_self_play: bool = False) -> list[Path]:
    """A training run's folder stands for the league of its games, unless a league has its name."""
    return [
        record_of_run(path) or path if wants_self_play or not find_league(path) else path
        for path in as_paths(files)
    ]


def _is_league(paths: list[Path], game_name: str | None) -> bool:
    """A path that holds no records is taken for a league, whose reader says what is wrong."""
    if len(paths) > 1 or find_league(path := paths[0]):
        return len(paths) == 1
    if game_name:
        return not (path.is_file() or has_records(path, load_game(game_name).records()))
    return not (path.is_file() or game_of_records(path))


def _with_players(source: GameSource) -> pl.DataFrame:
    table, players = source.games(), source.reader.player_runs()
    if table.is_empty():
        raise no_games_yet(source.name)
    for side in SIDES:
        named = players.rename({c: f"{side}_{c}".removesuffix("_name") for c in players.columns})
        table = table.join(named, side, "left", maintain_order="left")
    return table


def _without_hidden(
    games: SelectedGames, source: GameSource, selection: Selection
) -> SelectedGames:
    """Leave out the games of hidden players, unless the selection names the player."""
    hidden, hint = [] if source.keeps_hidden else source.reader.hidden(), "See `league players`."
    others = [name for name in hidden if name != selection.player]
    games = games.only(~has_one_of(others), Notice("of hidden players", hint))
    if games.table.is_empty():
        raise LeagueError(f"Every game of {source.name} has a hidden player.", hint)
    return games


def _of_usual_source(games: SelectedGames) -> SelectedGames:
    """Keep self-play if there is any, and else leave out handicap matches unless they are all."""
    sources, source = {*games.table["source"].unique()}, pl.col("source")
    if SELF_PLAY in sources:
        cause = Notice("that are not self-play", "--source all adds them.")
        return games.only(source == SELF_PLAY, cause)
    cause = Notice("of handicap matches", "--source handicap chooses them.")
    return games if sources == {HANDICAP} else games.only(source != HANDICAP, cause)


def _notices_of(timeline: Timeline) -> Iterator[Notice]:
    """Say which moves of the selected games are in no period, and whether periods are merged."""
    periods = timeline.periods
    if one_sided := int((periods == NOT_COUNTED).any(axis=1).sum()):
        other = "a baseline, or " * (timeline.by == "steps")
        yield Notice(
            f"In {counted(one_sided, 'game')} only one player's moves count, since the other is "
            f"{other}outside the selection."
        )
    if undated := int((periods == UNDATED).any(axis=1).sum()):
        lack = (
            "steps in the run that dates the games"
            if timeline.by == "steps"
            else f"time by {timeline.by}"
        )
        yield Notice(
            f"In {counted(undated, 'game')} a player has no {lack}, so its moves count in the "
            "totals and in no period."
        )
    if timeline.is_merged:
        yield Notice("Periods are merged, and each is named by its start.", "See --periods.")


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
    table: pl.DataFrame, selection: Selection
) -> tuple[Array, Array, list[Notice]]:
    """Return the steps of one run's sides, the sides that count by steps, and which run it is."""
    wanted, notices = _wanted(table, selection), []
    steps = _by_side(table, pl.col("it").cast(pl.Float64), "_steps")
    is_outside_run = pl.col("it").is_in(["baseline", SUPERSEDED]).fill_null(False)
    is_baseline = _by_side(table, is_outside_run, "_role")
    has_steps = wanted & ~is_baseline & (steps >= 0)
    if not has_steps.any() or (
        selection.by != "steps" and 2 * has_steps.sum() < (wanted & ~is_baseline).sum()
    ):
        return np.full_like(steps, np.nan), wanted, []
    runs = _by_side(table, pl.col("it").fill_null(""), "_run")
    ranked = pl.Series("run", runs[has_steps], pl.String).value_counts().sort("count", "run")["run"]
    if len(ranked) > 1:
        hint = f"--run chooses among {', '.join(map(repr, ranked.reverse()[1:6]))}."
        notices.append(Notice(f"Games are dated by the steps of the run {ranked[-1]!r}.", hint))
    steps = np.where(has_steps & (runs == ranked[-1]), steps, np.nan)
    return steps, wanted & ~is_baseline, notices
