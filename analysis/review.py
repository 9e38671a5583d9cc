"""One network's evaluation of every move of a game."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from goleague.analysis.formatting import counted
from goleague.analysis.key_moves import UNEXPECTED
from goleague.analysis.replay import Replay
from goleague.selfplay.core.colours import BLACK, COLOUR_NAMES
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import Annotation, GameRecord, blank_notes, chance

if TYPE_CHECKING:
    from goleague.selfplay.players.analyzer import Analyzer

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
    """`win` and `lead` are the mover's after the move. Rank 1 in `surprise` is the least likely."""
    mistakes: pl.DataFrame
    surprises: pl.DataFrame
    """Both are rows of `moves`: each game's largest losses, and its unlikeliest sound moves."""
    out: Path | None = None
    warnings: tuple[str, ...] = ()


def evaluate_moves(
    replay: Replay, analyzer: "Analyzer", visits: int, on_position: Callable[[], object]
) -> pl.DataFrame:
    """Search every position of a game, and return a row for each move."""
    record, format_move, is_over = (
        replay.record,
        replay.game.format_move,
        replay.final_win is not None,
    )
    searched: list[tuple[float, float, list[int]]] = []
    for evaluation in analyzer.search(replay.positions[: -1 if is_over else None], visits):
        searched.append(evaluation)
        on_position()
    if replay.final_win is not None:
        searched.append((replay.final_win, np.nan, []))
        on_position()
    raw = analyzer.evaluate(replay.positions[:-1])
    priors = (raw.policy * (raw.moves == record.moves[:, None])).sum(axis=1)
    rows, edits = [], record.edits_by_move()
    for index, move in enumerate(record.moves.tolist()):
        (win_before, lead_before, best_line), (win, lead, _) = searched[index : index + 2]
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
    return pl.DataFrame(rows, _SCHEMA, orient="row").fill_nan(None)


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


def annotate(game: Game, record: GameRecord, number: int, review: Review) -> bytes:
    """Write the review's game with that number, with the review's evaluations on its moves."""
    moves, notes = review.moves.filter(game=number), blank_notes(len(record.moves))
    for name in ("win", "lead", "prior"):
        notes[name] = moves[name].to_numpy()
    notes["visits"] = review.visits
    annotations = {}
    reasons = [f"reviewed by {review.network}, with {counted(review.visits, 'visit')} a move."]
    for row in review.mistakes.filter(game=number).iter_rows(named=True):
        mover = COLOUR_NAMES[record.colours[row["number"] - 1]]
        points = f" and {row['points_lost']:.1f} points" if row["points_lost"] else ""
        text = f"it costs {mover} {row['loss']:.0%}{points}. Better is {row['better'].split()[0]}."
        annotations[row["number"] - 1] = Annotation(
            [f"Mistake: {text}"],
            is_marked=True,
            is_mistake=True,
            better=list(map(game.parse_move, row["better"].split())),
            on_better=f"Better: {mover} wins {row['win'] + row['loss']:.1%}.",
        )
        reasons.append(f"move {row['number']} is a mistake: {text}")
    for row in review.surprises.filter(game=number).iter_rows(named=True):
        text = f"the policy gives it {chance(row['prior'])}, and it is not a mistake."
        annotations[row["number"] - 1] = Annotation([f"Surprise: {text}"], is_marked=True)
        reasons.append(f"move {row['number']} is a surprise: {text}")
    return game.records().write(replace(record, notes=notes), reasons, annotations)
