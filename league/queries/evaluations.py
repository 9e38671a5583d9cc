"""Answers from a league's networks. It imports torch only when one is wanted."""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import streamlit as st

from goleague.analysis.accuracy import Accuracy
from goleague.analysis.go.keys import parse_line
from goleague.analysis.opinions import Opinions
from goleague.analysis.words import counted
from goleague.dashboard import leagues, widgets
from goleague.league.queries.keeping import kept
from goleague.league.queries.league_view import LeagueView
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.games.go.game import Go

if TYPE_CHECKING:
    from goleague.league.queries.checkpoint_set import CheckpointSet

_ASKED, _POSITIONS = 24, 1000
_DEVICE = "cpu"  # A GPU is for the training beside it.


class Place(NamedTuple):
    """The position after `move` of a `game`, or the empty board; and then a `line`."""

    game: int | None
    move: int | None
    line: str


def has_networks(league_view: LeagueView) -> bool:
    """If not, the page says so."""
    players = league_view.source(None).descriptions.values()
    if not any(facts["kind"] == "network" and facts["path"] for facts in players):
        why = "This needs checkpoints' files, and this league knows of none. This rates some:"
        widgets.nothing(why, widgets.FILLERS[0])
        return False
    with st.spinner("Loading the networks"):
        gone = len(_everyone(league_view).table) - (left := len(panel_of(league_view).table))
    if not left:
        why = "The checkpoints' files are gone. If they have moved, this tells the league where:"
        widgets.nothing(why, "league run --pool FOLDER --out LEAGUE")
    elif gone:
        widgets.notes([f"Left out, for want of a file: {counted(gone, 'checkpoint')}."])
    return bool(left)


def panel_of(league_view: LeagueView) -> "CheckpointSet":
    """Less those that have been pruned, which can happen at any time."""
    panel = _everyone(league_view)
    return panel.only([name for name, file in panel.weights.items() if file.path.is_file()])


@kept()
def _everyone(league_view: LeagueView) -> "CheckpointSet":
    from goleague.league.queries.checkpoint_set import find_checkpoint_set

    return find_checkpoint_set(league_view.folder, leagues.arguments().loader, every=1)


def record_at(league_view: LeagueView, place: Place) -> GameRecord:
    start = _start(league_view, place)
    return start.extended(
        *parse_line(place.line, start.size, start.turn_at(len(start.moves), Go.first_side))
    )


@kept(64)
def glance(
    league_view: LeagueView, name: str, place: Place
) -> tuple[list[float], float, float | None]:
    """The policy, the chance of winning, and the lead."""
    from goleague.league.queries.networks import glance_at

    panel = panel_of(league_view).only([name])
    policy, win, lead = glance_at(panel, _start(league_view, place), place.line, _DEVICE)
    return policy[0].tolist(), float(win[0]), None if math.isnan(lead[0]) else float(lead[0])


@kept(16)
def opinions(league_view: LeagueView, place: Place) -> Opinions:
    from goleague.league.queries.networks import inquire
    from goleague.league.queries.records import rules_of

    panel, record = panel_of(league_view).thinned(_ASKED), record_at(league_view, place)
    rules = rules_of(record, panel.rules(record.size, None), None)
    return inquire(
        panel, rules, record, record.turn_at(len(record.moves), Go.first_side), "", _DEVICE
    )


def accuracy_on(league_view: LeagueView, reference: LeagueView) -> Accuracy:
    """A league's own new games set no new exam, but a new checkpoint does."""
    panel = panel_of(league_view).thinned(_ASKED)
    files = [(name, panel.weights[name].sha256) for name in panel.table["name"]]
    edition = None if reference is league_view else reference.headline()["games"]
    marks = _accuracy(panel, files, reference.folder, edition)
    measures = marks.checkpoints.drop(panel.table.drop("name").columns)
    return replace(marks, checkpoints=panel.table.join(measures, "name", maintain_order="left"))


@st.cache_resource(max_entries=8, show_spinner=False)
def _accuracy(
    _panel: "CheckpointSet", files: object, reference: Path, edition: int | None
) -> Accuracy:
    from goleague.league.queries.networks import examine

    return examine(_panel, _panel.rules(None, None), reference, _POSITIONS, _DEVICE)


def _start(league_view: LeagueView, place: Place) -> GameRecord:
    if place.game is None:
        return GameRecord.of(panel_of(league_view).rules(None, None))
    record = league_view.record(place.game)
    return record.first(len(record.moves) if place.move is None else place.move)
