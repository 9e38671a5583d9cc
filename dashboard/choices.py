"""The choices that several pages offer."""

import streamlit as st

from goleague.analysis.formatting import counted
from goleague.dashboard import leagues, url_state, widgets
from goleague.league.queries import evaluations, summaries
from goleague.league.queries.game_lists import selection_options
from goleague.league.queries.league_view import LeagueView, current_view
from goleague.league.queries.selection import Selection
from goleague.league.standings.standings import Standings
from goleague.selfplay.networks.loader import Loader


def choose_size(league: LeagueView) -> int | None:
    """Return None for a league with only one board size."""
    if len(sizes := league.sizes()) < 2:
        return None
    with st.sidebar:
        return int(url_state.choose("Board", "size", sizes, sizes[0], show="{0}×{0}".format))


def choose_selection(league: LeagueView) -> Selection:
    size = choose_size(league)
    sources = selection_options(league, size, None).sources
    with st.sidebar:
        source = run = None
        if len(sources) > 1:
            usual = "league" if {"league", "handicap"} <= {*sources} else "all"
            usual = "self-play" if "self-play" in sources else usual
            source = url_state.choose("Games", "source", [*sources, "all"], usual)
        options = selection_options(league, size, None if source == "all" else source)
        if len(options.runs) > 1:
            run = url_state.choose("Run", "run", options.runs, placeholder="The largest")
        by = url_state.choose("Time", "by", options.axes, placeholder="Automatic")
    return Selection(size=size, source=source, run=run, by=by)


def choose_least_games(standings: Standings) -> int:
    """This is offered only where many players have very few games."""
    if not (options := summaries.least_games_options(standings)):
        return 0
    with st.sidebar:
        return int(
            url_state.switch("Fewest games", "least", options, summaries.enough_games(standings))
        )


def choose_reference(label: str, others_only: bool = True) -> LeagueView | None:
    folders = leagues.folders_by_label()
    labels = [name for name in folders if name != url_state.read("league") or not others_only]
    chosen = url_state.choose(label, "reference", labels, placeholder="None", width=300)
    return current_view(folders[chosen]) if chosen else None


def has_checkpoints(league: LeagueView, loader: Loader | None) -> bool:
    """Tell whether there is a checkpoint to ask, and say on the page which ones are missing."""
    if not evaluations.knows_network_files(league):
        why = "This page needs checkpoint files, and the league has none. This command rates some:"
        widgets.nothing_to_show(why, widgets.RUN)
        return False
    with st.spinner("Loading the networks"):
        known = len(evaluations.all_checkpoints(league, loader).table)
        present = len(evaluations.present_checkpoints(league, loader).table)
    if not present:
        why = "The checkpoints' files are gone. If they have moved, this command records where:"
        widgets.nothing_to_show(why, "league run --pool FOLDER --out LEAGUE")
    elif present < known:
        widgets.notes([f"The file is missing for {counted(known - present, 'checkpoint')}."])
    return bool(present)
