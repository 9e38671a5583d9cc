"""Answers from a league's networks. It imports torch only when one is wanted."""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import streamlit as st

from goleague.analysis.accuracy import Accuracy
from goleague.analysis.opinions import Opinions
from goleague.analysis.records import GameRecord
from goleague.analysis.words import counted
from goleague.dashboard import leagues, widgets
from goleague.league.study.almanac import Almanac
from goleague.league.study.keeping import kept

if TYPE_CHECKING:
    from goleague.league.study.checkpoints import Panel

_ASKED, _POSITIONS = 24, 1000
_DEVICE = "cpu"  # A GPU is for the training beside it.


class Place(NamedTuple):
    """The position after `move` of a `game`, or the empty board; and then a `line`."""

    game: int | None
    move: int | None
    line: str


def has_networks(almanac: Almanac) -> bool:
    """If not, the page says so."""
    players = almanac.source(None).descriptions.values()
    if not any(facts["kind"] == "network" and facts["path"] for facts in players):
        why = "This needs checkpoints' files, and this league knows of none. This rates some:"
        widgets.nothing(why, widgets.FILLERS[0])
        return False
    with st.spinner("Loading the networks"):
        gone = len(_everyone(almanac).table) - (left := len(panel_of(almanac).table))
    if not left:
        why = "The checkpoints' files are gone. If they have moved, this tells the league where:"
        widgets.nothing(why, "league run --pool FOLDER --out LEAGUE")
    elif gone:
        widgets.notes([f"Left out, for want of a file: {counted(gone, 'checkpoint')}."])
    return bool(left)


def panel_of(almanac: Almanac) -> "Panel":
    """Less those that have been pruned, which can happen at any time."""
    panel = _everyone(almanac)
    return panel.only([name for name, file in panel.weights.items() if file.path.is_file()])


@kept()
def _everyone(almanac: Almanac) -> "Panel":
    from goleague.league.study.checkpoints import gather_panel

    return gather_panel(almanac.folder, leagues.arguments().loader, every=1)


def record_at(almanac: Almanac, place: Place) -> GameRecord:
    start = _start(almanac, place)
    return start.extended(place.line, start.turn_at(len(start.moves)))


@kept(64)
def glance(almanac: Almanac, name: str, place: Place) -> tuple[list[float], float, float | None]:
    """The policy, the chance of winning, and the lead."""
    from goleague.league.study.networks import glance_at

    panel = panel_of(almanac).only([name])
    policy, win, lead = glance_at(panel, _start(almanac, place), place.line, _DEVICE)
    return policy[0].tolist(), float(win[0]), None if math.isnan(lead[0]) else float(lead[0])


@kept(16)
def opinions(almanac: Almanac, place: Place) -> Opinions:
    from goleague.league.study.games import rules_of
    from goleague.league.study.networks import inquire

    panel, record = panel_of(almanac).thinned(_ASKED), record_at(almanac, place)
    rules = rules_of(record, panel.rules(record.size, None), None)
    return inquire(panel, rules, record, record.turn_at(len(record.moves)), "", _DEVICE)


def accuracy_on(almanac: Almanac, reference: Almanac) -> Accuracy:
    """A league's own new games set no new exam, but a new checkpoint does."""
    panel = panel_of(almanac).thinned(_ASKED)
    files = [(name, panel.weights[name].sha256) for name in panel.table["name"]]
    edition = None if reference is almanac else reference.headline()["games"]
    marks = _accuracy(panel, files, reference.folder, edition)
    measures = marks.checkpoints.drop(panel.table.drop("name").columns)
    return replace(marks, checkpoints=panel.table.join(measures, "name", maintain_order="left"))


@st.cache_resource(max_entries=8, show_spinner=False)
def _accuracy(_panel: "Panel", files: object, reference: Path, edition: int | None) -> Accuracy:
    from goleague.league.study.networks import examine

    return examine(_panel, _panel.rules(None, None), reference, _POSITIONS, _DEVICE)


def _start(almanac: Almanac, place: Place) -> GameRecord:
    if place.game is None:
        return GameRecord.of(panel_of(almanac).rules(None, None).size)
    record = almanac.record(place.game)
    return record.first(len(record.moves) if place.move is None else place.move)
