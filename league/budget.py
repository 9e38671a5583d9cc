"""Defaults for visits and games that give a first answer in minutes on the machine at hand."""

from collections.abc import Sequence
from dataclasses import replace

from goleague.league.roster import Entrant
from goleague.ratings.schedules import Pair
from goleague.selfplay.players.kinds import EnginePlayer, NetworkPlayer, RolloutPlayer
from goleague.selfplay.search.settings import MAX_VISITS

TARGET_SECONDS = 180
GAMES_A_PLAYER = 20  # Added to the total. Each game has two players, so each plays twice this.
_FEWEST_GAMES_A_PLAYER = 4
_VISITS = (400, 200, 100, 64, 32, 16, 8)
_MOVES_A_POINT = 0.4  # Of one player in one game.
_HEADROOM = 10  # Reuse and the cache give a timed search more visits than it evaluates.
_FRESH = 0.7  # The share of visits that tree reuse does not supply.


class Budget:
    """Rough costs from the rehearsals."""

    def __init__(
        self, line: Sequence[Entrant], pairings: Sequence[Pair], size: int, workers: int
    ) -> None:
        self._line, self._pairings = line, pairings
        self._moves = _MOVES_A_POINT * size**2 / workers

    def seconds_a_game(self, visits: int) -> float:
        """Of the whole machine, if those without a budget of their own get `visits`."""
        costs = [_seconds_a_move(entrant, visits) for entrant in self._line]
        return (
            self._moves * sum(costs[a] + costs[b] for a, b in self._pairings) / len(self._pairings)
        )

    def visits_for(self, games: int) -> int:
        affordable = (v for v in _VISITS if games * self.seconds_a_game(v) <= TARGET_SECONDS)
        return next(affordable, _VISITS[-1])

    def games_for(self, visits: int) -> int:
        """An even number, so that every pair is complete."""
        players = len(self._line)
        affordable = int(TARGET_SECONDS / max(self.seconds_a_game(visits), 1e-6)) // 2 * 2
        return max(_FEWEST_GAMES_A_PLAYER * players, min(GAMES_A_PLAYER * players, affordable))


def lacks_budget(entrant: Entrant) -> bool:
    return isinstance(entrant.player, NetworkPlayer) and not entrant.player.search.budget


def with_visits(entrant: Entrant, visits: int) -> Entrant:
    if not (isinstance(player := entrant.player, NetworkPlayer) and lacks_budget(entrant)):
        return entrant
    return replace(entrant, player=replace(player, search=replace(player.search, visits=visits)))


def most_visits(entrant: Entrant) -> int:
    """The largest tree that it needs."""
    if not isinstance(entrant.player, NetworkPlayer | RolloutPlayer):
        return 1
    search = entrant.player.search
    if search.visits:
        return search.visits
    assert search.seconds and entrant.rehearsal
    affordable = _HEADROOM * search.seconds / entrant.rehearsal.seconds
    return min(MAX_VISITS, _HEADROOM + int(affordable))


def _seconds_a_move(entrant: Entrant, visits: int) -> float:
    assert entrant.rehearsal
    match entrant.player:
        case NetworkPlayer(search=search) | RolloutPlayer(search=search):
            return search.seconds or (search.visits or visits) * _FRESH * entrant.rehearsal.seconds
        case EnginePlayer():
            return entrant.rehearsal.seconds
    return 0.0
