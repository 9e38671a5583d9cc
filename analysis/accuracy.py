"""How well a network predicts the moves and results of some games."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from goleague.analysis.corpus import BLACK_SCORE, IS_PLAYED_OUT, Corpus
from goleague.analysis.game_analysis import analysis_of
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import Array, GameRecord

if TYPE_CHECKING:
    from goleague.selfplay.players.analyzer import RawEval

MEASURES = ("moves", "log_loss", "results", "value_error")
_LEAST_PROBABILITY = 1e-9


@dataclass(frozen=True, kw_only=True)
class Accuracy:
    """The result of `league accuracy`."""

    size: int
    games: int
    positions: int
    """Every checkpoint is shown the same positions."""
    checkpoints: pl.DataFrame
    """It has `moves`, `log_loss`, `results` and `value_error`, and a column `…_se` for each."""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class PositionSample:
    """Positions drawn from recorded games. Each array has one item for each position."""

    positions: Array
    game: Array
    """The index of its game."""
    move: Array
    """The move that was played."""
    result: Array
    """The mover's score in that game, or NaN."""

    def measure(self, evaluation: "RawEval") -> pl.DataFrame:
        """Return one row with each of MEASURES and its standard error.

        A win counts 1 and a loss −1 in `value_error`, as in the AlphaGo Zero paper.
        """
        moves, policy, win = evaluation.moves, evaluation.policy, evaluation.win
        probability = (policy * (moves == self.move[:, None])).sum(axis=1)
        favourite = moves[np.arange(len(moves)), policy.argmax(axis=1)]
        is_decisive = np.abs(self.result - 0.5) > 0
        by_position = {
            "moves": 1.0 * (favourite == self.move),
            "log_loss": -np.log(probability.clip(min=_LEAST_PROBABILITY)),
            "results": np.where(is_decisive, (win > 0.5) == self.result, np.nan),
            "value_error": (2 * (win - self.result)) ** 2,
        }
        table = pl.DataFrame(by_position, nan_to_null=True).with_columns(game=self.game)
        return table.select(column for name in MEASURES for column in _mean_and_error(name))


def _mean_and_error(name: str) -> tuple[pl.Expr, pl.Expr]:
    """The positions of one game are not independent, so the error sums their residuals by game."""
    value, game = pl.col(name), pl.col("game")
    squares = (value - value.mean()) * (
        value.sum().over(game) - value.count().over(game) * value.mean()
    )
    games = game.filter(value.is_not_null()).n_unique().cast(pl.Float64)
    error = (squares.sum().clip(0) * games / (games - 1)).sqrt() / value.count()
    return value.mean(), pl.when(games > 1).then(error).alias(f"{name}_se")


def sample_positions(corpus: Corpus, game: Game, count: int) -> PositionSample:
    """Draw moves evenly, and the same ones each time, but no passes and no moves from a book.

    A position is under the rules that its record states, and otherwise under those of `game`.
    """
    analysis, games, table = analysis_of(game), corpus.games, corpus.table
    (game_of, turn), book_moves = games.places(), table["book_moves"].to_numpy()
    is_chosen = (games.moves != game.pass_move) & (turn >= book_moves[game_of])
    if not len(eligible := np.flatnonzero(is_chosen & analysis.can_replay(games)[game_of])):
        raise LeagueError("The reference has no move to predict.", "Give another --reference.")
    drawn = np.sort(np.random.default_rng(0).choice(eligible, min(count, len(eligible)), False))
    indices, parts = game_of[drawn], []
    for index in np.unique(indices).tolist():
        moves, colours, setup = games.game(index)
        rules = {name: table[name][index] for name in ("komi", "handicap", "start")}
        record = GameRecord(size=game.size, moves=moves, colours=colours, setup=setup, **rules)
        source = f"Game {table['id'][index]} of the reference"
        replay = analysis_of(analysis.game_of(record)).replay(record, source)
        parts.append(replay.positions[turn[drawn[indices == index]]])
    scores = table.select(pl.when(IS_PLAYED_OUT).then(BLACK_SCORE)).to_series().to_numpy()[indices]
    result = np.where(games.colours[drawn] == BLACK, scores, 1 - scores)
    positions = np.concatenate(parts, dtype=parts[0].dtype)
    return PositionSample(positions, indices, games.moves[drawn], result)
