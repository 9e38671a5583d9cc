"""How well a network predicts the moves and results of a collection."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from goleague.analysis.corpus import BLACKS_POINTS, IS_PLAYED_OUT, Corpus
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import Array
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.ruleset import nearest_komi

if TYPE_CHECKING:
    from goleague.selfplay.players.analyzer import RawEval

MEASURES = ("moves", "log_loss", "results", "value_error")
_LEAST_PROBABILITY = 1e-9


@dataclass(frozen=True, kw_only=True)
class Accuracy:
    size: int
    games: int
    positions: int
    """Every checkpoint is shown the same."""
    checkpoints: pl.DataFrame
    """With `moves`, `log_loss`, `results` and `value_error`, and a column `…_se` for each."""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class PositionSample:
    """Each array is by position."""

    positions: Array
    game: Array
    move: Array
    result: Array
    """The mover's points, or NaN."""

    def marks(self, glance: "RawEval") -> pl.DataFrame:
        """One row. A win counts 1 and a loss −1 in `value_error`, as in the AlphaGo Zero paper."""
        chance = glance.policy[np.arange(len(self.move)), self.move]
        is_decisive = np.abs(self.result - 0.5) > 0
        each = {
            "moves": 1.0 * (glance.policy.argmax(axis=1) == self.move),
            "log_loss": -np.log(chance.clip(min=_LEAST_PROBABILITY)),
            "results": np.where(is_decisive, (glance.win > 0.5) == self.result, np.nan),
            "value_error": (2 * (glance.win - self.result)) ** 2,
        }
        table = pl.DataFrame(each, nan_to_null=True).with_columns(game=self.game)
        return table.select(column for name in MEASURES for column in _mean_and_error(name))


def _mean_and_error(name: str) -> tuple[pl.Expr, pl.Expr]:
    """The positions of one game are no independent evidence, so their residuals are summed."""
    value, game = pl.col(name), pl.col("game")
    squares = (value - value.mean()) * (
        value.sum().over(game) - value.count().over(game) * value.mean()
    )
    games = game.filter(value.is_not_null()).n_unique().cast(pl.Float64)
    error = (squares.sum().clip(0) * games / (games - 1)).sqrt() / value.count()
    return value.mean(), pl.when(games > 1).then(error).alias(f"{name}_se")


def sample_positions(corpus: Corpus, rules: Go, count: int) -> PositionSample:
    """Moves drawn evenly, and the same each time. None is a pass, from a book, or in a bad game.

    A position has its game's komi, or that of the `rules` where that is unknown.
    """
    from goleague.selfplay.games.go.rules.position import POSITION
    from goleague.selfplay.games.go.rules.replay import positions_of, replay

    games, table = corpus.games, corpus.table
    (game_of, turn), booked = games.places(), table["book_moves"].to_numpy()
    is_sound = np.concatenate([replay(part)[1] == 0 for _, part in games.parts()])
    is_chosen = (games.moves < games.size**2) & (turn >= booked[game_of])
    if not len(eligible := np.flatnonzero(is_chosen & is_sound[game_of])):
        raise LeagueError("The reference has no move to predict. Give another --reference.")
    drawn = np.sort(np.random.default_rng(0).choice(eligible, min(count, len(eligible)), False))
    game, positions = game_of[drawn], np.empty(len(drawn), POSITION)
    for index in np.unique(game).tolist():
        here, komi = np.flatnonzero(game == index), table["komi"][index]
        own = rules if komi is None else replace(rules, komi=nearest_komi(komi))
        positions[here] = positions_of(own, *games.game(index))[turn[drawn[here]]]
    for_black = (
        table.select(pl.when(IS_PLAYED_OUT).then(BLACKS_POINTS)).to_series().to_numpy()[game]
    )
    result = np.where(games.colours[drawn] == BLACK, for_black, 1 - for_black)
    return PositionSample(positions, game, games.moves[drawn], result)
