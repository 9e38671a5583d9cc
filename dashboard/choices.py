"""The choices that several pages offer."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import TypeVar

import streamlit as st

from goleague.analysis.formatting import counted
from goleague.dashboard import leagues, url_state, widgets
from goleague.league.queries import evaluations
from goleague.league.queries.game_lists import SelectionOptions, selection_options
from goleague.league.queries.league_view import LeagueView, current_view
from goleague.league.queries.selection import Selection
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.networks.loader import Loader

_Position = TypeVar("_Position")
_EXAMPLE_TIMES = {"steps": "A step, as 10k", "folder": "A folder", "order": "A game's number"}


def choose_size(league: LeagueView) -> int | None:
    """Return None for a league with only one board size."""
    if len(sizes := league.sizes()) < 2:
        return None
    with st.sidebar:
        return int(url_state.choose("Board", "size", sizes, sizes[0], show="{0}×{0}".format))


def choose_selection(league: LeagueView) -> Selection:
    """Offer in the sidebar the games for an analysis, with the defaults of the commands."""
    size = choose_size(league)
    with st.sidebar:
        source = choose_source(league, size, "Automatic")
        options = selection_options(league, size, source)
        run, player = choose_run(options), choose_player(options)
        return choose_time(Selection(size=size, source=source, run=run, player=player), options)


def choose_source(league: LeagueView, size: int | None, placeholder: str) -> str | None:
    sources = selection_options(league, size, None).sources
    if len(sources) < 2 and not url_state.read("source"):
        return None
    source: str | None = url_state.choose(
        "Source", "source", [*sources, "all"], placeholder=placeholder
    )
    return source


def choose_run(options: SelectionOptions) -> str | None:
    if len(options.runs) < 2 and not url_state.read("run"):
        return None
    run: str | None = url_state.choose("Run", "run", options.runs)
    return run


def choose_player(options: SelectionOptions) -> str | None:
    player: str | None = url_state.choose("Player", "player", options.players)
    return player


def choose_time(selection: Selection, options: SelectionOptions) -> Selection:
    """Add to a selection its unit of time, and its first and last time."""
    by = url_state.choose("Time", "by", options.axes, placeholder="Automatic")
    example = _EXAMPLE_TIMES.get(by or options.axes[0], "A date, as 2016-03")
    since = url_state.text_input("From", "since", placeholder=example)
    until = url_state.text_input("Until", "until", placeholder=example)
    return replace(selection, by=by, since=since or None, until=until or None)


def choose_reference(label: str, others_only: bool = True) -> LeagueView | None:
    folders = leagues.folders_by_label()
    labels = [name for name in folders if name != url_state.read("league") or not others_only]
    chosen = url_state.choose(label, "reference", labels, placeholder="None", width=300)
    return current_view(folders[chosen]) if chosen else None


def after_line(name: str, position: Callable[[str], _Position]) -> _Position:
    """Return the position after the line in the address, which is cut short at a bad move."""
    line = url_state.read(name) or ""
    try:
        return position(line)
    except LeagueError as error:
        good, reached = "", position("")  # This fails too, unless the line is at fault.
        widgets.problem(f"{error.message} The board shows the line up to there.")
    with suppress(LeagueError):
        for start in accumulate(line.split(), "{} {}".format):
            reached, good = position(start), start
    url_state.write(name, good)
    return reached


def choose_checkpoints(league: LeagueView, size: int, loader: Loader | None) -> LeagueView | None:
    """Offer the leagues whose checkpoints can play this league's game on that board."""
    folders, own = leagues.folders_by_label(), url_state.read("league")
    able = [it for it in folders if evaluations.can_play(folders[it], league, size, loader)]
    had_own = own not in able and evaluations.knows_network_files(league)
    are_gone = had_own and not has_checkpoints(league, loader)  # This says so on the page.
    if not able:
        if not are_gone:
            game = league.game()
            what = f"on {size}×{size}" if game.has_sizes else game.name
            flag = f"--size {size}" if game.has_sizes else f"--game {game.name}"
            why = f"No league here has checkpoints that play {what}. This rates some:"
            widgets.nothing_to_show(why, f"{widgets.RUN} {flag}")
        return None
    label = usual = own if own in able else able[0]
    if able != [own]:
        label = url_state.choose("Checkpoints of", "checkpoints", able, usual, width=300)
    chosen = league if label == own else current_view(folders[str(label)])
    return chosen if has_checkpoints(chosen, loader) else None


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
