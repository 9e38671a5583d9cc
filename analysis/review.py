"""One network's evaluation of every move of a game."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from goleague.analysis.formatting import counted
from goleague.analysis.game_analysis import GameAnalysis, analysis_of
from goleague.analysis.key_moves import UNEXPECTED
from goleague.analysis.replay import Replay
from goleague.selfplay.core.colours import BLACK, COLOUR_NAMES, WHITE
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import SIDES, Annotation, GameRecord, chance
from goleague.selfplay.core.notes import blank_notes
from goleague.selfplay.core.record_format import RecordFormat

if TYPE_CHECKING:
    from goleague.selfplay.players.analyzer import Analyzer, SearchEval

MISTAKE = 0.05
"""A move is a mistake if it lowers the chance of winning by at least this."""
_SCHEMA: dict[str, Any] = {
    **{"number": pl.Int64, "colour": pl.String, "player": pl.String, "move": pl.String},
    **dict.fromkeys(["prior", "win", "lead", "black_win", "loss", "points_lost"], pl.Float64),
    "better": pl.String,
}


@dataclass(frozen=True, kw_only=True)
class Review:
    """The result of `league review`."""

    network: str
    visits: int
    games: pl.DataFrame
    """`game`, counted from 1, with its `source`, `black`, `white`, `winner` and `komi`."""
    moves: pl.DataFrame
    """`win` and `lead` are the mover's after the move. Rank 1 in `surprise` is the least likely.

    Chess and shogi also have `move_number`, `expected_score`, `draw`, `mate` and `better_mate`, and
    the move and the better line in their own notation, as `san` and `better_san`.
    """
    mistakes: pl.DataFrame
    surprises: pl.DataFrame
    """Both are rows of `moves`: each game's largest losses, and its unlikeliest sound moves."""
    out: Path | None = None
    warnings: tuple[str, ...] = ()
    analysis: GameAnalysis = field(repr=False, metadata={"json": False})

    def players(self, game: Mapping[str, Any]) -> str:
        """Name those of a row of `games`, with the side that moves first before the other."""
        names = [f"{game[side] or side.title()} ({side[0].upper()})" for side in SIDES]
        return " against ".join(names if self.analysis.game.first_side == BLACK else names[::-1])

    def move_name(self, row: Mapping[str, Any]) -> str:
        if notation := self.analysis.notation:
            return f"{row['move_number']} {row[notation]}"
        return f"{row['number']} {row['colour']} {row['move']}"

    def better_line(self, row: Mapping[str, Any], moves: int) -> str:
        """Return the first moves of a row's better line, as people write them."""
        notation = self.analysis.notation
        return " ".join(row[f"better_{notation}" if notation else "better"].split()[:moves])

    def describe_mates(self, row: Mapping[str, Any]) -> str:
        """Say which proven win a mistake allows or misses."""
        missed, allowed = row.get("better_mate") or 0, -(row.get("mate") or 0)
        texts = [f"misses {self._forced_win(missed)}"] * (missed > 0)
        return " and ".join(texts + [f"allows {self._forced_win(allowed - 1)}"] * (allowed > 0))

    def _forced_win(self, plies: int) -> str:
        """A win that follows the loser's own move, as a declaration does, is no mate."""
        if plies % 2 == 0:
            return "a forced win"
        return f"mate in {(plies + 1) // 2 if self.analysis.counts_plies else plies}"


def evaluate_moves(
    replay: Replay, analyzer: "Analyzer", visits: int, on_position: Callable[[], object]
) -> pl.DataFrame:
    """Search every position of a game, and return a row for each move."""
    from goleague.selfplay.players.analyzer import SearchEval

    record, format_move, is_over = (
        replay.record,
        replay.game.format_move,
        replay.final_win is not None,
    )
    searched: list[SearchEval] = []
    for evaluation in analyzer.search(replay.positions[: -1 if is_over else None], visits):
        searched.append(evaluation)
        on_position()
    if replay.final_win is not None:
        is_drawn = float(replay.final_win == 0.5)
        searched.append(SearchEval(replay.final_win, np.nan, [], is_drawn))
        on_position()
    raw = analyzer.evaluate(replay.positions[:-1])
    priors = (raw.policy * (raw.moves == record.moves[:, None])).sum(axis=1)
    rows, edits = [], record.edits_by_move()
    for index, move in enumerate(record.moves.tolist()):
        (win_before, lead_before, best_line, *_), (win, lead, *_) = searched[index : index + 2]
        is_black = record.colours[index] == BLACK
        if replay.to_play[index + 1] != record.colours[index]:
            win, lead = 1 - win, -lead
        is_best = best_line[0] == move
        # A drop after the search's own choice is noise, and one after an edit is not the move's.
        may_lose = not is_best and index + 1 not in edits
        losses = (np.maximum(0, loss) * may_lose for loss in (win_before - win, lead_before - lead))
        better = None if is_best else " ".join(map(format_move, best_line))
        mover = ("B", record.black) if is_black else ("W", record.white)
        figures = priors[index], win, lead, win if is_black else 1 - win, *losses
        rows.append((index + 1, *mover, format_move(move), *figures, better))
    table = pl.DataFrame(rows, _SCHEMA, orient="row")
    if replay.game.has_draws:
        table = table.with_columns(expected_score="win")
    return table.with_columns(**_games_own_columns(replay, searched)).fill_nan(None)


