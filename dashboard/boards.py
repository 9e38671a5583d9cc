"""The two widgets that run in the browser: a board to click on, and the viewer of a game."""

from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from goleague.analysis.go.diagrams import board_svg
from goleague.analysis.go.keys import parse_line
from goleague.dashboard import links
from goleague.selfplay.core.colours import BLACK, COLOUR_NAMES
from goleague.selfplay.core.game_record import GameRecord, describe_note
from goleague.selfplay.games.go.records.boards import boards_of
from goleague.selfplay.games.go.rules.coords import to_vertex

_HERE = Path(__file__).parent


def clickable_board(svg: str, size: int, key: str) -> int | None:
    """The move that was just clicked."""
    result = _component("board")(data={"svg": svg, "size": size}, key=key, on_move_change=_idle)
    return None if result.move is None else int(result.move)


def viewer(record: GameRecord, game: int) -> int | None:
    """It keeps its move in the address. Returns the move at which the networks are to be asked."""
    boards, turns = boards_of(record), []
    for turn, (move, colour) in enumerate(zip(record.moves.tolist(), record.colours, strict=True)):
        note = (
            record.notes[turn]
            if record.notes is not None and record.notes[turn]["visits"]
            else None
        )
        win = None if note is None else float(note["win"] if colour == BLACK else 1 - note["win"])
        changed = np.flatnonzero(boards[turn] != boards[turn + 1]).tolist()
        turns.append(
            {
                "move": move,
                "colour": int(colour),
                "changes": [[point, int(boards[turn + 1, point])] for point in changed],
                "title": f"{COLOUR_NAMES[colour]} {to_vertex(move, record.size)}",
                "note": "" if note is None else describe_note(note, colour),
                "blackWins": win,
            }
        )
    empty = board_svg(record.size, {}, has_coordinates=True)
    data = {"svg": empty, "size": record.size, "setup": boards[0].tolist(), "turns": turns}
    result = _component("viewer")(data=data, key=f"viewer/{game}", on_ask_change=_idle)
    return None if result.ask is None else int(result.ask)


def line_controls(name: str, size: int, clicked: int | None) -> None:
    """Add a clicked move to the line under `name` in the address; and Back, Pass and Start."""
    words = [to_vertex(move, size) for move in parse_line(links.read(name) or "", size)[0]]
    with st.container(horizontal=True):
        changes = [
            (clicked is not None, [*words, to_vertex(clicked or 0, size)]),
            (st.button("Back", disabled=not words), words[:-1]),
            (st.button("Pass"), [*words, "pass"]),
            (st.button("Start", disabled=not words), []),
        ]
    for is_wanted, line in changes:
        if is_wanted:
            links.write(name, " ".join(line))
            st.rerun()


def _component(name: str) -> Any:
    files = f"{name}.html", "boards.css", f"{name}.js"
    html, css, js = ((_HERE / file).read_text("utf-8") for file in files)
    return st.components.v2.component(name, html=html, css=css, js=js)


def _idle() -> None:
    """Streamlit reports only the events that have a callback."""
