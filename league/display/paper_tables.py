"""A result's tables as LaTeX or Markdown, or its numbers as CSV, TSV or Parquet."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import polars as pl
from rich.console import Console

from goleague.analysis.charts.comparison import zero_sentence
from goleague.analysis.comparison import Comparison
from goleague.analysis.comparison_text import (
    UNITS,
    interval_over_seeds,
    reach_title,
    training_amount,
    training_span,
)
from goleague.analysis.formatting import counted, interval, number, rating_interval
from goleague.analysis.results import (
    COLOUR_COUNTS,
    OUTCOMES,
    MatchLike,
    match_rows,
    match_title,
    named_points,
)
from goleague.league.display.colours import COLOUR_TITLES, sides_in_order
from goleague.league.display.standings import reference_lines, standings_table
from goleague.league.display.terminal import make_table, plain
from goleague.league.io.latex import to_latex
from goleague.league.io.markdown import to_markdown
from goleague.league.io.overwrite_guard import require_writable
from goleague.league.io.text_table import TextTable
from goleague.league.standings.scaling import Scaling
from goleague.league.standings.standings import Standings, rate
from goleague.league.tables import TABLE_SUFFIXES, write_table
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.files import written_for_user
from goleague.selfplay.core.game import DEFAULT_GAME, load_game

_WRITERS = {"tex": to_latex, "md": to_markdown}
SUFFIXES = (".tex", ".md", *TABLE_SUFFIXES)


class _Tabulated(NamedTuple):
    """A result for people to read, and as unrounded numbers."""

    tables: Sequence[TextTable]
    notes: Sequence[str]
    numbers: pl.DataFrame


def table(
    source: Standings | Scaling | Comparison | MatchLike | str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    by_colour: bool = False,
    format: Literal["tex", "md"] | None = None,
) -> str:
    """Return a result's table, or a league's standings, as text, and write it to `out`.

    The `format` is that of `out`, or else LaTeX. A CSV, TSV or Parquet file gets the unrounded
    numbers. With `by_colour`, standings give each player's results as Black and as White.
    """
    path = None if out is None else Path(out).expanduser()
    if format not in (None, *_WRITERS):
        raise LeagueError(f"The format must be tex or md, not {format!r}.")
    if path:
        inputs = [Path(source).expanduser()] if isinstance(source, str | os.PathLike) else []
        require_writable(path, [f".{format}"] if format else SUFFIXES, inputs)
    result = rate(source) if isinstance(source, str | os.PathLike) else source
    tables, notes, numbers = _tabulated(result, by_colour)
    ending = path.suffix.lower()[1:] if path else format or "tex"
    text = _WRITERS.get(ending, to_latex)(tables, notes)
    if path and ending in _WRITERS:
        with written_for_user(path) as file:
            file.write(text.encode())
    elif path:
        write_table(numbers, path)
    return text


def print_by_colour(console: Console, standings: Standings) -> None:
    order = sides_in_order(standings.settings.game)
    shown = make_table(["Player"], [f"{COLOUR_TITLES[side]}: W/D/L" for side in order])
    for name, *counts in standings.by_colour.iter_rows():
        shown.add_row(plain(name), *("/".join(_of_side(counts, side)) for side in order))
    console.print(shown)
    console.print()


def _tabulated(result: object, by_colour: bool) -> _Tabulated:
    match result:
        case MatchLike():
            return _match(result)
        case Standings():
            return _by_colour(result) if by_colour else _standings(result)
        case Scaling():
            return _by_colour(result.standings) if by_colour else _scaling(result)
        case Comparison() if not by_colour:
            return _comparison(result)
    raise TypeError(f"there is no such table of a {type(result).__name__}")


def _standings(standings: Standings) -> _Tabulated:
    """It has the columns that the terminal shows."""
    columns = standings_table(standings).columns
    rows = zip(*(map(str, column.cells) for column in columns), strict=True)
    shown = _text_table([str(column.header) for column in columns], rows)
    return _Tabulated([shown], _notes(standings), standings.players)


def _of_side(counts: Sequence[int], side: int) -> list[str]:
    return list(map(number, counts[3 * side : 3 * side + 3]))


def _colour_table(by_colour: pl.DataFrame, game: str | None) -> TextTable:
    first, second = order = sides_in_order(game)
    rows = [
        (name, *_of_side(counts, first), *_of_side(counts, second))
        for name, *counts in by_colour.iter_rows()
    ]
    spans = [(COLOUR_TITLES[side], 3) for side in order]
    return TextTable(["Player", *OUTCOMES, *OUTCOMES], rows, spans=spans)


def _by_colour(standings: Standings) -> _Tabulated:
    shown = _colour_table(standings.by_colour, standings.settings.game)
    notes = [f"These are the results of {counted(standings.games, 'game')}.", *standings.warnings]
    return _Tabulated([shown], notes, standings.by_colour)


def _match(match: MatchLike) -> _Tabulated:
    rows = []
    for title, counts in match_rows(match).items():
        score = f"{(counts[0] + counts[1] / 2) / sum(counts):.1%}" if sum(counts) else ""
        rows.append((title, *map(number, counts), score))
    shown = TextTable([match_title(match), *OUTCOMES, "Score"], rows)
    error = f"95% interval: {interval(match.low, match.high)}"
    lead = f"The Elo difference is {match.elo:+z,.0f} ({error})."
    numbers = [
        (match.a, *match.as_black, *match.as_white),
        (match.b, *match.as_white[::-1], *match.as_black[::-1]),
    ]
    frame = pl.DataFrame(numbers, ["name", *COLOUR_COUNTS], orient="row")
    if load_game(game := match.settings.game or DEFAULT_GAME).has_draws:
        shown = _colour_table(frame, game)
    return _Tabulated([shown], [lead, *match.warnings], frame)


def _scaling(scaling: Scaling) -> _Tabulated:
    others = scaling.standings.players.join(scaling.points, "name", "anti", maintain_order="left")
    rows = [
        (
            row.get("player", row["name"]),
            f"{row['budget']:,g}" if "budget" in row else "",
            *(number(row["elo"]), rating_interval(row), number(row["games"])),
        )
        for row in (*named_points(scaling).rows(named=True), *others.rows(named=True))
    ]
    shown = _text_table(["Player", scaling.unit.title(), "Elo", "95% interval", "Games"], rows)
    return _Tabulated([shown], _notes(scaling.standings), scaling.points)


def _comparison(comparison: Comparison) -> _Tabulated:
    unit, has_pairs = UNITS.get(comparison.axis), len(comparison.differences) > 1
    when = f"at {training_amount(comparison.at)} {unit}" if unit else "at the end"
    methods = [
        (
            row["name"],
            number(row["runs"]),
            number(row["elo"]),
            interval_over_seeds(row["low"], row["high"], row["runs"] > 1),
        )
        for row in comparison.methods.iter_rows(named=True)
    ]
    differences = [
        (
            *(
                row["a"],
                row["b"],
                f"{row['elo']:+z,.0f}",
                interval_over_seeds(row["low"], row["high"], row["p_value"] is not None),
            ),
            *map(_p_value, [row["p_value"], *[row["p_adjusted"]] * has_pairs]),
        )
        for row in comparison.differences.iter_rows(named=True)
    ]
    tables = [_text_table(["Method", "Seeds", f"Elo {when}", "95% interval"], methods)]
    if differences:
        headings = ["Method", "Against", "Lead", "95% interval", "p", *["Adjusted p"] * has_pairs]
        tables.append(_text_table(headings, differences, names=2))
    if (reach := comparison.reach) is not None and unit:
        title = reach_title(unit, reach["level"][0])
        rows = [
            (
                row["method"],
                training_amount(row["at"]) or "not reached",
                training_span(row["low"], row["high"]),
            )
            for row in reach.iter_rows(named=True)
        ]
        tables.append(_text_table(["Method", title, "95% interval"], rows))
    notes = [
        f"{zero_sentence(comparison)} The intervals allow for the luck of seeds and of games."
        + " Adjusted p allows for the number of pairs, by Holm's method." * has_pairs,
        *comparison.warnings,
    ]
    gaps = comparison.differences.rename({"a": "name", "b": "against"})
    return _Tabulated(tables, notes, pl.concat([comparison.methods, gaps], how="diagonal"))


def _notes(standings: Standings) -> list[str]:
    games = f"The ratings come from {counted(standings.games, 'game')}."
    return [" ".join([*reference_lines(standings), games]), *standings.warnings]


def _text_table(headings: list[str], rows: Iterable[Sequence[str]], names: int = 1) -> TextTable:
    """Negative numbers get a minus sign in place of the hyphen."""
    signed = [[*row[:names], *(re.sub(r"-(?=\d)", "−", it) for it in row[names:])] for row in rows]
    return TextTable(headings, signed, names)


def _p_value(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"