def _games_own_columns(replay: Replay, searched: Sequence["SearchEval"]) -> dict[str, pl.Series]:
    """Return the columns that only a game with its own notation, with draws or with mates has."""
    game, record, analysis = replay.game, replay.record, analysis_of(replay.game)
    columns: dict[str, pl.Series] = {}
    before, after = searched[:-1], searched[1:]
    differs = [it.line[0] != move for it, move in zip(before, record.moves.tolist(), strict=True)]
    if notation := analysis.notation:
        better = [
            " ".join(analysis.move_texts(_with_line(record, index, it.line))[index:])
            if differs[index]
            else None
            for index, it in enumerate(before)
        ]
        columns["move_number"] = pl.Series(analysis.move_numbers(record))
        columns[notation] = pl.Series(analysis.move_texts(record))
        columns[f"better_{notation}"] = pl.Series(better, dtype=pl.String)
    if game.has_draws:
        columns["draw"] = pl.Series([it.draw for it in after], dtype=pl.Float64)
    if game.search_constants.proves_mates:
        mates = [-(it.mate + int(np.sign(it.mate))) or None for it in after]
        if replay.final_win in (0, 1):
            mates[-1] = -1 if replay.final_win else 1
        missed = [it.mate * differs[index] or None for index, it in enumerate(before)]
        columns["mate"] = pl.Series(mates, dtype=pl.Int64)
        columns["better_mate"] = pl.Series(missed, dtype=pl.Int64)
    return columns


def _with_line(record: GameRecord, index: int, line: Sequence[int]) -> GameRecord:
    """Return the record with a line in place of its moves from that index on."""
    mover = int(record.colours[index])
    colours = np.resize([mover, BLACK + WHITE - mover], len(line)).tolist()
    return record.first(index).extended(line, colours)


def rank_moves(
    games: Sequence[pl.DataFrame], top: int, pass_text: str | None = None
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Return the `moves`, `mistakes` and `surprises` of a Review, from each game's evaluations.

    `pass_text` is how the game writes a pass, which is never a surprise.
    """
    moves = pl.concat(
        game.select(pl.lit(number, pl.Int64).alias("game"), pl.all())
        for number, game in enumerate(games, start=1)
    )
    prior = pl.when(pl.col("move").ne_missing(pass_text)).then("prior")
    moves = moves.with_columns(surprise=prior.rank("min").cast(pl.Int64))
    is_mistake, is_top = pl.col("loss") >= MISTAKE, pl.int_range(pl.len()).over("game") < top
    mistakes = moves.filter(is_mistake).sort("loss", descending=True, maintain_order=True)
    is_open = pl.col("win").is_between(MISTAKE, 1 - MISTAKE)  # In a decided game no move loses.
    surprises = moves.filter(~is_mistake, is_open, prior < UNEXPECTED)
    surprises = surprises.sort("prior", maintain_order=True)
    return moves, mistakes.filter(is_top), surprises.filter(is_top)


def annotate(
    game: Game, record: GameRecord, number: int, review: Review, writer: RecordFormat
) -> bytes:
    """Write the review's game with that number, with the review's evaluations on its moves."""
    moves, notes = review.moves.filter(game=number), blank_notes(len(record.moves))
    for name in {"win", "lead", "prior", "draw", "mate"}.intersection(moves.columns):
        notes[name] = moves[name].fill_null(0 if name == "mate" else np.nan).to_numpy()
    notes["visits"] = review.visits
    annotations, verb = {}, "scores" if game.has_draws else "wins"

    def name_of(row: Mapping[str, Any]) -> str:
        return review.move_name(row) if review.analysis.notation else f"move {row['number']}"

    reasons = [f"reviewed by {review.network}, with {counted(review.visits, 'visit')} a move."]
    for row in review.mistakes.filter(game=number).iter_rows(named=True):
        mover = COLOUR_NAMES[record.colours[row["number"] - 1]]
        points = f" and {row['points_lost']:.1f} points" if row["points_lost"] else ""
        cost = ", and ".join(
            filter(None, [f"{row['loss']:.0%}{points}", review.describe_mates(row)])
        )
        text = f"it costs {mover} {cost}. Better is {review.better_line(row, 1)}."
        annotations[row["number"] - 1] = Annotation(
            [f"Mistake: {text}"],
            is_marked=True,
            is_mistake=True,
            better=list(map(game.parse_move, row["better"].split())),
            on_better=f"Better: {mover} {verb} {row['win'] + row['loss']:.1%}.",
        )
        reasons.append(f"{name_of(row)} is a mistake: {text}")
    for row in review.surprises.filter(game=number).iter_rows(named=True):
        text = f"the policy gives it {chance(row['prior'])}, and it is not a mistake."
        annotations[row["number"] - 1] = Annotation([f"Surprise: {text}"], is_marked=True)
        reasons.append(f"{name_of(row)} is a surprise: {text}")
    if opening := review.analysis.opening_of(record):
        record = writer.with_opening(record, opening.eco, opening.name)
    return writer.write(replace(record, notes=notes), reasons, annotations)
