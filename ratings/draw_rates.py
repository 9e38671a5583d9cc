"""How often players draw, and how much that lowers the variance of their scores.

A game with expected score p that is drawn with chance d has the variance p (1 - p) - d / 4. Its
*dispersion* is that variance as a share of p (1 - p), so it is 1 for a game that is never drawn.

A *draw rate* is the chance of a draw where p is 1/2. Towards more uneven games the chance falls as
in the model of Rao and Kupper (1967), in which it is proportional to P(win) P(loss).
"""

import numpy as np

from goleague.ratings.pair_counts import PairCounts, game_information
from goleague.ratings.units import Floats

_PRIOR_GAMES = 16  # A player's or a pair's own rate counts for half after this many even games.
_DECISIVE_GAMES = 4  # No player's rate is higher than if it also had this many games with a winner.
_ITERATIONS = 4  # The group's rate is a fixed point, which this many steps come close to.


def estimate_draw_rates(
    counts: PairCounts, parameters: Floats, pending: PairCounts | None = None
) -> tuple[Floats, Floats]:
    """Return the draw rate of each player of one group, and of each row of its results.

    Strong players often draw more than weak ones, and related networks more than unrelated ones.
    So the group's rate is only the prior for each player's, and the players' for each row's.

    A few games may all be drawn by chance, so a player's rate has a ceiling that rises with its
    games. Those that are `pending` count too, or a scheduler would start more than are needed.
    """
    information = game_information(counts.log_odds(parameters))

    def even_games(rates: Floats | float) -> Floats:
        """Return for each row the number of even games that would give as many draws."""
        return counts.games * 4 * information * _falloff(rates, information)

    of_group = 0.0
    for _ in range(_ITERATIONS):
        of_group = min(counts.draws.sum() / even_games(of_group).sum(), 1)
    games, draws = (counts.by_player(each, each) for each in (even_games(of_group), counts.draws))
    in_all = games
    if pending:
        more = 4 * pending.weights(parameters)
        in_all = games + pending.by_player(more, more)
    ceilings = in_all / (in_all + _DECISIVE_GAMES)
    of_players = np.minimum(_shrunk(draws, games, of_group), ceilings)
    prior = _lower_of_pair(of_players, counts)
    of_rows = _shrunk(counts.draws, even_games(prior), prior)
    return of_players, np.minimum(of_rows, _lower_of_pair(ceilings, counts))


def dispersion(rates: Floats, information: Floats) -> Floats:
    """Return the dispersion of games with these draw rates, and with this p (1 - p)."""
    return 1 - rates * _falloff(rates, information)


def expected_dispersions(games: PairCounts, parameters: Floats, of_players: Floats) -> Floats:
    """Return the dispersion in each row of games to come, from the players' draw rates."""
    information = game_information(games.log_odds(parameters))
    return dispersion(_lower_of_pair(of_players, games), information)


def _lower_of_pair(of_players: Floats, counts: PairCounts) -> Floats:
    """Return the lower of each row's two players' rates, which errs towards wide intervals."""
    rates: Floats = np.minimum(of_players[counts.black], of_players[counts.white])
    return rates


def _falloff(rates: Floats | float, information: Floats) -> Floats:
    """Return d / (4 p (1 - p)) as a share of the draw rate. It lies between 1/2 and 1."""
    middle = 1 + rates**2
    falloff: Floats = 2 / (middle + np.sqrt(np.maximum(middle**2 - 16 * rates**2 * information, 0)))
    return falloff


def _shrunk(draws: Floats, games: Floats, prior: Floats | float) -> Floats:
    """Return the share of draws, pulled towards the prior while there are few games."""
    return (draws + _PRIOR_GAMES * prior) / (games + _PRIOR_GAMES)
