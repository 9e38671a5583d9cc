"""The game that a GUI has set up with `position`, which may be longer than any of ours."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from goleague.selfplay.core.state import State

_State = TypeVar("_State", bound=State)
_MOST_PLIES, _FORGOTTEN_PLIES = 384, 256  # What remains covers chess's fifty-move rule.


@dataclass(frozen=True)
class PositionNotation(Generic[_State]):
    """How a protocol writes a game's positions and moves."""

    keyword: str
    usual_start: str
    read: Callable[[str], _State]
    write: Callable[[_State], str]
    read_move: Callable[[_State, str], int]

    def after(self, start: str, moves: Sequence[int]) -> _State:
        state = self.read(start)
        state.replay(np.array(moves))
        return state


def follow_position(words: Sequence[str], notation: PositionNotation[_State]) -> _State:
    """Read what follows `position`. Raises ValueError, with the reason, if it is no position."""
    end = words.index("moves") if "moves" in words else len(words)
    match words[:end]:
        case ["startpos"]:
            start = notation.usual_start
        case [notation.keyword, *fields]:
            start = " ".join(fields)
        case _:
            raise ValueError(f"it must begin with startpos or {notation.keyword}")
    state = notation.after(start, ())
    for word in words[end + 1 :]:
        if state.position["move_count"] == _MOST_PLIES:
            start = notation.write(notation.after(start, state.moves[:_FORGOTTEN_PLIES]))
            state = notation.after(start, state.moves[_FORGOTTEN_PLIES:])
        state.play(notation.read_move(state, word))
    return state
