"""The rules of a game as compiled code sees them.

The search calls the stubs below. When Numba compiles it, each stub becomes the function of
whichever game has that type of position record, so no game pays for the others.

A position is a record of the game's own design. Shared code reads only these fields of it:

    to_play     BLACK or WHITE
    move_count  the number of moves so far
    moves       uint16 [the longest game]: those moves
    path        uint64: a hash of the starting position and of every move since
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from goleague.selfplay.core.jit import Array, F, Record, compile_as, kernel, renamed

_BY_LAYOUT: dict[tuple[Any, ...], "CompiledRules"] = {}
_STUBS: set[str] = set()


class CompiledRules:
    """One game's record types, and its function for each stub, given under the stub's name.

    `module` is the one that makes it. `scratch` is memory for `outcome` and `rollout`, and
    `max_legal` holds under any of the game's rules.
    """

    def __init__(
        self,
        module: str,
        position: np.dtype[np.void],
        scratch: np.dtype[np.void],
        max_legal: int,
        **functions: Callable[..., Any],
    ) -> None:
        self.module, self.functions = module, functions
        if wrong := sorted(functions.keys() ^ _STUBS):
            raise TypeError(f"{module} must give one function for each stub. See {wrong[0]}.")
        if (other := _BY_LAYOUT.setdefault(_layout(position), self)) is not self:
            raise TypeError(f"{module} and {other.module} need different position records.")
        self.position, self.scratch, self.max_legal = position, scratch, max_legal
        self._kernels: dict[Callable[..., Any], Callable[..., Any]] = {}

    def kernel(self, function: F) -> F:
        """Return a function that calls the stubs, compiled for this game and cached on disk."""
        if function not in self._kernels:
            self._kernels[function] = kernel(renamed(function, self.module), self.module)
        return cast(F, self._kernels[function])


def rules_of(position: np.dtype[Any]) -> CompiledRules:
    """Return the rules whose positions have this type."""
    return _BY_LAYOUT[_layout(position)]


def _layout(position: np.dtype[Any]) -> tuple[Any, ...]:
    return position.names, position.itemsize


def _stub(declaration: F, is_inline: bool = False) -> F:
    """Replace a declaration by the game's function, in kernels and in Numba's CUDA simulator."""

    def choose(position: Any, *_: Any) -> Any:
        return rules_of(position.dtype).functions[declaration.__name__]

    def interpreted(*arguments: Any) -> Any:
        return choose(*arguments)(*arguments)

    _STUBS.add(declaration.__name__)
    interpreted.__name__ = interpreted.__qualname__ = declaration.__name__
    return cast(F, compile_as(interpreted, choose, is_inline))


def _inline_stub(declaration: F) -> F:
    return _stub(declaration, is_inline=True)


@_stub
def copy_position(target: Record, source: Record) -> None:
    """Make `target` the same position as `source`, history included."""
    raise NotImplementedError


@_stub
def legal_moves(position: Record, moves: Array) -> int:
    """Write the legal moves into `moves` in ascending order, and return how many there are."""
    raise NotImplementedError


@_stub
def play(position: Record, move: int) -> None:
    """Play a legal move."""
    raise NotImplementedError


@_inline_stub
def is_over(position: Record) -> bool:
    """Return whether the game has ended. It has if no move is legal, or at the move cap."""
    raise NotImplementedError


@_stub
def outcome(position: Record, scratch: Record) -> tuple[float, float]:
    """Return the value of a finished game (1, 0 or -1) and its margin, for the side to move.

    The margin is 0 in a game that has none. The value alone decides who has won.
    """
    raise NotImplementedError


@_inline_stub
def policy_index(position: Record, move: int, symmetry: Array) -> int:
    """Return which logit is the move's, for a network that sees the position through a symmetry.

    `symmetry` is one row of `Game.symmetries`.
    """
    raise NotImplementedError


@_stub
def random_move(position: Record, generator: Record) -> int:
    """Return the move of the player `random`. `generator` is for the functions of `rng`."""
    raise NotImplementedError


@_stub
def rollout_priors(position: Record, moves: Array, priors: Array, generator: Record) -> None:
    """Weigh the legal `moves` for a search without a network. A weight of 0 rules a move out."""
    raise NotImplementedError


@_stub
def rollout(position: Record, scratch: Record, generator: Record) -> tuple[float, float]:
    """Finish the game at random, and return what `outcome` would for the side to move now.

    It may overwrite the position.
    """
    raise NotImplementedError
