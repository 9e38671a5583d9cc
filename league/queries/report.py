"""`league report`: the main findings as one HTML file that needs no network."""

import os
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

import jinja2
import polars as pl
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from goleague.analysis import words
from goleague.analysis.elo_curves import axes_of
from goleague.analysis.figures import games, ratings, training
from goleague.analysis.figures.parts import TOOLBAR
from goleague.analysis.go.diagrams import as_uri, line_svg, replayed
from goleague.analysis.go.names import full_name
from goleague.analysis.go.tokenizer import SMALLEST_WITH_CORNERS
from goleague.analysis.openings.frequency import describe_dates
from goleague.analysis.openings.sequences import OpeningQuery
from goleague.analysis.words import counted, some_of
from goleague.league.display.standings import rating_interval
from goleague.league.io.outputs import require_writable
from goleague.league.queries import summaries
from goleague.league.queries.game_statistics import NoOpenings
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.selection import Selection
from goleague.league.standings.standings import current
from goleague.league.store.reader import read_league
from goleague.league.store.schema import SUPERSEDED
from goleague.league.tables import written_for_user
from goleague.selfplay.core.errors import LeagueError

_PLAYERS, _LINES, _NOTABLE = 100, 6, 2


def report(
    league: str | os.PathLike[str],
    out: str | os.PathLike[str] = "report.html",
    *,
    reference: str | os.PathLike[str] | None = None,
) -> Path:
    """Write it, and return its path. A `reference` league tells rediscovered lines from novel."""
    require_writable(target := Path(out).expanduser(), [".html"], inputs=[Path(league)])
    league_view, known = _open(league), None if reference is None else _open(reference)
    if not league_view.headline()["games"]:
        raise LeagueError(f"{league} has no games yet. `league run` plays some.")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"figure": _figure, "interval": rating_interval}
    environment.filters |= {name: getattr(words, name) for name in ("number", "percent", "share")}
    page = environment.from_string(Path(__file__).with_name("report.html").read_text("utf-8"))
    style = league_view.style(Selection())
    html = page.render(
        name=league_view.folder.resolve().name,
        plotly=Markup(get_plotlyjs()),
        status=f"{counted(league_view.headline()['games'], 'game')}, as of {date.today()}.",
        **_ratings(league_view),
        sections=_lines(league_view, known),
        style=games.plot_style(style).update_layout(title=None) if len(style.periods) > 1 else None,
        notes=summaries.without_flags(style.warnings),
        losses=training.plot_losses(league_view.log()) if len(league_view.log()) else None,
        notable=[pick for pick in league_view.notable(_NOTABLE) if pick.kind != "stage"],
    )
    with written_for_user(target) as file:
        file.write(html.encode())
    return target


def _open(league: str | os.PathLike[str]) -> LeagueView:
    with read_league(league) as reader:
        return LeagueView(reader.folder)


def _ratings(league_view: LeagueView) -> dict[str, Any]:
    standings = summaries.usual_standings(league_view, None)
    group = next(iter(summaries.groups_with_checkpoints(standings)), None)
    rated = current(standings.players).drop_nulls("elo")
    least = summaries.enough_games(standings)
    players = rated.filter(pl.col("games") >= least)
    facts: dict[str, Any] = {
        "standings": standings,
        "players": players.head(_PLAYERS).rows(named=True),
        "superseded": some_of(standings.players.filter(role=SUPERSEDED)["name"].to_list()),
        "elo": None,
        "cross": None,
    }
    if group is not None:
        chart = summaries.chart_of(standings, group, least)
        figure = ratings.plot_elo(*chart[:2], standings.regressions, axes_of(chart.checkpoints)[0])
        facts |= {"elo": figure, "reference": chart.reference}
    if len(players) and standings.cross_table is not None:
        facts["cross"] = ratings.plot_cross_table(
            standings.cross_table, players["name"][: summaries.CROSSED].to_list()
        )
    return facts | {
        "best": summaries.best_of(standings, group),
        "crossed": summaries.CROSSED,
        "unlisted": len(rated) - len(facts["players"]),
    }


def _lines(league_view: LeagueView, reference: LeagueView | None) -> list[dict[str, Any]]:
    """On a small board joseki are openings, and stand once."""
    sections, selection = [], Selection()
    has_corners = league_view.corpus(selection).size >= SMALLEST_WITH_CORNERS
    for title, in_corners in [("Joseki", True)] * has_corners + [("Openings", False)]:
        with suppress(NoOpenings):
            found = league_view.sequences(
                selection, in_corners, OpeningQuery(top=_LINES, sort="time"), reference
            )
            cards = [
                row
                | {"title": full_name(row), "dates": describe_dates(row, found.by)}
                | {"board": as_uri(line_svg(row["moves"], found.size, found.region == "corner"))}
                | {"replayed": replayed(row["moves"], found.size)}
                | {"curve": games.plot_frequencies(found, [row["moves"]], 1)}
                for row in found.sequences.iter_rows(named=True)
            ]
            checkpoints = summaries.checkpoints_behind(league_view, selection)
            timeline = training.plot_discoveries(found, checkpoints) if cards else None
            sections.append(
                {"title": title, "games": found.games, "cards": cards, "timeline": timeline}
            )
    return sections


def _figure(figure: Any) -> Markup:
    """Plotly escapes what it puts in a script."""
    return Markup(figure.to_html(full_html=False, include_plotlyjs=False, config=dict(TOOLBAR)))
