"""Share a worker's cores among its engines and its own search.

A second must be worth as much to every player, so nobody thinks without a core. A clock does not
run while its player waits for one.
"""

from collections import deque
from collections.abc import Iterator

from goleague.selfplay.players.specs import EnginePlayer, NetworkPlayer, Player, RolloutPlayer


def is_timed(player: Player) -> bool:
    """Return whether its strength depends on what else the machine runs."""
    if isinstance(player, NetworkPlayer | RolloutPlayer):
        return bool(player.search.seconds or player.search.has_clock)
    return isinstance(player, EnginePlayer) and player.is_timed


def threads_of(player: EnginePlayer) -> int:
    """Nothing is known of an engine whose protocol takes no budget, so it never waits."""
    return 0 if player.budget is None else max(1, player.number("Threads", 1))


class EngineTurns:
    """The games that wait for an engine's move, by their rows, in the order in which they came."""

    def __init__(self, cores: int) -> None:
        self._cores = cores
        self._waiting: deque[tuple[int, int]] = deque()
        self._thinking: dict[int, int] = {}

    @property
    def has_free_core(self) -> bool:
        return sum(self._thinking.values()) < self._cores

    def add(self, row: int, threads: int) -> None:
        """Queue a game whose engine will think on this many threads."""
        self._waiting.append((row, threads))

    def begin(self, is_limited: bool) -> Iterator[int]:
        """Yield the rows whose engines may think now. One with too many threads thinks alone."""
        while self._waiting:
            row, threads = self._waiting[0]
            busy = sum(self._thinking.values())
            if is_limited and busy and threads and busy + threads > self._cores:
                return
            self._waiting.popleft()
            self._thinking[row] = threads
            yield row

    def end(self, row: int) -> None:
        del self._thinking[row]
