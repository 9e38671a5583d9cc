"""A league's games as lessons for supervised learning."""

import hashlib
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from goleague.league.store.reader import read_league
from goleague.selfplay.errors import LeagueError
from goleague.selfplay.go.rules import Rules
from goleague.selfplay.training.examples import Lesson

_HELD_OUT_ONE_IN = 20


class Edition(NamedTuple):
    """Which games a run began with. It keeps to those, however the league grows."""

    last_game: int
    digest: str


class Syllabus(NamedTuple):
    rules: Rules
    lessons: list[Lesson]
    held_out: list[Lesson]
    edition: Edition


def read_syllabus(
    league: str | os.PathLike[str],
    teachers: Sequence[str],
    size: int | None,
    edition: Edition | None = None,
) -> Syllabus:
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
            if game["winner"] and game["ending"] != "forfeit" and size in (None, game["size"])
            if (lesson := _lesson(game, teachers)).is_taught.any()
        ]
    boards = Counter(lesson.rules for lesson, _ in games)
    rules = boards.most_common(1)[0][0] if boards else None
    games = [game for game in games if rules and game[0].rules.size == rules.size]
    lessons, held_out = ([g for g, is_held in games if is_held == kind] for kind in (False, True))
    if not (rules and lessons and held_out):
        board = f" on {size}×{size}" if size else ""
        raise LeagueError(
            f"{league} has {len(games):,} games{board} to learn from, too few to hold one in "
            f"{_HELD_OUT_ONE_IN} out. Play some thousands with `league match A B --out LEAGUE`."
        )
    digest = hashlib.sha256(b"".join(lesson.moves.tobytes() for lesson in lessons)).hexdigest()
    if edition and digest != edition.digest:
        raise LeagueError(
            f"{league} does not have the games that this run has been learning. Give the --source "
            "that it began with, or another --out."
        )
    return Syllabus(rules, lessons, held_out, Edition(last_game, digest))


def _lesson(game: Mapping[str, Any], teachers: Sequence[str]) -> Lesson:
    turns = np.arange(len(game["moves"]))
    teaches = np.array([not teachers or game[side] in teachers for side in ("black", "white")])
    return Lesson(
        Rules(game["size"], game["komi"], game["ko"], bool(game["suicide"])),
        game["moves"],
        game["winner"],
        is_counted=game["margin"] is not None,
        wins=game["notes"]["win"],
        is_taught=teaches[turns % 2] & (turns >= game["book_moves"]),
    )
