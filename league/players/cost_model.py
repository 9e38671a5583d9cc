"""Estimates of what games cost, and default visits and games that give an answer in minutes."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from goleague.league.players.participant import Participant
from goleague.selfplay.arena.requests import Pilot
from goleague.selfplay.core.clock import MOVES_TO_PLAN_FOR
from goleague.selfplay.core.game import Game
from goleague.selfplay.players.specs import (
    EngineBudget,
    EnginePlayer,
    NetworkPlayer,
    RolloutPlayer,
    time_control_of,
)
from goleague.selfplay.search.params import MAX_VISITS

TARGET_SECONDS = 180
GAMES_A_PLAYER = 20
"""What each player adds to a league's total. A game has two players, so each plays twice this."""

_MIN_GAMES_A_PLAYER, _MAX_GAMES_A_PLAYER = 4, 100
_BASELINE_SHARE = 0.25  # A baseline plays this share of the games that a checkpoint plays.
_VISITS = (400, 200, 100, 64, 32, 16, 8)
_HEADROOM = 10  # Tree reuse and the cache give a timed search more visits than it evaluates.
_NEW_VISITS_SHARE = 0.7  # Tree reuse supplies the rest of a move's visits.
_PILOTS, _FEWEST_PILOT_MOVES = 6, 12


class CostModel:
    """Estimates how long a tournament takes on these workers, from the players' checks.

    `pilots` correct it for the length of the networks' games, and for what their search costs.
    """

    def __init__(
        self,
        participants: Sequence[Participant],
        game: Game,
        workers: int,
        pilots: Sequence[tuple[Participant, Pilot]] = (),
    ) -> None:
        self._participants, self._game, self._workers = participants, game, workers
        self._length_factor = self._visit_factor = 1.0
        self._slowest_pilot = 0.0
        if pilots:
            lengths = [pilot.moves_a_game for _, pilot in pilots]
            self._length_factor = fmean(lengths) / game.typical_moves
            self._visit_factor = fmean([_visit_factor(*pilot) for pilot in pilots], lengths)
            self._slowest_pilot = max(it.check.seconds for it, _ in pilots if it.check)

    def seconds_a_game(self, visits: int) -> float:
        """Return the wall time per game, if the networks without a budget get `visits`."""
        costs = [self._seconds_of(with_visits(it, visits)) for it in self._participants]
        shares = [_BASELINE_SHARE if it.run is None else 1 for it in self._participants]
        return 2 * self._length_factor * fmean(costs, shares) / self._workers

    def visits_for(self, games: int) -> int:
        """Return the most visits at which this many games fit into the target time."""
        affordable = (v for v in _VISITS if games * self.seconds_a_game(v) <= TARGET_SECONDS)
        return next(affordable, _VISITS[-1])

    def games_a_player(self, visits: int) -> int:
        """Return what each player may add to the total. It is even, so every pair is complete."""
        seconds = max(self.seconds_a_game(visits), 1e-6) * len(self._participants)
        affordable = int(TARGET_SECONDS / seconds) // 2 * 2
        return max(_MIN_GAMES_A_PLAYER, min(_MAX_GAMES_A_PLAYER, affordable))

    def _seconds_of(self, participant: Participant) -> float:
        player, check = participant.player, participant.check
        seconds = seconds_a_game(participant, self._game)
        if not isinstance(player, NetworkPlayer) or not check:
            return seconds
        if player.search.seconds or player.search.has_clock:
            return seconds
        # The search costs no more for a network that is slower than those of the pilots.
        share = self._slowest_pilot / check.seconds if check.seconds > self._slowest_pilot else 1
        return seconds * (1 + share * (self._visit_factor - 1))


def pilot_players(participants: Sequence[Participant]) -> list[Participant]:
    """Return a few networks from all along the list, unless they are too slow to show anything."""
    quick = [
        it
        for it in participants
        if isinstance(it.player, NetworkPlayer)
        and it.check
        and _FEWEST_PILOT_MOVES * Pilot.GAMES * Pilot.VISITS * it.check.seconds < Pilot.SECONDS
    ]
    count = min(_PILOTS, len(quick))
    return [quick[(2 * index + 1) * len(quick) // (2 * count)] for index in range(count)]


def _visit_factor(participant: Participant, pilot: Pilot) -> float:
    assert participant.check
    expected = _NEW_VISITS_SHARE * participant.check.seconds
    return pilot.seconds_a_visit / expected if pilot.seconds_a_visit else 1.0


def lacks_budget(participant: Participant) -> bool:
    """Whether it is a network, or an engine that plays one, and has been given no budget."""
    if isinstance(player := participant.player, EnginePlayer):
        return player.budget == EngineBudget()
    return isinstance(player, NetworkPlayer) and not player.search.budget


def with_visits(participant: Participant, visits: int | None) -> Participant:
    """Give these visits to a player that lacks a budget. Any other player is unchanged."""
    if not lacks_budget(participant):
        return participant
    if isinstance(player := participant.player, EnginePlayer):
        return replace(participant, player=replace(player, budget=EngineBudget(visits or 1)))
    assert isinstance(player, NetworkPlayer)
    search = replace(player.search, visits=visits or 1)
    return replace(participant, player=replace(player, search=search))


def most_visits(participant: Participant) -> int:
    """Return the visits that its search tree must have room for."""
    if not isinstance(participant.player, NetworkPlayer | RolloutPlayer):
        return 1
    search = participant.player.search
    if search.visits:
        return search.visits
    moves = min(search.clock_moves or MOVES_TO_PLAN_FOR, MOVES_TO_PLAN_FOR)
    seconds = search.seconds or search.clock / moves + search.increment + search.byoyomi
    assert seconds and participant.check
    return min(MAX_VISITS, _HEADROOM + int(_HEADROOM * seconds / participant.check.seconds))


def seconds_a_game(participant: Participant, game: Game) -> float:
    """Estimate the seconds of one core that this player's own moves take in one game."""
    assert participant.check
    player, seconds_a_move = participant.player, participant.check.seconds
    if isinstance(player, NetworkPlayer | RolloutPlayer):  # Its check timed one visit.
        searching = (player.search.visits or 0) * _NEW_VISITS_SHARE * seconds_a_move
        seconds_a_move = player.search.seconds or searching
    elif isinstance(player, EnginePlayer) and (budget := player.budget):
        seconds_a_move = budget.seconds or seconds_a_move * (budget.nodes or 1)
    if control := time_control_of(player):
        return control.seconds_for(game.typical_moves / 2)
    return seconds_a_move * game.typical_moves / 2
