"""The table of ratings, and the cross-table."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import polars as pl
from rich.console import Console
from rich.table import Table

from goleague.analysis.formatting import cost, counted, number, percent, rating_interval
from goleague.league.display.costs import cost_cells, cost_headings, cost_notes
from goleague.league.display.terminal import make_table, plain, print_warnings
from goleague.league.standings.standings import Standings, without_superseded
from goleague.league.store.schema import SUPERSEDED
from goleague.ratings.group import MEAN_REFERENCE
from goleague.ratings.units import Z95

_Columns: TypeAlias = dict[str, tuple[str, Callable[[Any], str]]]

_TIME_COLUMNS: _Columns = {
    "steps": ("Steps", number),
    "training_games": ("Trained on", number),
    "hours": ("Hours", lambda hours: number(hours, 2)),
}
_EXTRAS: _Columns = {
    "rank": ("Rank", lambda rank: rank or ""),
    "trend": ("Trend", number),
    "nash_average": ("Nash", number),
    "nash_weight": ("Mix", lambda weight: percent(weight or None)),
}
_WIDEST_MATRIX, _MOST_PAIRS = 12, 30
_DIMMED = ("baseline", SUPERSEDED)


def standings_table(standings: Standings, limit: int | None = None) -> Table:
    """Return the first `limit` players, with a caption that names the reference."""
    table = _player_table(standings, limit)
    table.caption = plain("\n".join(reference_lines(standings)))
    table.caption_justify = "left"
    return table


def print_standings(console: Console, standings: Standings) -> None:
    table, notes = _player_table(standings, has_costs=True), list(cost_notes(standings.players))
    if cost_headings(standings.players) and console.measure(table).maximum >= console.width:
        table, notes = _player_table(standings), ["`league players` shows what the moves cost."]
    console.print(table)
    console.print()
    if standings.cross_table is not None:
        _print_cross_table(console, standings.cross_table, standings.players["name"].to_list())
    print_references(console, standings)
    for line in (*notes, *_footer(standings)):
        console.print(plain(line))
    print_warnings(console, standings.warnings)


def print_references(console: Console, standings: Standings) -> None:
    for line in reference_lines(standings):
        console.print(plain(line))


def reference_lines(standings: Standings) -> list[str]:
    """Say for each group what its ratings are relative to, and which colour is ahead."""
    lines = []
    for group in standings.groups.drop_nulls("reference").iter_rows(named=True):
        text = f"Group {group['group']}: " * (len(standings.groups) > 1)
        text += f"Elo and intervals are relative to {group['reference']}."
        if (advantage := group["black_advantage"]) is not None:
            colour, error = "White" if advantage < 0 else "Black", Z95 * group["black_advantage_se"]
            text += f" {colour}'s advantage is {number(abs(advantage))} ± {number(error)} Elo."
        lines.append(text)
    return lines


def precision_line(standings: Standings) -> str | None:
    """Say what `--precision` measures, since the table's intervals may have another reference."""
    if standings.precision is None:
        return None
    players = standings.players
    has_pool = "role" in players.columns and (players["role"] == "checkpoint").sum() > 1
    who = "checkpoint" if has_pool else "player"
    mean = f"the mean of the {who}s" + " in its tier" * _has_tiers(standings)
    text = (
        f"Relative to {mean}, every current {who}'s 95% interval is within "
        f"±{number(standings.precision)} Elo, which is what --precision measures."
    )
    if not _has_tiers(standings) and MEAN_REFERENCE not in standings.groups["reference"]:
        text += " `league rate --anchor mean` shows those intervals."
    return text


def _player_table(standings: Standings, limit: int | None = None, has_costs: bool = False) -> Table:
    players = standings.players
    first_superseded = len(without_superseded(players))
    extras = {column: extra for column, extra in _EXTRAS.items() if column in players.columns}
    times = [c for c in _TIME_COLUMNS if c in players.columns and players[c].count()]
    extras |= {column: _TIME_COLUMNS[column] for column in times[:1]}
    extras |= {"group": ("Group", number)} if len(standings.groups) > 1 else {}
    extras |= {"tier": ("Tier", number)} if _has_tiers(standings) else {}
    costs = cost_headings(players) if has_costs else {}
    headings = ["Elo", "95% interval", "Games", "Score", *(text for text, _ in extras.values())]
    table = make_table(["Player"], [*headings, *costs.values()])
    for place, row in enumerate(players[:limit].iter_rows(named=True)):
        if place == first_superseded:
            table.add_row()
            table.add_row("Superseded", style="italic")
        cells = [
            number(row["elo"]),
            rating_interval(row),
            number(row["games"]),
            percent(row["score"]),
            *(show(row[column]) for column, (_, show) in extras.items()),
            *cost_cells(row, costs),
        ]
        table.add_row(plain(row["name"]), *cells, style="dim" * (row.get("role") in _DIMMED))
    return table


def _footer(standings: Standings) -> Iterator[str]:
    columns = standings.players.columns
    yield f"The ratings come from {counted(standings.games, 'game')}."
    if precision := precision_line(standings):
        yield precision
    if _has_tiers(standings):
        yield "The gap between two tiers is too wide to measure."
    if len(without_superseded(standings.players)) < len(standings.players):
        yield "A superseded player's file, loader or engine has changed since it played."
    if "trend" in columns:
        yield "Trend assumes smooth progress. It softens real regressions: do not gate on it."
    if "nash_average" in columns:
        yield "Mix is each player's share in a mixture that no player beats on average."
        yield "Nash is each player's Elo against that mixture."
    if standings.cpu_hours is not None:
        yield f"This run cost {cost(standings.cpu_hours, standings.gpu_hours or 0)}."
    if standings.best:
        yield f"Strongest confidently rated: {standings.best}."


def _has_tiers(standings: Standings) -> bool:
    return "tier" in standings.players.columns and bool((standings.players["tier"] > 0).any())


def _print_cross_table(console: Console, pairs: pl.DataFrame, names: list[str]) -> None:
    table = _matrix(pairs, names) if len(names) <= _WIDEST_MATRIX else None
    if table and console.measure(table).maximum < console.width:
        legend = "Each cell is the row's score in % against the column, as actual/expected."
    else:
        ahead = pairs.filter(pl.col("score") > pl.col("expected"))
        table = _pair_list(ahead.sort("p_value", "name").head(_MOST_PAIRS))
        legend = f"These are the least expected of {len(pairs) // 2:,} pairs. --json lists all."
    console.print(table)
    console.print(f"{legend} A * marks a significant surprise, allowing for the many pairs.\n")


def _matrix(pairs: pl.DataFrame, names: list[str]) -> Table:
    cells = {
        (row["name"], row["opponent"]): "*" * row["surprising"]
        + f"{100 * row['score']:.0f}/{100 * row['expected']:.0f}"
        for row in pairs.iter_rows(named=True)
    }
    table = make_table(["", "Player"], map(str, range(1, len(names) + 1)))
    for place, name in enumerate(names, start=1):
        table.add_row(str(place), plain(name), *(cells.get((name, other), "") for other in names))
    return table


def _pair_list(pairs: pl.DataFrame) -> Table:
    table = make_table(["Player", "Opponent"], ["Games", "Score", "Expected", "p"])
    for name, opponent, games, score, expected, p_value, surprising in pairs.iter_rows():
        figures = (
            number(games),
            percent(score),
            percent(expected),
            "*" * surprising + f"{p_value:.2g}",
        )
        table.add_row(plain(name), plain(opponent), *figures)
    return table
