"""The two widgets that run in the browser: a board to click on, and the viewer of a game."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import streamlit as st

from goleague.analysis.diagram import Diagram, Place, Step
from goleague.analysis.game_analysis import GameAnalysis
from goleague.dashboard import components, url_state
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.game_record import GameRecord

HOW_TO_STEP = "Click a piece and then its target to play a move."


def clickable_board(diagram: Diagram, key: str) -> int | None:
    """Show the diagram, and return the move that was just clicked."""
    clicks = {_name(square): move for square, move in diagram.clicks.items()}
    choices = {step: list(moves.items()) for step, moves in diagram.choices.items()}
    data = {"svg": diagram.svg, "clicks": clicks}
    data |= {"steps": _by_origin(diagram.steps), "choices": _by_origin(choices)}
    move: int | None = components.show("board", key, data, event="move", style="boards")
    return move


def viewer(playback: dict[str, Any], game: int) -> int | None:
    """Show a game, and return the move after which the user wants to ask the checkpoints."""
    key = f"viewer/{game}"
    move: int | None = components.show("viewer", key, playback, event="ask", style="boards")
    return move


def line_controls(
    name: str, analysis: GameAnalysis, clicked: int | None, start: GameRecord | None = None
) -> None:
    """Show buttons that change the line under `name` in the address, and add a clicked move.

    The line follows `start`, or else begins a game.
    """
    start = start or GameRecord.of(analysis.game)
    moves, colours = analysis.read_after(start, url_state.read(name) or "")
    turn = BLACK + WHITE - colours[-1] if colours else analysis.turn_after(start)
    colours.append(turn)  # This is for an added move.
    line = None if clicked is None else [*moves, clicked]
    with st.container(horizontal=True):
        if st.button("Back", disabled=not moves):
            line = moves[:-1]
        if (pass_move := analysis.game.pass_move) is not None and st.button("Pass"):
            line = [*moves, pass_move]
        if st.button("Start", disabled=not moves):
            line = []
    if line is not None:
        key = analysis.line_key(line, colours[: len(line)])
        url_state.write(name, analysis.text_after(start, key))
        st.rerun()


def _by_origin(steps: Mapping[Step, object]) -> dict[str, dict[str, object]]:
    nested = defaultdict[str, dict[str, object]](dict)
    for (origin, target), value in steps.items():
        nested[_name(origin)][_name(target)] = value
    return nested


def _name(place: Place) -> str:
    return f"{place[0]},{place[1]}"
