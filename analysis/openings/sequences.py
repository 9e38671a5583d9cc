"""Everything that `league openings` and `league joseki` say about a corpus."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import polars as pl

from goleague.analysis.diagram import Diagram
from goleague.analysis.game_analysis import GameAnalysis
from goleague.analysis.named_positions import NamedOpening
from goleague.analysis.openings import ranking
from goleague.analysis.openings.by_position import PositionStats
from goleague.analysis.openings.frequency import ADOPTION
from goleague.analysis.openings.line_stats import LineStats
from goleague.analysis.openings.listing import Listing, list_positions
from goleague.analysis.openings.lookup import find_openings
from goleague.analysis.openings.periods import Periods
from goleague.analysis.openings.strategy_counts import StrategyCounts
from goleague.analysis.openings.transpositions import transpositions
from goleague.analysis.openings.tree import OpeningNode, OpeningTree, nodes_in
from goleague.analysis.strategies import StrategyGroup
from goleague.analysis.timeline import Time, time_label
from goleague.analysis.tokenizer import MAX_LINE_MOVES
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import Array
from goleague.selfplay.core.validation import OneOf, Range, validated

SORTS = ("interest", "count", "time")
_CORNER_LENGTH, _OPENING_LENGTH, _OPENING_PLIES = 6, 4, 6
_FAVOURITE_COUNT, _MOST_PERIODS = 3, 20


@validated(kw_only=True)
class OpeningQuery:
    """The flags of `league openings` and `league joseki` that choose lines and times."""

    length: Annotated[int | None, Range(1, MAX_LINE_MOVES)] = None
    top: Annotated[int, Range(1, 100_000)] = 10
    sort: Annotated[str | None, OneOf(SORTS)] = None
    line: str | None = None
    opening: Sequence[str] = ()
    """Each is a code, a name, some moves, or the name of a set of openings."""
    known: bool = False
    transpositions: bool = False
    after: Time | None = None
    between: Sequence[Time] | None = None
    adoption: Annotated[float, Range(0, 1)] = ADOPTION

    def __post_init__(self) -> None:
        object.__setattr__(self, "opening", tuple(self.opening))  # A query is a key of caches.
        if self.between is not None and (self.after is not None or len(self.between) != 2):
            raise LeagueError("Give either --after TIME, or --between TIME TIME.")
        if self.known and (self.line is not None or self.length):
            raise LeagueError("--known lists every named line. Leave out --line and --length.")
        if self.opening and (self.known or self.line is not None or self.length):
            raise LeagueError(
                "--opening says what to list. Leave out --known, --line and --length."
            )


@dataclass(frozen=True, kw_only=True)
class Sequences:
    """The result of `league openings` or `league joseki`: lines of play, counted and dated.

    The wins, losses and score of a line are those of the side that begins it.
    """

    size: int
    region: str
    """`corner` or `board`."""
    by: str
    """The unit of time of a `period`."""
    games: int
    excluded: Mapping[str, int]
    """The number of games left out, by cause."""
    length: int
    """The length of the lines in `total`, `distinct`, `positions` and each period's favourite."""
    total: int
    distinct: int
    adoption: float
    sequences: pl.DataFrame
    frequency: pl.DataFrame
    """A row for each line of `sequences` and `changes` in each period."""
    periods: pl.DataFrame
    compared: tuple[str, str] | None
    compared_games: tuple[int, int] | None
    changes: pl.DataFrame
    main_line: pl.DataFrame
    positions: pl.DataFrame | None = None
    warnings: tuple[str, ...] = ()
    analysis: GameAnalysis = field(repr=False, metadata={"json": False})
    time: Periods = field(repr=False, metadata={"json": False})


@dataclass(frozen=True, kw_only=True)
class NamedSequences(Sequences):
    """The result of `league openings` in a game that names its positions, as chess and shogi do.

    A row of `sequences` also has `eco`, `position`, `reached` and `named`. It may have the line
    that the `player` prefers from there, and its results `as_white` and `as_black`.
    """

    counted_by: str
    """What `count` counts: the games with a `name`, through a `position`, or along a `line`."""
    player: str | None = None
    visits: int | None = None
    """Those of each move of the preferred lines."""
    opponent: str | None = None
    matches: tuple[Path, ...] = ()
    """The leagues that hold the games that were played for this result."""
    rematch: "Rematch | None" = field(default=None, repr=False, metadata={"json": False})


