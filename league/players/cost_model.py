"""Defaults for visits and games that give a first answer in minutes on the machine at hand."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from goleague.league.players.participant import Participant
from goleague.selfplay.core.game import Game
from goleague.selfplay.players.specs import (
    AlphaBetaPlayer,
    EnginePlayer,
    NetworkPlayer,
    RolloutPlayer,
)
from goleague.selfplay.search.params import MAX_VISITS

TARGET_SECONDS = 180
GAMES_A_PLAYER = 20  # Added to the total. Each game has two players, so each plays twice this.
_FEWEST_GAMES_A_PLAYER, _MOST_GAMES_A_PLAYER = 4, 100
_BASELINE_SHARE = 0.25  # Of the games of a checkpoint.
_VISITS = (400, 200, 100, 64, 32, 16, 8)
_HEADROOM = 10  # Reuse and the cache give a timed search more visits than it evaluates.
_FRESH = 0.7  # The share of visits that tree reuse does not supply.


class CostModel:
    """Rough costs from the rehearsals."""

    def __init__(self, line: Sequence[Participant], game: Game, workers: int) -> None:
        self._line, self._game, self._workers = line, game, workers

    def seconds_a_game(self, visits: int) -> float:
        """Of the whole machine, if those without a budget of their own get `visits`."""
        costs = [
            seconds_a_game(with_visits(participant, visits), self._game)
            for participant in self._line
        ]
        shares = [_BASELINE_SHARE if participant.run is None else 1 for participant in self._line]
        return 2 * fmean(costs, shares) / self._workers

    def visits_for(self, games: int) -> int:
        affordable = (v for v in _VISITS if games * self.seconds_a_game(v) <= TARGET_SECONDS)
        return next(affordable, _VISITS[-1])

    def games_a_player(self, visits: int) -> int:
        """An even number, so that every pair is complete."""
        seconds = max(self.seconds_a_game(visits), 1e-6) * len(self._line)
        affordable = int(TARGET_SECONDS / seconds) // 2 * 2
        return max(_FEWEST_GAMES_A_PLAYER, min(_MOST_GAMES_A_PLAYER, affordable))


def lacks_budget(participant: Participant) -> bool:
    return isinstance(participant.player, NetworkPlayer) and not participant.player.search.budget


def with_visits(participant: Participant, visits: int) -> Participant:
    if not (isinstance(player := participant.player, NetworkPlayer) and lacks_budget(participant)):
        return participant
    return replace(
        participant, player=replace(player, search=replace(player.search, visits=visits))
    )


def most_visits(participant: Participant) -> int:
    """The largest tree that it needs."""
    if not isinstance(participant.player, NetworkPlayer | RolloutPlayer):
        return 1
    search = participant.player.search
    if search.visits:
        return search.visits
    assert search.seconds and participant.check
    affordable = _HEADROOM * search.seconds / participant.check.seconds
    return min(MAX_VISITS, _HEADROOM + int(affordable))


def seconds_a_game(participant: Participant, game: Game) -> float:
    """A guess at its own share, on one core."""
    assert participant.check
    seconds_a_move = 0.0
    match participant.player:
        case NetworkPlayer(search=search) | RolloutPlayer(search=search):
            searching = (search.visits or 0) * _FRESH * participant.check.seconds
            seconds_a_move = search.seconds or searching
        case EnginePlayer() | AlphaBetaPlayer():
            seconds_a_move = participant.check.seconds
    return seconds_a_move * game.typical_moves / 2
