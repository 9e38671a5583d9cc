"""How positions become the inputs of a network."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray


class DeviceEncoder(NamedTuple):
    """An encoder as a compiled helper, with which a GPU encodes its own leaves."""

    encode: Callable[..., None]
    """It takes `(position, symmetry, planes, features, workspaces, thread)`.

    `symmetry` is a row of `Game.symmetries`. It must overwrite all of `planes`, which is [squares,
    planes], and of `features`. Its scratch memory is row `thread` of each of the `workspaces`.
    """
    workspace: Callable[[int], tuple[NDArray[Any], ...]] | None = None
    """Given the board's size, it returns the scratch memory of one thread."""


@dataclass(frozen=True, eq=False)
class MoveTable:
    """Where a network that numbers moves in its own way has each of the game's logits.

    The two orders may cut the moves differently. One may have a logit for a step and another for
    a promotion by that step, where the other has one for both. The planes then tell which is meant.
    """

    sources: NDArray[Any]
    """[policy_size]: the network's logit for each of the game's."""
    exceptions: tuple["MoveException", ...] = ()


class MoveException(NamedTuple):
    """One of the game's logits, which has another source in some positions."""

    logit: int
    source: int
    if_one: tuple[int, int, int]
    if_zero: tuple[int, int, int]
    """It applies if the input is 1 and 0 in these places. Each is a plane, a row and a column."""


class Encoder(ABC):
    """Turns a batch of positions into planes, and perhaps features that belong to no square."""

    name: str
    """Part of a player's identity, so it must never change."""
    planes: int
    features: int = 0
    is_binary: bool = False
    """Whether the planes hold only 0 and 1, so that training may store them as bits."""
    count_planes: tuple[int, ...] = ()
    """The planes that hold one number on every square, if all the others hold only 0 and 1."""
    has_channels_last: bool = False
    """Whether a user's model gets the planes as [batch, rows, columns, planes]."""
    is_common: bool = True
    """Whether workers compile it when they start, rather than when a network needs it."""
    on_device: DeviceEncoder | None = None
    """Without one, the search trees of its networks stay on the CPU."""
    has_move_index: bool = False
    """Whether its last array is no input, but the `sources` of a MoveTable for each position.

    There, -1 stands for a move that has no logit.
    """

    @property
    def key(self) -> Hashable:
        """Encoders with equal keys give the same inputs, so their networks can share a batch."""
        return type(self), self.name

    @property
    def policy_planes(self) -> int:
        """How many of the planes a separate policy network sees."""
        return self.planes

    def move_table(self, shape: tuple[int, ...]) -> MoveTable | None:
        """Return how to read a policy of this shape, unless its order is the game's own."""
        return None

    @abstractmethod
    def __call__(self, positions: NDArray[Any], symmetry: NDArray[Any]) -> tuple[NDArray[Any], ...]:
        """Return planes [batch, planes, rows, columns], and then any features [batch, features].

        `symmetry` says through which row of `Game.symmetries` each position is seen.
        """
