"""How each checkpoint evaluates one position, and a line from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from goleague.analysis.diagram import Diagram
from goleague.analysis.game_analysis import GameAnalysis, analysis_of
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import Array, GameRecord

if TYPE_CHECKING:
    from goleague.selfplay.players.analyzer import RawEval

_CANDIDATES, _LONGEST_LINE = 6, 100


@dataclass(frozen=True, kw_only=True)
class Opinions:
    """The result of `league ask`.

    Chances and leads are those of `to_play`. A move's probability includes its mirror images.
    """

    size: int
    stones: str
    """The position as text. In Go it is `B`, `W` or `.` for each point, row by row from the top.

    In chess it is the FEN, and in shogi the SFEN.
    """
    to_play: str
    line: str
    """The line's key. It is empty if only the position was asked about."""
    checkpoints: pl.DataFrame
    moves: pl.DataFrame
    """For each checkpoint, the `probability` of each `move` of the line, or of the likeliest."""
    warnings: tuple[str, ...] = ()
    line_text: str = field(repr=False, metadata={"json": False})
    diagram: Diagram = field(repr=False, metadata={"json": False})
    analysis: GameAnalysis = field(repr=False, metadata={"json": False})

    def written(self, column: str) -> str:
        """Return the column that has those moves as people write them: `san` in chess."""
        notation = self.analysis.notation
        return f"{column}_{notation}".removeprefix("move_") if notation else column


class PositionQuery:
    """The position at the end of `start` and a written `line` from it, which may be empty."""

    def __init__(self, game: Game, start: GameRecord, line: str, turn: int | None = None) -> None:
        """`turn` is who begins the line, if that is not the side to move."""
        self.game, self._start, self._first = game, start, len(start.moves)
        self._analysis = analysis_of(game)
        moves, colours = self._analysis.read_after(start, line, turn)
        if len(moves) > _LONGEST_LINE:
            raise LeagueError(f"A line has at most {_LONGEST_LINE} moves, not {len(moves):,}.")
        self._line, self._key = moves, self._analysis.line_key(moves, colours)
        self._replay = self._analysis.replay(
            start.extended(moves, colours), "The position and line"
        )
        self._replay.require_legal(self._first)
        is_over = self._replay.final_win is not None
        self.positions = self._replay.positions[self._first : -1 if is_over else None]
        """Those to evaluate: before each move of the line, and after it unless the game is over."""
        if not len(self.positions):
            raise LeagueError("The game is over in this position. Choose an earlier one.")

    def opinions(
        self, checkpoints: pl.DataFrame, evaluations: Sequence["RawEval"], warnings: tuple[str, ...]
    ) -> Opinions:
        """Put together each checkpoint's evaluation of `positions`."""
        first, to_play = self._policies(evaluations, 0), self._replay.to_play[self._first :]
        wins = np.array([evaluation.win for evaluation in evaluations])
        columns = {
            "win": wins[:, 0],
            "lead": [evaluation.lead[0] for evaluation in evaluations],
            "favourite": list(map(self.game.format_move, first.argmax(axis=1).tolist())),
            "favourite_probability": first.max(axis=1),
        }
        analysis, notation = self._analysis, self._analysis.notation
        if notation:
            favourites = first.argmax(axis=1).tolist()
            columns[f"favourite_{notation}"] = analysis.next_move_texts(self._start, favourites)
        if self.game.has_draws:
            columns["expected_score"] = columns["win"]
            columns["draw"] = [evaluation.draw[0] for evaluation in evaluations]
        if moves := self._line:
            texts = analysis.move_texts(self._replay.record)[self._first :]
            chances = np.column_stack(
                [
                    self._policies(evaluations, turn)[:, self._least_images(turn, np.array(move))]
                    for turn, move in enumerate(moves)
                ]
            )
            final_win = self._replay.final_win
            last = wins[:, -1] if final_win is None else np.full(len(wins), final_win)
            columns["probability"] = chances.prod(axis=1)
            columns["win_after"] = last if to_play[-1] == to_play[0] else 1 - last
        else:
            ranked = np.argsort(-first.max(axis=0), kind="stable")[:_CANDIDATES]
            moves = [move for move in ranked.tolist() if first[:, move].any()]
            chances, texts = first[:, moves], analysis.next_move_texts(self._start, moves)
        rows = [
            (name, turn + 1 if self._line else 1, self.game.format_move(move), chance)
            for name, row in zip(checkpoints["name"], chances.tolist(), strict=True)
            for turn, (move, chance) in enumerate(zip(moves, row, strict=True))
        ]
        table = pl.DataFrame(rows, ["name", "number", "move", "probability"], orient="row")
        if notation:
            table = table.with_columns(pl.Series(notation, texts * len(checkpoints)))
        return Opinions(
            size=self.game.size,
            stones=self._replay.describe(self._first),
            to_play=".BW"[to_play[0]],
            line=self._key,
            checkpoints=checkpoints.hstack(pl.DataFrame(columns).fill_nan(None)),
            moves=table,
            warnings=warnings,
            line_text=analysis.text_after(self._start, self._key, int(to_play[0])),
            diagram=analysis.line_diagram(self._key, self._start),
            analysis=analysis,
        )

    def _policies(self, evaluations: Sequence["RawEval"], turn: int) -> Array:
        """Return [checkpoints, moves], where equivalent moves are added up in one of them."""
        least = self._least_images(turn, evaluations[0].moves[turn].clip(min=0))
        return np.array([np.bincount(least, it.policy[turn]) for it in evaluations]).clip(max=1)

    def _least_images(self, turn: int, moves: Array) -> Array:
        """Return for each move the equivalent one by which lists of openings would name it."""
        if (symmetries := self._replay.symmetries_of(self._first + turn)) is None:
            return moves
        every = range(symmetries.shape[1])
        tokenizer, images = self._analysis.tokenizer(in_corners=False), symmetries[:, moves]
        tokens = tokenizer.encode(every, [self.game.first_side] * len(every))
        least: Array = np.take_along_axis(images, tokens[images].argmin(0, keepdims=True), 0)[0]
        return least
