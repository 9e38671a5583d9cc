"""Everything that `league openings` and `league joseki` say about a corpus."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from goleague.analysis.go.keys import to_key
from goleague.analysis.go.tokenizer import DEPTH
from goleague.analysis.openings import ranking
from goleague.analysis.openings.frequency import ADOPTION
from goleague.analysis.openings.line_stats import LineStats
from goleague.analysis.openings.tree import Line, OpeningTree, lines_in
from goleague.analysis.timeline import time_label
from goleague.selfplay.core.checks import require_choice, require_range
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import Array

SORTS = ("interest", "count", "time")
_CORNER_LENGTH, _OPENING_LENGTH = 6, 4
_FAVOURED, _PERIODS = 3, 20


@dataclass(frozen=True, kw_only=True)
class OpeningQuery:
    length: int | None = None
    top: int = 10
    sort: str | None = None
    line: str | None = None
    known: bool = False
    transpositions: bool = False
    after: str | int | None = None
    between: Sequence[str | int] | None = None
    adoption: float = ADOPTION

    def __post_init__(self) -> None:
        require_range("length", self.length, 1, DEPTH)
        require_range("top", self.top, 1, 100_000)
        require_range("adoption", self.adoption, 0, 1)
        require_choice("sort", self.sort or SORTS[0], SORTS)
        if self.between is not None and (self.after is not None or len(self.between) != 2):
            raise LeagueError("Give either --after TIME, or --between TIME TIME.")
        if self.known and (self.line is not None or self.length):
            raise LeagueError("--known lists every named line. Leave out --line and --length.")


@dataclass(frozen=True, kw_only=True)
class Sequences:
    """Lines of play, counted and dated. Results are those of the side that a key calls B."""

    size: int
    region: str
    """`corner` or `board`."""
    by: str
    """What a `period` is."""
    games: int
    excluded: Mapping[str, int]
    """Games, by cause."""
    length: int
    """That of `total`, `distinct`, `positions` and each period's favourite."""
    total: int
    distinct: int
    sequences: pl.DataFrame
    frequency: pl.DataFrame
    """For each line of `sequences` and `changes`, and each period."""
    periods: pl.DataFrame
    compared: tuple[str, str] | None
    changes: pl.DataFrame
    main_line: pl.DataFrame
    positions: pl.DataFrame | None = None
    warnings: tuple[str, ...] = ()


def scorer_of(report: Sequences) -> str:
    """Whose a line's `score` is. In a corner, either colour may have played first."""
    return "Its opener" if report.region == "corner" else "Black"


def survey(
    tree: OpeningTree, question: OpeningQuery, reference: OpeningTree | None = None
) -> Sequences:
    region, profiler = tree.region, LineStats(tree, question.adoption, reference)
    asked = None if question.line is None else region.parse(question.line)
    trunk = tree.root if asked is None else tree.find(asked)
    length = question.length or trunk.length or _usual_length(tree, question)
    if length < trunk.length:
        raise LeagueError(f"--length must be at least {trunk.length}, which --line has.")
    compared, before, after = _sides(tree, question)
    pool = ranking.candidates(tree, trunk, question.length, before=before, after=after)
    chances = profiler.chances_among(before), profiler.chances_among(after)
    changed = ranking.most_changed(pool, *chances, question.top)

    if question.known:
        listed = profiler.of_known()
    else:
        lines = [tree.tokens(line) for line in _choose(tree, trunk, question, length, pool)]
        listed = [profiler.of_line(tokens) for tokens in ([] if asked is None else [asked]) + lines]
    risers = [profiler.of_line(tree.tokens(line)) for line in lines_in(changed)]
    sequences, level = profiler.table(listed), tree.level(tree.root, length)
    report = Sequences(
        size=region.size,
        region="corner" if region.is_corner else "board",
        by=tree.corpus.timeline.by,
        games=int(tree.is_eligible.sum()),
        excluded=tree.excluded,
        length=length,
        total=int(level["count"].sum()),
        distinct=len(level),
        sequences=_sorted(sequences, question, tree),
        frequency=profiler.frequencies(listed + risers),
        periods=_periods(tree, length, profiler),
        compared=compared,
        changes=profiler.table(risers).hstack(changed.select("before", "after", "g")),
        main_line=_main_line(tree, trunk),
        warnings=tree.corpus.warnings,
    )
    if not question.transpositions:
        return report
    from goleague.analysis.go.transpositions import positions  # Nothing else here needs Numba.

    reached_by = None if asked is None else trunk
    return replace(report, positions=positions(tree, length, question.top, reached_by))


def _usual_length(tree: OpeningTree, question: OpeningQuery) -> int:
    """It is shortened where the games are too varied for a period to have a favourite."""
    length = _CORNER_LENGTH if tree.region.is_corner else _OPENING_LENGTH
    enough = _FAVOURED * min(len(tree.corpus.timeline.labels), _PERIODS)
    while (
        question.sort != "count" and length > 2 and tree.level(tree.root, length, enough).is_empty()
    ):
        length -= 1
    return length


