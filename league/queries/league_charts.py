"""Choose the kind of figure that suits a league, and read what it shows."""

from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

from goleague.analysis.charts.chart import Chart
from goleague.analysis.charts.choice import chart_of
from goleague.analysis.charts.comparison import comparison_chart
from goleague.analysis.charts.scaling import cost_chart, scaling_chart
from goleague.analysis.charts.standings import elo_chart, has_curve, ranking_chart
from goleague.analysis.charts.training import losses_chart
from goleague.analysis.costs import COST_AXES
from goleague.league.queries.game_statistics import joseki, openings
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.selection import Selection
from goleague.league.standings.comparison import compare_league, has_seeds
from goleague.league.standings.scaling import stored_scaling
from goleague.league.standings.standings import Standings, rate
from goleague.league.store.reader import no_games_yet, read_league
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import OneOf, Range, validated

_OPTIONS = {
    "elo": {"against", "log", "anchor", "run"},
    "comparison": {"against", "log", "anchor", "group"},
    "scaling": {"against", "log", "anchor"},
    "ranking": {"anchor"},
    "openings": {"against", "top", "run"},
    "joseki": {"against", "top", "run"},
    "losses": set(),
}
"""The kinds of figure, with the options that each takes."""
_BUDGETS = ("budget", "visits", "threads")
_SEQUENCES, _NAMED_OPENINGS = 5, 12


@validated(kw_only=True)
class ChartQuery:
    """The flags of `league plot` that say what to draw."""

    kind: Annotated[str | None, OneOf(tuple(_OPTIONS))]
    against: str | None
    log: bool | None
    anchor: Any
    run: list[str]
    group: str | None
    top: Annotated[int | None, Range(1, 20)]

    def require_fit(self, kind: str) -> None:
        given = {name for name, value in vars(self).items() if value not in (None, [], {})}
        if unused := sorted(given - _OPTIONS[kind] - {"kind"}):
            kinds = [other for other, options in _OPTIONS.items() if unused[0] in options]
            raise LeagueError(
                f"--{unused[0]} does not apply to a figure of the kind {kind}. Leave it out, or "
                f"give --kind {' or '.join(kinds)}."
            )


def league_chart(league: Path, query: ChartQuery) -> Chart:
    with read_league(league) as reader:
        if not reader.last_game():
            raise no_games_yet(league)
        folder, is_imported, losses = reader.folder, reader.has_imported(), reader.training()
        has_handicaps = reader.has_handicap_games()
    standings = cache(partial(rate, folder, anchor=query.anchor))
    if has_handicaps and not (query.kind or standings().games):
        raise LeagueError(f"{folder} has no rating to draw. {' '.join(standings().warnings)}")
    kind = query.kind or _usual_kind(folder, standings(), query, is_imported)
    query.require_fit(kind)
    against, log = query.against, query.log
    match kind:
        case "elo" if against and against in COST_AXES and not query.run:
            return cost_chart(standings(), against, log)
        case "elo":
            return elo_chart(standings(), against, log, query.run)
        case "ranking":
            return ranking_chart(standings())
        case "comparison":
            compared = compare_league(folder, group=query.group, by=against, anchor=query.anchor)
            return comparison_chart(compared, log)
        case "scaling":
            scaling = stored_scaling(folder, against if against in _BUDGETS[1:] else None)
            return scaling_chart(replace(scaling, standings=standings()), against, log)
        case "losses":
            return losses_chart(losses)
    return _lines_chart(folder, kind, query)


def _usual_kind(league: Path, standings: Standings, query: ChartQuery, is_imported: bool) -> str:
    rated, has_runs = standings.players["elo"].count(), has_curve(standings)
    if query.against in _BUDGETS:
        return "scaling"
    is_by_checkpoint = query.run or query.against in ("order", *COST_AXES)
    if query.group or (not is_by_checkpoint and rated and has_seeds(league)):
        return "comparison"
    if has_runs:
        return "elo"
    if is_imported or not rated:
        return "openings"
    with suppress(LeagueError):
        if 2 * len(stored_scaling(league).points) >= rated:
            return "scaling"
    return "elo" if query.against else "ranking"


def _lines_chart(league: Path, kind: str, query: ChartQuery) -> Chart:
    if len(query.run) > 1:
        raise LeagueError(f"A figure of {kind} shows one run. Give --run only once.")
    usual = _NAMED_OPENINGS if LeagueView(league).analysis(None).has_named_positions else _SEQUENCES
    count, top = joseki if kind == "joseki" else openings, query.top or usual
    selection = Selection(by=query.against, run=next(iter(query.run), None))
    report = count(league, selection, top=top, sort="time")
    return chart_of(replace(report, changes=report.changes.clear()), None, None, top)
