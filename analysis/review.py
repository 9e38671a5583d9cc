"""One network's judgement of every move of a game."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from goleague.analysis.words import counted
from goleague.selfplay.core.colours import BLACK, COLOUR_NAMES
from goleague.selfplay.core.game_record import Annotation, Array, GameRecord, blank_notes, chance
from goleague.selfplay.games.go.records.writer import to_sgf
from goleague.selfplay.games.go.rules.coords import from_vertex, to_vertex

if TYPE_CHECKING:
    from goleague.selfplay.players.analyzer import Analyzer, SearchEval

MISTAKE = 0.05
"""The least loss in the chance of winning that is called one."""
UNEXPECTED = 0.01
_SCHEMA: dict[str, Any] = {
    **{"number": pl.Int64, "colour": pl.String, "player": pl.String, "move": pl.String},
    **dict.fromkeys(["prior", "win", "lead", "black_win", "loss", "points_lost"], pl.Float64),
    "better": pl.String,
}


@dataclass(frozen=True, kw_only=True)
class Review:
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


def judge(
    record: GameRecord,
    positions: Array,
    analyst: "Analyzer",
    visits: int,
    tick: Callable[[], object],
) -> pl.DataFrame:
    """A row for each move. `positions` are those before each, and the last."""
    verdicts: list[SearchEval] = []
    for verdict in analyst.search(positions, visits):
        verdicts.append(verdict)
        tick()
    priors = analyst.glance(positions[:-1]).policy[np.arange(len(record.moves)), record.moves]
    rows, edits = [], record.edits_by_move()
    for index, move in enumerate(record.moves.tolist()):
        before, (win, lead, _) = verdicts[index : index + 2]
        is_black = record.colours[index] == BLACK
        if positions["to_play"][index + 1] != record.colours[index]:
            win, lead = 1 - win, -lead
        is_best = before.line[0] == move
        # The same move, searched a turn later, can only seem to lose. Nor is an edit its fault.
        may_lose = not is_best and index + 1 not in edits
        losses = (np.maximum(0, loss) * may_lose for loss in (before.win - win, before.lead - lead))
        better = None if is_best else " ".join(to_vertex(m, record.size) for m in before.line)
        mover = ("B", record.black) if is_black else ("W", record.white)
        figures = priors[index], win, lead, win if is_black else 1 - win, *losses
        rows.append((index + 1, *mover, to_vertex(move, record.size), *figures, better))
    return pl.DataFrame(rows, _SCHEMA, orient="row").fill_nan(None)


def rank(
    judged: Sequence[pl.DataFrame], top: int
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The `moves`, `mistakes` and `surprises` of a Review."""
    moves = pl.concat(
        game.select(pl.lit(number, pl.Int64).alias("game"), pl.all())
        for number, game in enumerate(judged, start=1)
    )
    prior = pl.when(pl.col("move") != "pass").then("prior")
    moves = moves.with_columns(surprise=prior.rank("min").cast(pl.Int64))
    is_mistake, is_top = pl.col("loss") >= MISTAKE, pl.int_range(pl.len()).over("game") < top
    mistakes = moves.filter(is_mistake).sort("loss", descending=True, maintain_order=True)
    is_open = pl.col("win").is_between(MISTAKE, 1 - MISTAKE)  # In a settled game nothing loses.
    surprises = moves.filter(~is_mistake, is_open, prior < UNEXPECTED)
    surprises = surprises.sort("prior", maintain_order=True)
    return moves, mistakes.filter(is_top), surprises.filter(is_top)


def annotate(record: GameRecord, game: int, review: Review) -> bytes:
    """The game's main line, with the review's evaluations in place of any that it had."""
    moves, notes = review.moves.filter(game=game), blank_notes(len(record.moves))
    for name in ("win", "lead", "prior"):
        notes[name] = moves[name].to_numpy()
    notes["visits"] = review.visits
    remarks = {}
    reasons = [f"reviewed by {review.network}, with {counted(review.visits, 'visit')} a move."]
    for row in review.mistakes.filter(game=game).iter_rows(named=True):
        mover = COLOUR_NAMES[record.colours[row["number"] - 1]]
        points = f" and {row['points_lost']:.1f} points" if row["points_lost"] else ""
        text = f"it costs {mover} {row['loss']:.0%}{points}. Better is {row['better'].split()[0]}."
        remarks[row["number"] - 1] = Annotation(
            [f"Mistake: {text}"],
            is_marked=True,
            is_mistake=True,
            better=[from_vertex(vertex, record.size) for vertex in row["better"].split()],
            on_better=f"Better: {mover} wins {row['win'] + row['loss']:.1%}.",
        )
        reasons.append(f"move {row['number']} is a mistake: {text}")
    for row in review.surprises.filter(game=game).iter_rows(named=True):
        text = f"the policy gives it {chance(row['prior'])}, and it is no mistake."
        remarks[row["number"] - 1] = Annotation([f"Surprise: {text}"], is_marked=True)
        reasons.append(f"move {row['number']} is a surprise: {text}")
    return to_sgf(replace(record, notes=notes), reasons, remarks)
