"""`league ask` and `league accuracy`, which question every checkpoint and play no games."""

import os
from collections.abc import Mapping
from contextlib import suppress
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
    game_in,
    open_games,
    require_playable,
    select_records,
    select_reference,
)
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.core.validation import Range, check, validated_call
from goleague.selfplay.networks.live_modules import TorchModule, takes_modules
from goleague.selfplay.networks.loader import Loader, UserFunction
from goleague.selfplay.networks.trained_rules import game_of_notation


@takes_modules
def ask(
    checkpoints: str | os.PathLike[str] | TorchModule,
    line: str = "",
    *,
    moves: str = "",
    fen: str | None = None,
    sfen: str | None = None,
    sgf: str | os.PathLike[str] | None = None,
    at: int | None = None,
    game: str | None = None,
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

    `checkpoints` is a league, a pool or one file. The position is the one after `moves`, which
    may follow a `fen` or an `sfen`. Or it is the one before move `at` of the record in the file
    `sgf`, which may be in any game's format. The line is then that move, unless another is given.

    `game` is needed only where neither the checkpoints nor the position tell it.
    """
    starts = {name: text for name, text in (("FEN", fen), ("SFEN", sfen)) if text is not None}
    if len(starts) > 1 or (at is not None if sgf is None else moves or starts):
        raise LeagueError(
            "Give the position either with --moves, or with --sgf FILE and --at N. One of --fen "
            "and --sfen may go with --moves, and --pgn, --csa and --kif are --sgf."
        )
    usual = game or (_game_of(sgf) if sgf else next(map(game_of_notation, starts), None))
    networks = find_checkpoint_set(checkpoints, Loader.of(loader, encoding, heads), every, usual)
    if game not in (None, networks.game.name):
        raise LeagueError(f"{checkpoints} plays {networks.game.name}.", "Leave out --game.")
    if sgf is None:
        analysis = analysis_of(rules := networks.rules(size, komi))
        start = analysis.extend(GameRecord.of(rules, start=_start(rules, starts)), moves)
        analysis.replay(start, "The position and line").require_legal(0)
        return opinions_of(networks, PositionQuery(rules, start, line), device, progress)
    require_playable(sgf, checkpoints, networks.game.name)
    with open_games(sgf, networks.game.name) as files:
        ((source, record),) = select_records(files, (), most=1)
    if size not in (None, record.size):
        raise LeagueError(f"{source} is on {record.size}×{record.size}.", "Leave out --size.")
    check("at", at, Annotated[int | None, Range(1, len(record.moves))])
    analysis = analysis_of(networks.rules(record.size, None))
    rules = networks.game.with_rules(analysis.game_of(record), komi=komi)
    played = len(record.moves) if at is None else at - 1
    if at is not None and not line:
        line = analysis.line_key(
            record.moves[played:at].tolist(), record.colours[played:at].tolist()
        )
    turn = record.turn_at(played, rules.first_side)
    query = PositionQuery(rules, record.first(played), line, turn)
    return opinions_of(networks, query, device, progress)


def _game_of(files: GameFiles) -> str | None:
    """A plug-in's records are not recognised, and whoever opens the files says what is wrong."""
    with suppress(LeagueError):
        return game_in(files).name
    return None


def _start(game: Game, starts: Mapping[str, str]) -> str | None:
    """`starts` has at most one text, under the name of its notation."""
    for notation, text in starts.items():
        try:
            return game.normal_start(text)
        except ValueError as error:
            flag = f"--{notation.lower()}"
            raise LeagueError(f"{flag} {str(text)[:100]!r} cannot be used: {error}.") from error
    return None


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
    opener = Loader.of(loader, encoding, heads)
    networks = find_checkpoint_set(checkpoints, opener, every, _game_of(reference))
    require_playable(reference, checkpoints, networks.game.name)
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
