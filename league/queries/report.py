"""`league report`: the main findings as one HTML file that needs no network."""

import os
import re
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

import jinja2
import polars as pl
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from goleague.analysis import formatting
from goleague.analysis.elo_curves import axes_of
from goleague.analysis.figures import games, ratings
from goleague.analysis.figures.parts import TOOLBAR
from goleague.analysis.formatting import rating_interval
from goleague.analysis.openings.frequency import describe_dates
from goleague.analysis.openings.line_stats import full_name
from goleague.analysis.openings.sequences import OpeningQuery, diagram_of
from goleague.league.io.overwrite_guard import require_writable
from goleague.league.queries import charts, summaries
from goleague.league.queries.game_statistics import NoOpenings
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.methods import methods
from goleague.league.queries.repeat_file import write_repeat_file
from goleague.league.queries.selection import Selection
from goleague.league.standings.standings import without_superseded
from goleague.league.store.reader import no_games_yet, read_league
from goleague.league.store.recorded_commands import here, recorded_commands, without_user
from goleague.league.store.schema import SUPERSEDED
from goleague.selfplay.core.files import written_for_user

_PLAYERS, _LINES, _NOTABLE = 100, 6, 2
_LAST_FAULT = re.compile(" The last time, .*", re.DOTALL)  # It quotes whatever an engine printed.


def report(
    league: str | os.PathLike[str],
    out: str | os.PathLike[str] = "report.html",
    *,
    reference: str | os.PathLike[str] | None = None,
    toml: str | os.PathLike[str] | None = None,
) -> Path:
    """Write the report, and return its path.

    A line that the league `reference` has is marked rediscovered, and any other novel. The report's
    `league.toml` can be shared. The file `toml` gets it in full, with engines' commands and paths.
    """
    require_writable(target := Path(out).expanduser(), [".html"], inputs=[Path(league)])
    view, known = _open(league), None if reference is None else _open(reference)
    if not view.status()["games"]:
        raise no_games_yet(league)
    if toml is not None:
        write_repeat_file(view.folder, Path(toml).expanduser())
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"figure": _figure, "interval": rating_interval}
    environment.filters |= {"reference": summaries.reference_sentence}
    environment.filters |= {
        "number": formatting.number,
        "percent": formatting.percent,
        "share": formatting.share,
    }
    page = environment.from_string(Path(__file__).with_name("report.html").read_text("utf-8"))
    html = page.render(
        name=view.folder.resolve().name,
        plotly=Markup(get_plotlyjs()),
        status=f"{formatting.counted(view.status()['games'], 'game')}, as of {date.today()}.",
        **_ratings(view),
        sections=_line_sections(view, known),
        style=_style(view),
        notes=view.selection_notices(Selection()),
        losses=charts.losses_chart(view) if len(view.training_log()) else None,
        notable=[notable for notable in view.notable(_NOTABLE) if notable.kind != "stage"],
        methods=methods(view.folder),
        record_format=view.game().records().name,
    )
    with written_for_user(target) as file:
        file.write(_without_users(html, view.folder).encode())
    return target


def _without_users(html: str, league: Path) -> str:
    """Rewrite the paths in names, notes and figures, for this user and for all who played."""
    with read_league(league) as reader:
        places = {(it.folder, it.home) for it in recorded_commands(reader.settings())}
    plotly, end, page = html.partition("</script>")
    page = page.replace("\\u002f", "/")  # Plotly also escapes "<", so no script ends early.
    for folder, home in [*sorted(places), here().values()]:
        page = without_user(page, folder, home)
    return plotly + end + page


def _open(league: str | os.PathLike[str]) -> LeagueView:
    with read_league(league) as reader:
        return LeagueView(reader.folder)


def _ratings(league: LeagueView) -> dict[str, Any]:
    standings = summaries.anchored_standings(league, None)
    first_group = next(iter(summaries.groups_with_checkpoints(standings)), None)
    rated, least = (
        without_superseded(standings.players).drop_nulls("elo"),
        summaries.enough_games(standings),
    )
    players = rated.filter(pl.col("games") >= least)
    facts: dict[str, Any] = {
        "standings": standings,
        "warnings": [_LAST_FAULT.sub("", warning) for warning in standings.warnings],
        "players": players.head(_PLAYERS).rows(named=True),
        "unlisted": len(rated) - len(players.head(_PLAYERS)),
        "superseded": formatting.some_of(
            standings.players.filter(role=SUPERSEDED)["name"].to_list()
        ),
        "best": summaries.strongest_sentence(standings, first_group),
        "cross_table_players": summaries.CROSS_TABLE_PLAYERS,
        "elo": None,
        "cross_table": None,
    }
    if first_group is not None:
        checkpoints, baselines, reference = summaries.rated_group(standings, first_group, least)
        elo = ratings.plot_elo(
            checkpoints, baselines, standings.regressions, axes_of(checkpoints)[0]
        )
        facts |= {"elo": elo, "reference": reference}
    if len(players) and standings.cross_table is not None:
        names = players["name"][: summaries.CROSS_TABLE_PLAYERS].to_list()
        facts["cross_table"] = ratings.plot_cross_table(standings.cross_table, names)
    return facts


def _line_sections(league: LeagueView, reference: LeagueView | None) -> list[dict[str, Any]]:
    """Return the joseki, where they differ from the openings, and then the openings."""
    sections, selection, query = [], Selection(), OpeningQuery(top=_LINES, sort="time")
    kinds = [("Joseki", True)] * league.has_corners(selection) + [("Openings", False)]
    for title, in_corners in kinds:
        with suppress(NoOpenings):
            found = league.sequences(selection, in_corners, query, reference)
            cards = [
                row
                | {"title": full_name(row), "dates": describe_dates(row, found.by)}
                | {"diagram": diagram_of(found, row["moves"])}
                | {"curve": games.plot_frequencies(found, [row["moves"]], 1)}
                for row in found.sequences.iter_rows(named=True)
            ]
            timeline = charts.discoveries_chart(league, selection, found) if cards else None
            sections.append(
                {"title": title, "games": found.games, "cards": cards, "timeline": timeline}
            )
    return sections


def _style(league: LeagueView) -> Any:
    """Return the figure, if the game has measures of style and there are periods to compare."""
    if league.analysis(None).has_style and len(league.style(Selection()).periods) > 1:
        return charts.style_chart(league, Selection())
    return None


def _figure(figure: Any) -> Markup:
    """This is safe as markup, since Plotly escapes what it puts in a script."""
    return Markup(figure.to_html(full_html=False, include_plotlyjs=False, config=dict(TOOLBAR)))