@dataclass(frozen=True, kw_only=True)
class SequencesWithStrategies(NamedSequences):
    """The result of `league openings` in a game that also classifies each player's opening."""

    players: int
    """How many were classified: two a game, unless the moves of only one count."""
    strategies: pl.DataFrame
    """The `count` of players who chose each, its `share` of them, and those players' results."""
    strategy_frequency: pl.DataFrame
    """A row for each strategy in each period."""
    groups: Sequence[StrategyGroup] = field(repr=False, metadata={"json": False})


class Rematch(NamedTuple):
    """How to play more games between the `player` and the `opponent` of some openings."""

    player: str
    opponent: str
    """Both are a PLAYER."""
    options: Mapping[str, Any]
    """The settings under which their games so far were played."""


def diagram_of(report: Sequences, key: str) -> Diagram:
    return report.analysis.line_diagram(key, is_corner=report.region == "corner")


def summarise_lines(
    tree: OpeningTree, query: OpeningQuery, reference: OpeningTree | None = None
) -> Sequences:
    has_names = tree.analysis.has_named_positions or bool(query.opening)
    stats = (PositionStats if has_names else LineStats)(tree, query.adoption, reference)
    asked = None if query.line is None else tree.analysis.tokens_of(query.line, tree.tokenizer)
    parent = tree.root if asked is None else tree.find(asked)
    length = query.length or parent.length or _usual_length(tree, query)
    if length < parent.length:
        raise LeagueError(f"--length must be at least {parent.length}, which --line has.")
    compared, before, after = _compared_times(tree, query)
    if isinstance(stats, PositionStats) and not query.length:
        listing = list_positions(stats, _asked(tree, stats, query), query.top, before, after)
    else:
        listing = _list_lines(tree, stats, query, asked, length, before, after)
    counted_by, listed, changed_lines, changed = listing
    sequences, level = stats.table(listed), tree.level(tree.root, length)
    report = Sequences(
        size=tree.corpus.size,
        region="corner" if tree.tokenizer.is_corner else "board",
        by=tree.corpus.timeline.by,
        games=int(tree.is_eligible.sum()),
        excluded=tree.excluded,
        length=length,
        total=int(level["count"].sum()),
        distinct=len(level),
        adoption=query.adoption,
        sequences=_sorted(sequences, query, tree),
        frequency=stats.frequencies(listed + changed_lines),
        periods=_periods(tree, length, stats.periods, before=before, after=after),
        compared=compared,
        compared_games=compared and (stats.games_among(before), stats.games_among(after)),
        changes=stats.table(changed_lines).hstack(changed.select("before", "after", "g")),
        main_line=_main_line(tree, parent),
        warnings=tree.warnings,
        analysis=tree.analysis,
        time=stats.periods,
    )
    if isinstance(stats, PositionStats):
        report = NamedSequences(**vars(report), counted_by=counted_by)
        report = _with_strategies(report, tree) if tree.analysis.has_strategies else report
    if not query.transpositions:
        return report
    reached_by = None if asked is None else parent
    return replace(report, positions=transpositions(tree, length, query.top, reached_by))


def _with_strategies(report: NamedSequences, tree: OpeningTree) -> SequencesWithStrategies:
    counts = StrategyCounts(tree)
    return SequencesWithStrategies(
        **vars(report),
        players=counts.players,
        strategies=counts.table(),
        strategy_frequency=counts.frequency(),
        groups=counts.groups,
    )


def _list_lines(
    tree: OpeningTree,
    stats: LineStats,
    query: OpeningQuery,
    asked: Array | None,
    length: int,
    before: Array,
    after: Array,
) -> Listing:
    parent = tree.root if asked is None else tree.find(asked)
    candidates = ranking.candidates(tree, parent, query.length, before=before, after=after)
    chances = stats.chances_among(before), stats.chances_among(after)
    changes = ranking.most_changed(candidates, *chances, query.top)
    if query.known:
        listed = stats.of_named()
    else:
        lines = [tree.tokens(node) for node in _choose(tree, parent, query, length, candidates)]
        listed = [stats.of_line(tokens) for tokens in ([] if asked is None else [asked]) + lines]
    changed = [
        stats.of_line(tree.tokens(node), shown=after if rose else before)
        for node, rose in zip(nodes_in(changes), changes["after"] > changes["before"], strict=True)
    ]
    return Listing("line", listed, changed, changes)