def _choose(
    tree: OpeningTree, trunk: Line, question: OpeningQuery, length: int, pool: pl.DataFrame
) -> list[Line]:
    """Without a sort, a stated length or line asks for counts, and else for what is of interest."""
    if trunk.length == length and question.sort in (None, "count"):
        return list(lines_in(tree.continuations(trunk).head(question.top)))
    is_counted = question.sort == "count" or (question.length and question.sort != "interest")
    if is_counted or pool.is_empty():
        chosen = tree.level(trunk, length).sort("count", descending=True, maintain_order=True)
    else:
        chosen = ranking.most_interesting(tree, pool, question.top)
    return [line for line in lines_in(chosen.head(question.top)) if line != trunk]


def _sorted(sequences: pl.DataFrame, question: OpeningQuery, tree: OpeningTree) -> pl.DataFrame:
    if question.sort == "time":
        labels = tree.corpus.timeline.unit_labels
        date = pl.coalesce("adopted", "first_seen")
        place = date.replace_strict(labels, range(len(labels)), default=None, return_dtype=pl.Int64)
        return sequences.sort(place, nulls_last=True, maintain_order=True)
    if question.known and question.sort == "count":
        return sequences.sort("count", descending=True, maintain_order=True)
    return sequences


def _sides(
    tree: OpeningTree, question: OpeningQuery
) -> tuple[tuple[str, str] | None, Array, Array]:
    """What to compare, in words and as masks over the seats. By default, two halves."""
    timeline, periods = tree.corpus.timeline, tree.periods
    if question.between is not None:
        first, second = map(str, question.between)
        words, spans = (first, second), [timeline.span(first), timeline.span(second)]
    elif question.after is not None:
        last = timeline.span(question.after)[1]
        words = f"up to {question.after}", f"after {question.after}"
        spans = [(-math.inf, last), (math.nextafter(last, math.inf), math.inf)]
    elif len(timeline.labels) > 1:
        middle = max(1, int(np.median(periods[periods >= 0]) + 0.5))
        label = time_label(timeline.labels[middle], timeline.by)
        early, late = (periods >= 0) & (periods < middle), periods >= middle
        return (f"before {label}", f"from {label} on"), early, late
    else:
        return None, np.zeros(len(periods), bool), np.zeros(len(periods), bool)
    before, after = masks = [timeline.within(*span).ravel() for span in spans]
    for mask, when in zip(masks, words, strict=True):
        if not mask.any():
            raise LeagueError(
                f"There is no game to compare for the time {when!r}. The periods, by "
                f"{timeline.by}, go from {timeline.labels[0]} to {timeline.labels[-1]}."
            )
    return words, before, after


def _periods(tree: OpeningTree, length: int, profiler: LineStats) -> pl.DataFrame:
    """`diversity` is one over the chance that two of a period's lines are the same."""
    is_new, counts = tree.branches(tree.root, length)
    starts = np.flatnonzero(is_new)[np.cumsum(is_new) - 1]
    periods = tree.periods[tree.seats(tree.root._replace(length=length))]
    played = pl.DataFrame({"index": periods, "start": starts}).filter(counts & (periods >= 0))
    uses = pl.col("len").cast(pl.Int64)
    pairs = (uses * (uses - 1)).sum()
    figures = (
        played.group_by("index", "start")
        .len()
        .sort("len", "start", descending=[True, False])
        .group_by("index")
        .agg(
            pl.first("start"),
            favourite_count=uses.first(),
            distinct=pl.len().cast(pl.Int64),
            diversity=pl.when(pairs > 0).then(uses.sum() * (uses.sum() - 1) / pairs),
        )
    )
    keys = [to_key(tree.rows.tokens[start, :length]) for start in figures["start"]]
    figures = figures.drop("start").insert_column(1, pl.Series("favourite", keys, pl.String))
    every = pl.DataFrame({"period": tree.corpus.timeline.labels, "games": profiler.games()})
    joined = every.with_row_index().join(figures.cast({"index": pl.UInt32}), "index", "left")
    return joined.sort("index").drop("index").filter(pl.col("games") > 0)


def _main_line(tree: OpeningTree, line: Line) -> pl.DataFrame:
    """The commonest move at each step, for as long as two games agree."""
    steps: list[Any] = []
    while len(further := tree.continuations(line)) and further["count"][0] > 1:
        line, counts = next(lines_in(further)), further["count"]
        steps.append((to_key(tree.tokens(line)), counts[0], counts[0] / counts.sum()))
    schema = {"moves": pl.String, "count": pl.Int64, "chosen": pl.Float64}
    return pl.DataFrame(steps, schema, orient="row")
