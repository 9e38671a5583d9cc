"""A league's games as lessons for supervised learning."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from statistics import mode
from typing import Any, NamedTuple

import numpy as np

from goleague.league.store.reader import read_league
from goleague.league.store.rows import to_record
from goleague.league.store.schema import IMPORTED
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.ruleset import default_komi, nearest_komi
from goleague.selfplay.training.examples import TrainingGame

_HELD_OUT_ONE_IN = 20


class DatasetVersion(NamedTuple):
    """Which games a run began with. It keeps to those, however the league grows."""

    last_game: int
    digest: str


class Dataset(NamedTuple):
    rules: Go
    lessons: list[TrainingGame]
    held_out: list[TrainingGame]
    edition: DatasetVersion


def read_dataset(
    league: str | os.PathLike[str],
    teachers: Sequence[str],
    size: int | None,
    edition: DatasetVersion | None = None,
) -> Dataset:
    """The moves of the teachers, or of everyone, on the given board or else the commonest.

    A game is held out by its fingerprint, so that no repeat of it is trained on.
    """
    with read_league(league) as reader:
        names = set(reader.descriptions())
        if absent := [name for name in teachers if name not in names]:
            raise LeagueError(
                f"teacher {absent[0]!r} is no player of {league}. `league games` lists them."
            )
        last_game = edition.last_game if edition else reader.last_game()
        games = [
            (lesson, game["fingerprint"] % _HELD_OUT_ONE_IN == 0)
            for game in reader.whole_games()
            if game["id"] <= last_game
            if size in (None, game["size"])
            if game["source"] == IMPORTED or (game["winner"] and game["ending"] != "forfeit")
            if (lesson := _lesson(game, teachers)).is_taught.any()
        ]
    size = size or (mode(lesson.rules.size for lesson, _ in games) if games else None)
    games = [game for game in games if game[0].rules.size == size]
    rules = mode(lesson.rules for lesson, _ in games) if games else None
    lessons, held_out = ([g for g, is_held in games if is_held == kind] for kind in (False, True))
    if not (rules and lessons and held_out):
        board = f" on {size}×{size}" if size else ""
        raise LeagueError(
            f"{league} has {len(games):,} games{board} to learn from, too few to hold one in "
            f"{_HELD_OUT_ONE_IN} out. Add some thousands with `league import` or "
            "`league match A B --out LEAGUE`."
        )
    digest = hashlib.sha256(b"".join(lesson.moves.tobytes() for lesson in lessons)).hexdigest()
    if edition and digest != edition.digest:
        raise LeagueError(
            f"{league} does not have the games that this run has been learning. Give the --source "
            "that it began with, or another --out."
        )
    return Dataset(rules, lessons, held_out, DatasetVersion(last_game, digest))


def _lesson(game: Mapping[str, Any], teachers: Sequence[str]) -> TrainingGame:
    record, size = to_record(game, Go).unedited(), game["size"]
    teaches = np.array([not teachers or game[side] in teachers for side in ("black", "white")])
    is_taught = teaches[record.colours - BLACK] & (
        np.arange(len(record.moves)) >= record.book_moves
    )
    if game["source"] != IMPORTED:
        rules = Go(size, game["komi"], game["ko"], bool(game["suicide"]))
        is_counted = record.margin is not None
        return TrainingGame(
            rules, record.moves, record.winner, is_counted, game["notes"]["win"], is_taught
        )
    return TrainingGame(
        Go(size, default_komi(size) if record.komi is None else nearest_komi(record.komi)),
        record.moves,
        None if record.ending in ("forfeit", "time") else record.winner,
        is_counted=False,  # People leave dead stones on the board.
        wins=np.full(len(record.moves), np.nan),
        is_taught=is_taught,
        colours=record.colours,
        setup=record.setup,
    )
