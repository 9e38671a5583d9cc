"""The game that a GUI has set up with `position`, which may be longer than any of ours."""

from collections.abc import Callable, Sequence
from typing import TypeVar, cast

import numpy as np

from goleague.selfplay.core.game import Game
from goleague.selfplay.core.state import State

_State = TypeVar("_State", bound=State)
_MOST_PLIES, _FORGOTTEN_PLIES = 384, 256  # What remains covers chess's fifty-move rule.


def follow_position(game: Game, words: Sequence[str], text_of: Callable[[_State], str]) -> _State:
    """Read what follows `position`. Raises ValueError, with the reason, if it is no position.

    `text_of` writes a state in the game's `start_notation`.
    """

    def after(start: str | None, moves: Sequence[int]) -> _State:
        state = game.state_at(start)
        state.replay(np.array(moves))
        return cast(_State, state)

    end = words.index("moves") if "moves" in words else len(words)
    keyword = str(game.start_notation).lower()
    match words[:end]:
        case ["startpos"]:
            start = None
        case [first, *fields] if first == keyword:
            start = " ".join(fields) or "-"
        case _:
            raise ValueError(f"it must begin with startpos or {keyword}")
    state = after(start, ())
    for word in words[end + 1 :]:
        if state.position["move_count"] == _MOST_PLIES:
            start = text_of(after(start, state.moves[:_FORGOTTEN_PLIES]))
            state = after(start, state.moves[_FORGOTTEN_PLIES:])
        state.play(game.read_move(state, word))
    return state
