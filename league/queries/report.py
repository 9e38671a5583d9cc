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
from goleague.analysis.figures.parts import TOOLBAR
from goleague.analysis.formatting import rating_interval
from goleague.analysis.notable import NotableGame
from goleague.analysis.openings import wording
from goleague.analysis.openings.sequences import OpeningQuery
from goleague.league.io.overwrite_guard import require_writable
from goleague.league.queries import charts, line_cards, summaries
from goleague.league.queries.elo_progress import axes_for, elo_progress
from goleague.league.queries.game_filters import GameFilter, notable_games
from goleague.league.queries.game_statistics import NoOpenings
from goleague.league.queries.game_terms import move_unit, side_names
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.methods import methods_of
from goleague.league.queries.rating_choice import (
    RatingChoice,
    chosen_standings,
    groups_with_checkpoints,
    require_offered,
)
from goleague.league.queries.repeat_file import write_repeat_file
from goleague.league.queries.selection import Selection
from goleague.league.store.reader import no_games_yet, read_league
from goleague.league.store.recorded_commands import here, recorded_commands, without_user
from goleague.selfplay.core.files import written_for_user

_GROUPS, _PLAYERS, _LINES, _NAMED_LINES, _NOTABLE = 20, 100, 6, 12, 2
_LAST_FAULT = re.compile(" The last time, .*", re.DOTALL)  # It quotes whatever an engine printed.


def report(
    league: str | os.PathLike[str],
    out: str | os.PathLike[str] = "report.html",
    *,
    reference: str | os.PathLike[str] | None = None,
    toml: str | os.PathLike[str] | None = None,
    size: int | None = None,
    run: str | None = None,
    zero: str | None = None,
) -> Path:
    """Write the report, and return its path.

    The league `reference` says which lines are novel, and who played the rest first. The report's
    `league.toml` can be shared. The file `toml` gets it in full, with engines' commands and paths.
    `size` and `run` choose one board and one training run. `zero` is the player at 0, or `mean`.
    """
    require_writable(target := Path(out).expanduser(), [".html"], inputs=[Path(league)])
    view, known = _open(league), None if reference is None else _open(reference)
    if not view.status()["games"]:
        raise no_games_yet(league)
    require_offered(view, choice := RatingChoice(size, zero, run))
    selection = Selection(size=size, run=run if run in view.players()["run"] else None)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"figure": _figure, "interval": rating_interval}
    environment.filters |= {
        "number": formatting.number,
        "percent": formatting.percent,
        "share": formatting.share,
    }
    page = environment.from_string(Path(__file__).with_name("report.html").read_text("utf-8"))
    html = page.render(
        name=view.folder.resolve().name,
        plotly=Markup(get_plotlyjs()),
        games=formatting.counted(view.status()["games"], "game"),
        today=date.today(),
        **_ratings(view, choice),
        wording=wording,
        sections=_line_sections(view, known, selection, zero),
        strategies=_strategies(view, selection),
        style=_style(view, selection),
        notes=view.selection_notices(selection),
        losses=_losses(view, run),
        notable=_notable(view, selection),
        move_unit=move_unit(view.analysis(None))[0],
        colours=side_names(view.game()) * view.game().has_draws,
        methods=methods_of(view.result_set(size)),
        record_format=view.game().records().name,
    )
    if toml is not None:
        write_repeat_file(view.folder, Path(toml).expanduser())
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


def _ratings(league: LeagueView, choice: RatingChoice) -> dict[str, Any]:
    """Each group that no games link to another gets its own curve, table and cross-table."""
    standings, tables = chosen_standings(league, choice), summaries.player_tables(league, choice)
    with_curves = groups_with_checkpoints(standings)
    curves = {
        group: elo_progress(league, choice, group, axes_for(standings, group)[0], None)
        for group in with_curves[:_GROUPS]
    }
    listed = sorted(tables.rated.partition_by("group"), key=len, reverse=True)[:_GROUPS]
    groups = [_group(league, choice, players.head(_PLAYERS)) for players in listed]
    return {
        "has_groups": len(standings.groups) > 1,
        "best": summaries.strongest_sentence(standings, next(iter(curves), None), choice.run),
        "curves": curves,
        "undrawn": len(with_curves) - len(curves),
        "groups": groups,
        "unlisted": len(tables.rated) - sum(len(group["players"]) for group in groups),
        "superseded": formatting.some_of(tables.superseded["name"].to_list()),
        "standings_notes": tables.notes,
        "warnings": [_LAST_FAULT.sub("", warning) for warning in standings.warnings],
        "cross_table_players": summaries.CROSS_TABLE_PLAYERS,
        "cross_table_note": summaries.CROSS_TABLE_NOTE,
    }


def _group(league: LeagueView, choice: RatingChoice, players: pl.DataFrame) -> dict[str, Any]:
    number, names = players["group"][0], tuple(players["name"][: summaries.CROSS_TABLE_PLAYERS])
    standings = chosen_standings(league, choice)
    return {
        "number": number,
        "reference": summaries.reference_of(standings, number),
        "players": players.join(standings.by_colour, "name", maintain_order="left").rows(
            named=True
        ),
        "cross_table": len(names) > 1 and charts.cross_table_chart(league, choice.size, names),
    }


def _line_sections(
    league: LeagueView, reference: LeagueView | None, selection: Selection, zero: str | None
) -> list[dict[str, Any]]:
    """Return the joseki, where they differ from the openings, and then the openings."""
    are_named = league.analysis(None).has_named_positions
    sections, query = [], OpeningQuery(top=_NAMED_LINES if are_named else _LINES, sort="time")
    kinds = [("Joseki", True)] * league.has_corners(selection) + [("Openings", False)]
    for title, in_corners in kinds:
        with suppress(NoOpenings):
            found = league.sequences(selection, in_corners, query, reference)
            sections.append(
                {
                    "title": title,
                    "which": "commonest openings" if are_named else "most interesting lines",
                    "lines": line_cards.dated_cards(found),
                    "dates": line_cards.discoveries(league, selection, found, zero),
                    "notes": league.selection_notices(selection, in_corners),
                }
            )
    return sections


def _strategies(league: LeagueView, selection: Selection) -> list[charts.DrawnStrategies]:
    with suppress(NoOpenings):
        return [it for it in charts.strategy_charts(league, selection) if len(it.table)]
    return []


def _style(league: LeagueView, selection: Selection) -> charts.DrawnChart | None:
    """Return the chart, if the game has measures of style and there are periods to compare."""
    if league.analysis(None).has_style and len(league.style(selection).periods) > 1:
        return charts.style_chart(league, selection)
    return None


def _losses(league: LeagueView, run: str | None) -> charts.DrawnChart | None:
    log = league.training_log()
    return charts.losses_chart(league, run) if len(log) and run in (None, *log["run"]) else None


def _notable(league: LeagueView, selection: Selection) -> list[NotableGame]:
    kinds = [kind for kind in league.notable_kinds() if kind != "stage"]
    with league.open_games() as source:
        return notable_games(source, selection, GameFilter(), kinds, _NOTABLE).found


def _figure(figure: Any) -> Markup:
    """This is safe as markup, since Plotly escapes what it puts in a script."""
    return Markup(figure.to_html(full_html=False, include_plotlyjs=False, config=dict(TOOLBAR)))
