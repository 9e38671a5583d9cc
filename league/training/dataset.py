"""Reads the games of a league, or of record files, for supervised learning."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple

import numpy as np

from goleague.league.io.imports import as_league, game_of_files, game_of_records
from goleague.league.store.locations import find_league
from goleague.league.store.reader import Reader, read_league
from goleague.league.store.schema import HANDICAP, IMPORTED
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.training.examples import TrainingGame

_HELD_OUT_ONE_IN = 20


class DatasetVersion(NamedTuple):
    """Which games a run began with. It keeps to those, however the league grows."""

    last_game: int
    digest: str


class Dataset(NamedTuple):
    """The games to learn from and to test on, and the rules that most of them have."""

    game: Game
    training: list[TrainingGame]
    held_out: list[TrainingGame]
    version: DatasetVersion
    warnings: Sequence[str] = ()
    """They say what was left out of record files."""


def game_of_source(source: str | os.PathLike[str]) -> str:
    """Return the name of the game that `read_dataset` would find, without reading any record."""
    if _is_records(path := Path(source)):
        return game_of_files([path]).name
    with read_league(source) as reader:
        return reader.game.name


def read_dataset(
    league: str | os.PathLike[str],
    teachers: Sequence[str],
    size: int | None,
    version: DatasetVersion | None = None,
) -> Dataset:
    """Read the moves of the teachers, or of everyone, on the given board or else the commonest.

    A game is held out by its fingerprint, so that no repeat of it is trained on.
    """
    with _opened(league) as (reader, warnings):
        names = set(reader.descriptions())
        if absent := [name for name in teachers if name not in names]:
            raise LeagueError(
                f"teacher {absent[0]!r} is not a player of {league}. `league games` lists them."
            )
        last_game = version.last_game if version else reader.last_game()
        games = [
            (played, row["fingerprint"] % _HELD_OUT_ONE_IN == 0)
            for row in reader.whole_games()
            if row["id"] <= last_game and size in (None, row["size"])
            if row["source"] != HANDICAP
            if row["source"] == IMPORTED or (row["winner"] and row["ending"] != "forfeit")
            if (played := _training_game(reader, row, teachers)).is_example.any()
        ]
    size = size or (mode(played.game.size for played, _ in games) if games else None)
    games = [(played, is_held) for played, is_held in games if played.game.size == size]
    training = [played for played, is_held in games if not is_held]
    held_out = [played for played, is_held in games if is_held]
    if not (training and held_out):
        board = f" on {size}×{size}" if size else ""
        raise LeagueError(
            f"{league} has {len(games):,} games{board} to learn from, too few to hold one in "
            f"{_HELD_OUT_ONE_IN} out. Add some thousands with `league import` or "
            "`league match A B --out LEAGUE`."
        )
    digest = hashlib.sha256(b"".join(played.moves.tobytes() for played in training)).hexdigest()
    if version and digest != version.digest:
        raise LeagueError(
            f"{league} does not have the games that this run has been learning. Give the --source "
            "that it began with, or another --out."
        )
    game = mode(played.game for played, _ in games)
    return Dataset(game, training, held_out, DatasetVersion(last_game, digest), warnings)


def _is_records(path: Path) -> bool:
    return not find_league(path) and (path.is_file() or game_of_records(path) is not None)


@contextmanager
def _opened(source: str | os.PathLike[str]) -> Iterator[tuple[Reader, list[str]]]:
    if _is_records(path := Path(source)):
        with as_league([path], False) as (folder, warnings), read_league(folder) as reader:
            yield reader, warnings
    else:
        with read_league(source) as reader:
            yield reader, []


def _training_game(reader: Reader, row: Mapping[str, Any], teachers: Sequence[str]) -> TrainingGame:
    record = reader.record(row).unedited()
    black, white = (not teachers or row[side] in teachers for side in ("black", "white"))
    is_example = np.where(record.colours == BLACK, black, white)
    is_example[: record.book_moves] = False
    if row["source"] != IMPORTED:
        is_scored, wins = record.margin is not None, row["notes"]["win"]
        game, unusual = reader.rules_of(row), record if record.start else None
        winner = None if record.ending == "time" else record.winner
        return TrainingGame(
            game, record.moves, winner, is_scored, wins, is_example, imported=unusual
        )
    return TrainingGame(
        reader.game.for_record(record),
        record.moves,
        None if record.ending in ("forfeit", "time") else record.winner,
        is_scored=False,  # People stop before the board itself shows the score.
        wins=np.full(len(record.moves), np.nan),
        is_example=is_example,
        imported=record,
    )
