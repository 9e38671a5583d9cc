"""Play games against other programs without ever waiting for one. A game gives the protocol."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from goleague.selfplay.core.clock import Clock
from goleague.selfplay.core.cost import Cost
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.game import Game
from goleague.selfplay.players.specs import EnginePlayer

_IDLE_PROCESSES = 4

_Answer = TypeVar("_Answer")


class OutOfTime(PlayerError):
    """An engine's clock ran out. It loses the game, which any other failure would make void."""


class IllegalMove(PlayerError):
    """An engine said that it has no move, though it has one. It forfeits the game."""


class BadOption(PlayerError):
    """The user set an option that an engine does not have, or gave it a value that is not taken."""


class Engine(ABC):
    """One process, which plays one game at a time. Its methods raise PlayerError if it fails."""

    player: EnginePlayer
    seconds: float
    """The time that it has spent on this game."""
    note: np.void | None = None
    """The NOTE on the move that it chose last, if its protocol gives one."""
    max_plies: int | None = None
    """The length at which this game is adjudicated a draw, if there is one."""

    @property
    @abstractmethod
    def is_reusable(self) -> bool:
        """Whether the same process can play another game."""

    @abstractmethod
    def new_game(self, seed: int, start: str | None = None) -> None:
        """`start` is the first position, as a record has it. This does not wait for the process."""

    @abstractmethod
    def version(self) -> str:
        """Return its name and version, on one line."""

    @abstractmethod
    def choose(
        self, moves: Sequence[int], clock: Clock | None = None, opponent: Clock | None = None
    ) -> int:
        """Return its move after these, or RESIGN. The caller checks that the move is legal.

        Each side that plays under a clock has it given here. The caller charges it with what the
        move adds to `seconds`. An engine is not waited for beyond its clock and its margin.
        """

    def end_game(self, score: float) -> None:  # noqa: B027
        """Tell it that it scored 1, 0.5 or 0, if its protocol can. This does not wait."""

    def cost(self, turns: int) -> Cost:
        """Return what its moves in this game have cost, without its start."""
        return Cost(turns, search_seconds=self.seconds)

    @abstractmethod
    def interrupt(self) -> None:
        """Make any call that waits for it, on another thread, fail at once."""

    @abstractmethod
    def close(self) -> None: ...


def command_line(player: EnginePlayer, seed: int) -> list[str]:
    """Fill in the player's command. Raises PlayerError if a file that it names has changed."""
    for file in player.files:
        if file.path.exists():  # A cluster's node may do without it.
            file.require_unchanged()
    if weights := player.weights:
        weights.require_unchanged()
    return [filled_in(word, player, seed) for word in player.command]


def filled_in(text: str, player: EnginePlayer, seed: int) -> str:
    """Fill in a word of the player's command, or the value of one of its options."""
    text = text.replace("{seed}", str(engine_seed(seed)))
    if player.budget and player.budget.nodes:
        text = text.replace("{visits}", str(player.budget.nodes))
    if player.budget and player.budget.seconds:
        text = text.replace("{seconds}", f"{player.budget.seconds:g}")
    if player.weights:
        text = text.replace("{checkpoint}", str(player.weights.path.absolute()))
    return text


def needs_seed(player: EnginePlayer) -> bool:
    """Whether it is given a seed at its start, so that every game needs a new process."""
    return any("{seed}" in text for text in (*player.command, *dict(player.options).values()))


def engine_seed(seed: int) -> int:
    """Return a seed that every engine accepts: a positive 32-bit number."""
    return seed % (2**31 - 1) + 1


class EngineManager:
    """Lends out engines, lets each think on its own thread, and keeps a few for the next game."""

    def __init__(self, game: Game, threads: int) -> None:
        self._game = game
        self._threads = ThreadPoolExecutor(threads, "engine")
        self._lent: set[Engine] = set()
        self._idle: list[Engine] = []

    def borrow(self, player: EnginePlayer, seed: int, start: str | None = None) -> Engine:
        if engine := next((idle for idle in self._idle if idle.player == player), None):
            self._idle.remove(engine)
        else:
            engine = self._game.engine_client(player)
        engine.new_game(seed, start)
        self._lent.add(engine)
        return engine

    def submit(self, job: Callable[..., _Answer], *arguments: Any) -> Future[_Answer]:
        """Run something that waits for an engine."""
        return self._threads.submit(job, *arguments)

    def give_back(self, engine: Engine, healthy: bool) -> None:
        self._lent.remove(engine)
        if healthy and engine.is_reusable:
            self._idle.append(engine)
        else:
            engine.close()
        if len(self._idle) > _IDLE_PROCESSES:
            self._idle.pop(0).close()

    def close(self) -> None:
        for engine in self._lent:
            engine.interrupt()
        self._threads.shutdown(cancel_futures=True)
        for engine in (*self._lent, *self._idle):
            engine.close()
