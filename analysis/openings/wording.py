"""Puts lines into words, for the terminal, the dashboard and the report.

A `row` is one of a report's `sequences` or `changes`. What does not apply is an empty text.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from goleague.analysis.formatting import counted, share
from goleague.analysis.openings.by_position import UNNAMED_MOVES
from goleague.analysis.openings.frequency import ADOPTION_GAMES
from goleague.analysis.openings.periods import PERIOD_GAMES
from goleague.analysis.openings.sequences import NamedSequences, Sequences, SequencesWithStrategies
from goleague.selfplay.core.colours import COLOUR_NAMES

_Row = Mapping[str, Any]

CHANCES = {"corner": "corners", "board": "games"}
"""By region, what a line's share is a share of."""
NO_CHANGE = "Nothing changed beyond what chance would explain."
HOW_TO_READ_CHANGES = (
    "The level strokes on a curve are the line's shares in the two times. The changes that chance "
    "would explain least come first."
)
_COUNTS = {
    "name": "Each game counts once, under the code of the last named position that it reaches. A "
    "code is shown by the position that most of its games pass through.",
    "position": "An opening counts every game that passes through its position, in any move order.",
    "line": "A line counts the games that begin with its moves, in that order.",
}
_WITHOUT_CODES = (
    "Each game counts once, under the last named position that it reaches in any move order. "
    f"Where the list has room, the others count under their first {UNNAMED_MOVES} moves."
)
_STATUSES = {"rediscovered": "rediscovered", "earlier": "played here first", "shared": "in both"}


def full_name(row: _Row) -> str | None:
    """Return the line's name, and say if it goes on beyond the named one."""
    name = " ".join(filter(None, [row.get("eco"), row["name"]]))
    return row["name"] and f"{name}{', continued' * (row['named_moves'] < row['length'])}"


def describe_name(row: _Row) -> str:
    """Return the `full_name`. In a game that names its positions, say if there is none."""
    return full_name(row) or "no named line" * ("eco" in row)


def title_of(row: _Row) -> str:
    return str(full_name(row) or row["vertices"])


def describe_count(report: Sequences, row: _Row) -> str:
    of_all = f"{share(row['share'])} of {CHANCES[report.region]}"
    count = f"{counted(row['count'], 'time')} ({of_all})"
    if row.get("reached", 0) > row["count"]:
        return f"{count}, and {row['reached']:,} games pass through its position."
    return f"{count}."


def describe_results(report: Sequences, row: _Row) -> str:
    if row["score"] is None:
        return ""
    is_corner = report.region == "corner"  # There, either colour may have played first.
    side = "Its opener" if is_corner else COLOUR_NAMES[report.analysis.game.first_side]
    results = f"{row['wins']:,} won, {row['draws']:,} drawn, {row['losses']:,} lost"
    return f"{side} scores {row['score']:.0%}: {results}."


def describe_dates(report: Sequences, row: _Row) -> str:
    """A date in a merged period is given as a range, since the curve cannot place it better."""
    if row["first_seen"] is None:
        return ""
    at = "in " * (report.by == "folder")
    dates = [f"First seen {at}{report.time.name(row['first_seen'])}"]
    for name in ("adopted", "peak", "abandoned"):
        if row[name] is not None:
            word = "by " if name == "adopted" and _is_older_than_curve(report, row) else at
            height = f" ({share(row['peak_share'])})" if name == "peak" else ""
            dates.append(f"{name} {word}{report.time.span(row[name])}{height}")
    return f"{', '.join(dates)}."


def describe_examples(report: Sequences, row: _Row) -> str:
    """Return the words that introduce the examples."""
    if not row["examples"]:
        return ""
    time = row["examples_from"]
    return "Examples:" if time is None else f"Examples from {report.time.span(time)}:"


def define_count(report: Sequences) -> str:
    if not isinstance(report, NamedSequences):
        return ""
    if report.counted_by == "name" and not report.analysis.named_positions().openings[0].eco:
        return _WITHOUT_CODES
    text = _COUNTS[report.counted_by]
    played = report.sequences.filter(pl.col("count") > 0, length=report.length)
    if report.counted_by == "line" and len(played):
        chances = round(played["count"][0] / played["share"][0])
        if chances < report.games:
            side = COLOUR_NAMES[int(report.analysis.game.colours(report.length)[-1])]
            text += (
                " It belongs to the player of its last move, so shares are of the "
                f"{counted(chances, 'game')} in which {side}'s moves count."
            )
    return text


