"""`league ask` and `league accuracy`, which question every checkpoint and play no games."""

import os
from typing import Annotated

import numpy as np
import polars as pl

from goleague.analysis.accuracy import Accuracy, sample_positions
from goleague.analysis.game_analysis import analysis_of
from goleague.analysis.opinions import Opinions, PositionQuery
from goleague.league.queries.checkpoint_set import (
    CheckpointSet,
    ProgressCallback,
    find_checkpoint_set,
    no_progress,
)
from goleague.league.queries.selection import (
    GameFiles,
    open_games,
    select_records,
    select_reference,
)
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.core.validation import Range, check, validated_call
from goleague.selfplay.networks.live_modules import TorchModule, takes_modules
from goleague.selfplay.networks.loader import Loader, UserFunction


@takes_modules
def ask(
    checkpoints: str | os.PathLike[str] | TorchModule,
    line: str = "",
    *,
    moves: str = "",
    sgf: str | os.PathLike[str] | None = None,
    at: int | None = None,
    size: int | None = None,
    komi: float | None = None,
    every: int = 1,
    loader: UserFunction | None = None,
    encoding: UserFunction | None = None,
    heads: str | None = None,
    device: str = "auto",
    progress: ProgressCallback = no_progress,
) -> Opinions:
    """Return each checkpoint's value of a position, and its probability of playing `line` there.

    `checkpoints` is a league, a pool or one file. The position is the one after `moves`, or the
    one before move `at` of the record in the file `sgf`. The line is then that move, unless
    another is given.
    """
    networks = find_checkpoint_set(checkpoints, Loader.of(loader, encoding, heads), every)
    if (sgf is None and at is not None) or (sgf is not None and moves):
        raise LeagueError("Give the position either with --moves, or with --sgf FILE and --at N.")
    if sgf is None:
        analysis = analysis_of(game := networks.rules(size, komi))
        start = analysis.extend(GameRecord.of(game), moves)
        analysis.replay(start, "The position and line").require_legal(0)
        return opinions_of(networks, PositionQuery(game, start, line), device, progress)
    with open_games(sgf, networks.game.name) as files:
        ((source, record),) = select_records(files, (), most=1)
    if size not in (None, record.size):
        raise LeagueError(f"{source} is on {record.size}×{record.size}.", "Leave out --size.")
    check("at", at, Annotated[int | None, Range(1, len(record.moves))])
    analysis = analysis_of(networks.rules(record.size, None))
    game = networks.game.with_rules(analysis.game_of(record), komi=komi)
    played = len(record.moves) if at is None else at - 1
    if at is not None and not line:
        line = analysis.line_key(
            record.moves[played:at].tolist(), record.colours[played:at].tolist()
        )
    query = PositionQuery(game, record.first(played), line, record.turn_at(played, game.first_side))
    return opinions_of(networks, query, device, progress)


def opinions_of(
    networks: CheckpointSet,
    query: PositionQuery,
    device: str,
    progress: ProgressCallback = no_progress,
) -> Opinions:
    table, evaluations = networks.ask_each(
        query.game, device, lambda analyzer: analyzer.evaluate(query.positions), progress
    )
    return query.opinions(table, evaluations, networks.warnings)


@takes_modules
@validated_call
def accuracy(
    checkpoints: str | os.PathLike[str] | TorchModule,
    reference: GameFiles,
    *,
    positions: Annotated[int, Range(1, 50_000)] = 2000,
    size: int | None = None,
    every: int = 1,
    loader: UserFunction | None = None,
    encoding: UserFunction | None = None,
    heads: str | None = None,
    device: str = "auto",
    progress: ProgressCallback = no_progress,
) -> Accuracy:
    """Measure how well each checkpoint, without search, predicts the games of `reference`.

    `checkpoints` is a league, which adds their Elo; or a pool, or one file.
    """
    networks = find_checkpoint_set(checkpoints, Loader.of(loader, encoding, heads), every)
    game = networks.rules(size, None)
    return measure_accuracy(networks, game, reference, positions, device, progress)


def measure_accuracy(
    networks: CheckpointSet,
    game: Game,
    reference: GameFiles,
    positions: int,
    device: str,
    progress: ProgressCallback = no_progress,
) -> Accuracy:
    corpus = select_reference(reference, game)
    sample = sample_positions(corpus, game, positions)
    table, rows = networks.ask_each(
        game,
        device,
        lambda analyzer: sample.measure(analyzer.evaluate(sample.positions, is_averaged=False)),
        progress,
    )
    return Accuracy(
        size=game.size,
        games=len(np.unique(sample.game)),
        positions=len(sample.game),
        checkpoints=table.hstack(pl.concat(rows)),
        warnings=(*corpus.warnings, *networks.warnings),
    )
