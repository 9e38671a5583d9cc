"""The final choices of a tournament, and the defaults for its visits and its stop rule."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from goleague.league.config import DEFAULT_PRECISION, ENGINE_GAMES, StopRule
from goleague.league.players.cost_model import GAMES_A_PLAYER, CostModel
from goleague.league.players.notation import PlayerDefaults
from goleague.league.players.participant import Participant
from goleague.league.store.schema import SUPERSEDED
from goleague.league.store.writer import Writer
from goleague.league.workers.workers import WorkerConfig
from goleague.selfplay.core.adjudication import Adjudication
from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.core.game import Game
from goleague.selfplay.players.specs import Player

_WATCHED_PLAYERS = 16  # A watched pool is expected to grow to at least this many.


class Handicap(NamedTuple):
    """The stones that Black starts with, and the komi of such games if the user gives one."""

    stones: int
    komi: float | None


@dataclass(frozen=True, kw_only=True)
class TournamentConfig:
    """Everything that the user, the league and the defaults have decided between them."""

    game: Game
    seed: int
    stop: StopRule
    schedule: str = "adaptive"
    challengers: Sequence[str] = ()
    """The names of those who meet everybody in a gauntlet."""
    player_defaults: PlayerDefaults = field(default_factory=PlayerDefaults)
    """This holds the search of the networks."""
    book: Sequence[BookLine] = ()
    """In the order of play."""
    begins_book_at_top: bool = False
    adjudication: Adjudication = field(default_factory=Adjudication)
    referee: Player | None = None
    keeps_notes: bool = True
    """Whether the search's statistics are stored with each move."""

    workers: WorkerConfig = field(default_factory=WorkerConfig)
    float32: bool = False
    gpu_memory: float = 2.0
    """The most gigabytes that play takes of each GPU."""
    engine_games: int = ENGINE_GAMES
    """How many games with an engine each worker plays at once."""


def default_visits(costs: CostModel, players: int, games: int | None, is_watched: bool) -> int:
    """Return the visits at which a league's games take about three minutes."""
    players = max(players, _WATCHED_PLAYERS) if is_watched else players
    return costs.visits_for(games or GAMES_A_PLAYER * players)


def choose_stop_rule(
    asked: StopRule,
    stored: StopRule,
    participants: Sequence[Participant],
    games_a_player: int,
    store: Writer,
    is_watched: bool,
) -> StopRule:
    """Return the user's stop rule, or else the league's, or else the default.

    `games_a_player` is what each new player adds to a total that the user did not give.
    """
    identities = [participant.identity for participant in participants]
    stop = replace(asked, superseded_games=store.games_of_superseded(excluding=identities))
    counted = store.counted - stop.superseded_games
    if is_watched and not asked.precision:  # Otherwise the first checkpoints would take every game.
        return replace(stop, precision=stored.precision or DEFAULT_PRECISION)
    if asked.games or asked.precision:
        return stop
    if stored.games:
        games = _total_with_newcomers(stored.games, counted, identities, games_a_player, store)
        return replace(stop, games=games, precision=stored.precision)
    if stored.precision:
        return replace(stop, precision=stored.precision)
    games = counted + games_a_player * len(participants)
    return replace(stop, games=games, precision=DEFAULT_PRECISION)


def _total_with_newcomers(
    total: int, counted: int, present: Collection[str], games_a_player: int, store: Writer
) -> int:
    """Add games to the league's stored total for each player who has not had any."""
    known = store.players()
    untried = set(present) - {player.identity for player in known if player.was_tried}
    if counted >= total:
        return counted + games_a_player * len(untried)
    # The total is not reached yet, so it includes the games of those who were waiting for theirs.
    newcomers = untried - {player.identity for player in known}
    absent = [player for player in known if player.identity not in present]
    gone = [player for player in absent if not player.was_tried or player.role == SUPERSEDED]
    return total + games_a_player * max(0, len(newcomers) - len(gone))
