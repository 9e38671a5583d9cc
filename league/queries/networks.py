"""`league ask` and `league accuracy`: questions for every checkpoint, with no games played."""

import os

import numpy as np
import polars as pl

from goleague.analysis.accuracy import Accuracy, sample_positions
from goleague.analysis.go.keys import parse_line
from goleague.analysis.opinions import Opinions, PositionQuery
from goleague.league.queries.checkpoint_set import (
    CheckpointSet,
    Progress,
    find_checkpoint_set,
    silently,
)
from goleague.league.queries.records import positions_in, read_records, rules_of
from goleague.league.queries.selection import Collection, select_reference
from goleague.selfplay.core.checks import require_range
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import Array, GameRecord
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import to_sgf_point, to_vertex
from goleague.selfplay.games.go.rules.state import legal_mask, unpad
from goleague.selfplay.players.analyzer import RawEval

_LONGEST_LINE = 100


def ask(
    checkpoints: str | os.PathLike[str],
    line: str = "",
    *,
    moves: str = "",
    sgf: str | os.PathLike[str] | None = None,
    at: int | None = None,
    size: int | None = None,
    komi: float | None = None,
    every: int = 1,
    loader: str | None = None,
    device: str = "auto",
    progress: Progress = silently,
) -> Opinions:
    """Each checkpoint's value of a position, and its probability of playing a `line` from there.

    `checkpoints` is a league, a pool or one file. The position is the one after `moves`, or the
    one before move `at` of an `sgf` game; the line is then that move, unless another is given.
    """
    panel = find_checkpoint_set(checkpoints, loader, every)
    if (sgf is None and at is not None) or (sgf is not None and moves):
        raise LeagueError("Give the position either with --moves, or with --sgf FILE and --at N.")
    if sgf is None:
        rules = panel.rules(size, komi)
        game = start = GameRecord.of(rules).extended(*parse_line(moves, rules.size))
        _legal_positions(start, rules, 0)
    else:
        source, game = read_records(sgf, most=1)[0][0]
        rules = rules_of(game, panel.rules(game.size, None), komi)
        if size not in (None, game.size):
            raise LeagueError(f"{source} is on {game.size}×{game.size}. Leave out --size.")
        require_range("at", at, 1, len(game.moves))
        start = game.first(len(game.moves) if at is None else at - 1)
        line = line or ("" if at is None else _key(game.first(at), at - 1))
    return inquire(
        panel, rules, start, game.turn_at(len(start.moves), Go.first_side), line, device, progress
    )


def inquire(
    panel: CheckpointSet,
    rules: Go,
    start: GameRecord,
    turn: int,
    line: str,
    device: str,
    progress: Progress = silently,
) -> Opinions:
    whole, played = start.extended(*parse_line(line, start.size, turn)), len(start.moves)
    require_range("the length of a line", len(whole.moves) - played, 0, _LONGEST_LINE)
    # With no line, a pass says whose turn it is.
    asked = (
        whole
        if len(whole.moves) > played
        else start.extended(*parse_line("pass", start.size, turn))
    )
    positions = _legal_positions(asked, rules, played)[played : len(whole.moves) + 1]
    stones = unpad(positions["board"]["stones"], rules.size).reshape(len(positions), -1)
    inquiry = PositionQuery(rules.size, stones, positions["to_play"], whole.moves[played:].tolist())
    table, glances = panel.consult(rules, device, lambda it: it.glance(positions), progress)
    answers, by_move = inquiry.answers(table["name"].to_list(), glances)
    return Opinions(
        size=rules.size,
        stones="".join(".BW"[stone] for stone in stones[0]),
        to_play=".BW"[positions["to_play"][0]],
        line=_key(whole, played),
        checkpoints=table.hstack(answers),
        moves=by_move,
        warnings=panel.warnings,
    )


def glance_at(panel: CheckpointSet, start: GameRecord, line: str, device: str) -> RawEval:
    """The first checkpoint's, at the end of the line."""
    rules = rules_of(start, panel.rules(start.size, None), None)
    whole = start.extended(
        *parse_line(line, start.size, start.turn_at(len(start.moves), Go.first_side))
    )
    asked = whole.extended(
        *parse_line("pass", whole.size, whole.turn_at(len(whole.moves), Go.first_side))
    )
    position = _legal_positions(asked, rules, len(start.moves))[-2:-1]
    return panel.consult(rules, device, lambda it: it.glance(position), silently)[1][0]


def accuracy(
    checkpoints: str | os.PathLike[str],
    reference: Collection,
    *,
    positions: int = 2000,
    size: int | None = None,
    every: int = 1,
    loader: str | None = None,
    device: str = "auto",
    progress: Progress = silently,
) -> Accuracy:
    """How well each checkpoint predicts the moves and results of the `reference`, without search.

    `checkpoints` is a league, which adds their Elo; or a pool, or one file.
    """
    require_range("positions", positions, 1, 50_000)
    panel = find_checkpoint_set(checkpoints, loader, every)
    return examine(panel, panel.rules(size, None), reference, positions, device, progress)


def examine(
    panel: CheckpointSet,
    rules: Go,
    reference: Collection,
    positions: int,
    device: str,
    progress: Progress = silently,
) -> Accuracy:
    corpus = select_reference(reference, rules.size)
    exam = sample_positions(corpus, rules, positions)
    table, marks = panel.consult(
        rules, device, lambda it: exam.marks(it.glance(exam.positions, is_averaged=False)), progress
    )
    return Accuracy(
        size=rules.size,
        games=len(np.unique(exam.game)),
        positions=len(exam.game),
        checkpoints=table.hstack(pl.concat(marks)),
        warnings=(*corpus.warnings, *panel.warnings),
    )


def _legal_positions(game: GameRecord, rules: Go, recorded: int) -> Array:
    """The first moves are `recorded`, and may have been played under other rules."""
    positions = positions_in(game, rules, "The position and line")
    for index, move in enumerate(game.moves[recorded:].tolist(), start=recorded):
        if not legal_mask(positions[index])[move]:
            vertex = to_vertex(move, rules.size)
            raise LeagueError(f"Move {index + 1}, {vertex}, is illegal there. Give another.")
    return positions


def _key(game: GameRecord, start: int) -> str:
    turns = zip(game.colours[start:], game.moves[start:].tolist(), strict=True)
    return ";".join(f"{'.BW'[colour]}[{to_sgf_point(move, game.size)}]" for colour, move in turns)
