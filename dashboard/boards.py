"""The two widgets that run in the browser: a board to click on, and the viewer of a game."""

from typing import Any

import streamlit as st

from goleague.analysis.diagram import Diagram
from goleague.analysis.game_analysis import GameAnalysis
from goleague.dashboard import components, url_state
from goleague.selfplay.core.colours import BLACK, WHITE


def clickable_board(diagram: Diagram, key: str) -> int | None:
    """Show the diagram, and return the move that was just clicked."""
    clicks = {f"{row},{column}": move for (row, column), move in diagram.clicks.items()}
    data = {"svg": diagram.svg, "clicks": clicks}
    move: int | None = components.show("board", key, data, event="move", style="boards")
    return move


def viewer(playback: dict[str, Any], game: int) -> int | None:
    """Show a game, and return the move after which the user wants to ask the checkpoints."""
    key = f"viewer/{game}"
    move: int | None = components.show("viewer", key, playback, event="ask", style="boards")
    return move


def line_controls(
    name: str, analysis: GameAnalysis, clicked: int | None, turn: int | None = None
) -> None:
    """Show buttons that change the line under `name` in the address, and add a clicked move.

    `turn` is the colour that is to play before the line, and by default the game's first side.
    """
    turn = turn or analysis.game.first_side
    moves, colours = analysis.read_line(url_state.read(name) or "", turn)
    colours.append(BLACK + WHITE - colours[-1] if colours else turn)  # This is for an added move.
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
        url_state.write(name, analysis.line_text(key, turn))
        st.rerun()