def _asked(
    tree: OpeningTree, stats: PositionStats, query: OpeningQuery
) -> list[NamedOpening] | None:
    """Return the positions that a query chooses, if it chooses any."""
    table = stats.index.table
    if query.opening:
        return find_openings(tree.analysis, query.opening, stats.index.reached)
    if query.known:
        return list(compress(table.openings, stats.index.reached))
    if query.line is None:
        return None
    opening, _ = table.of_line(tuple(tree.analysis.read_line(query.line)[0]))
    return [opening, *stats.continuations(opening)[: query.top]]


def _usual_length(tree: OpeningTree, query: OpeningQuery) -> int:
    """Return the default length, or less if the games are too varied to have a favourite."""
    length = _OPENING_PLIES if tree.analysis.counts_plies else _OPENING_LENGTH
    length = _CORNER_LENGTH if tree.tokenizer.is_corner else length
    enough = _FAVOURITE_COUNT * min(len(tree.corpus.timeline.labels), _MOST_PERIODS)
    while query.sort != "count" and length > 2 and tree.level(tree.root, length, enough).is_empty():
        length -= 1
    return length


def _choose(
    tree: OpeningTree,
    parent: OpeningNode,
    query: OpeningQuery,
    length: int,
    candidates: pl.DataFrame,
) -> list[OpeningNode]:
    """Choose lines. The default is by count for a given length or line, else by interest."""
    if parent.length == length and query.sort in (None, "count"):
        return list(nodes_in(tree.continuations(parent).head(query.top)))
    is_counted = query.sort == "count" or (query.length and query.sort != "interest")
    if is_counted or candidates.is_empty():
        chosen = tree.level(parent, length).sort("count", descending=True, maintain_order=True)
    else:
        chosen = ranking.most_interesting(tree, candidates, query.top)
    return [node for node in nodes_in(chosen.head(query.top)) if node != parent]


def _sorted(sequences: pl.DataFrame, query: OpeningQuery, tree: OpeningTree) -> pl.DataFrame:
    if query.sort == "time":
        labels = tree.corpus.timeline.unit_labels
        date = pl.coalesce("adopted", "first_seen")
        place = date.replace_strict(labels, range(len(labels)), default=None, return_dtype=pl.Int64)
        return sequences.sort(place, nulls_last=True, maintain_order=True)
    if (query.known or query.opening) and query.sort == "count":
        return sequences.sort("count", descending=True, maintain_order=True)
    return sequences


def _compared_times(
    tree: OpeningTree, query: OpeningQuery
) -> tuple[tuple[str, str] | None, Array, Array]:
    """Return the two times in words and as masks over the sides. The default is two halves."""
    timeline, periods = tree.corpus.timeline, tree.periods
    if query.between is not None:
        first, second = map(str, query.between)
        words, spans = (first, second), [timeline.span(first), timeline.span(second)]
    elif query.after is not None:
        last = timeline.span(query.after)[1]
        words = f"up to {query.after}", f"after {query.after}"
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


def _periods(tree: OpeningTree, length: int, time: Periods, **compared: Array) -> pl.DataFrame:
    """`diversity` is one over the chance that two of a period's lines are the same.

    For each mask over the sides in `compared`, a column tells whether the period has one of them.
    """
    is_new, counts = tree.branches(tree.root, length)
    starts = np.flatnonzero(is_new)[np.cumsum(is_new) - 1]
    periods = tree.periods[tree.sides(tree.root._replace(length=length))]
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
    keys = [tree.key(tree.rows.tokens[start, :length]) for start in figures["start"]]
    figures = figures.drop("start").insert_column(1, pl.Series("favourite", keys, pl.String))
    indices = np.arange(len(time.labels))
    every = time.table().with_columns(
        **{name: np.isin(indices, tree.periods[sides]) for name, sides in compared.items()}
    )
    joined = every.with_row_index().join(figures.cast({"index": pl.UInt32}), "index", "left")
    return joined.sort("index").drop("index").filter(pl.col("games") > 0)


def _main_line(tree: OpeningTree, node: OpeningNode) -> pl.DataFrame:
    """Follow the commonest move at each step, for as long as two games have it."""
    steps: list[Any] = []
    while len(further := tree.continuations(node)) and further["count"][0] > 1:
        node, counts = next(nodes_in(further)), further["count"]
        steps.append((tree.key(tree.tokens(node)), counts[0], counts[0] / counts.sum()))
    schema = {"moves": pl.String, "count": pl.Int64, "chosen": pl.Float64}
    return pl.DataFrame(steps, schema, orient="row")