def describe_study(report: Sequences, row: _Row) -> list[str]:
    """Give the line that the player prefers, and its results against the opponent."""
    if not isinstance(report, NamedSequences):
        return []
    texts = [f"{report.player} prefers {line}."] if (line := row.get("preferred_text")) else []
    if results := results_by_colour(report, row):
        counts = (f"{'/'.join(map(str, it))} a{name[1:]}" for name, it in results.items())
        texts.append(f"Against {report.opponent}, won/drawn/lost: {', '.join(counts)}.")
    return texts


def results_by_colour(report: Sequences, row: _Row) -> dict[str, tuple[int, ...]]:
    """Return the player's wins, draws and losses under `As White` and `As Black`, if known."""
    sides = (COLOUR_NAMES[colour] for colour in report.analysis.game.colours(2).tolist())
    results = {f"As {side}": row.get(f"as_{side.lower()}") for side in sides}
    return {name: tuple(counts.values()) for name, counts in results.items() if counts}


def describe_players(report: SequencesWithStrategies) -> str:
    return f"the openings of {counted(report.players, 'player')}"


def define_dates(report: Sequences) -> str:
    least = f"{100 * report.adoption:g}%"
    return (
        "First seen is the time of a line's earliest game, and the other dates are read off its "
        f"curve. It is adopted at the first of two points in a row that each have it in {least} of "
        f"{CHANCES[report.region]} and in {ADOPTION_GAMES} games. Its peak is the highest point. "
        f"It is abandoned where the curve falls for good under both {least} and a fifth of the "
        f"peak, if {PERIOD_GAMES} games show that."
    )


def name_folders(report: Sequences) -> list[str]:
    """If time goes by folders, say in what order, and which folder each number stands for."""
    order = ["Folders are in the order of their names, which need not be that of time."]
    if not report.time.are_numbered:
        return order * (report.by == "folder")
    times = pl.concat([report.periods["period"], report.sequences["first_seen"].drop_nulls()])
    return order + folder_key(set(zip(report.time.coordinates(times), times, strict=True)))


def folder_key(folders: Iterable[tuple[int, str]]) -> list[str]:
    return [f"Folder {number} is “{name}”." for number, name in sorted(folders)]


def describe_status(row: _Row) -> str:
    """Say in a few words how the line stands to the reference."""
    if row.get("status") == "novel":
        return f"novel from move {row['known_moves'] + 1}"
    return _STATUSES.get(row.get("status", ""), "")


def describe_precedence(row: _Row) -> str:
    """Say who played the line first, with the dates, or why that is not known."""
    if not row.get("reference_count"):
        return ""
    here, there = row["first_date"], row["reference_date"]
    since = f", first {_on(there)}" if there else ""
    known = f"The reference has it {counted(row['reference_count'], 'time')}{since}."
    if not (here and there):
        where = "here" if there else "there" if here else "here and there"
        return f"{known} Its games {where} have no dates, so who was first is not known."
    verdict = {
        "earlier": f"It was played here before that, {_on(here)}.",
        "rediscovered": f"It was played here later, {_on(here)}.",
        "shared": f"It was played here {_on(here)}, so the dates do not say who was first.",
    }[row["status"]]
    undated = f" That leaves out {counted(row['undated_games'], 'game')} without a date."
    return f"{known} {verdict}{undated * bool(row['undated_games'])}"


def direction(row: _Row) -> str:
    return "rose" if row["after"] > row["before"] else "fell"


def describe_change(report: Sequences, row: _Row) -> str:
    shares = f"from {share(row['before'])} to {share(row['after'])}"
    return f"It {direction(row)} {shares} of {CHANCES[report.region]}."


def describe_comparison(report: Sequences) -> str:
    if not (report.compared and report.compared_games):
        return "These games are all of one period, so there is nothing to compare."
    times = zip(report.compared_games, report.compared, strict=True)
    before, after = (f"{counted(games, 'game')} ({when})" for games, when in times)
    twice = " A game between players of the two times counts in both."
    return (
        f"This compares {before} with {after}.{twice * (sum(report.compared_games) > report.games)}"
    )


def describe_largest_change(report: Sequences) -> str:
    if report.changes.is_empty():
        return NO_CHANGE * bool(report.compared)
    row = report.changes.row(0, named=True)
    return f"The clearest change is in {title_of(row)}. {describe_change(report, row)}"


def _is_older_than_curve(report: Sequences, row: _Row) -> bool:
    """Tell whether the line was seen before its curve begins, and is already adopted there."""
    seen, adopted = (report.time.index_of(row[date]) for date in ("first_seen", "adopted"))
    return seen < adopted == int(report.time.is_drawn.argmax())


def _on(date: str) -> str:
    return f"{'on' if date.count('-') == 2 else 'in'} {date}"
