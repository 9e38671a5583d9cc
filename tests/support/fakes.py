"""Results and players that no board ever saw."""

from pathlib import Path

import numpy as np
from scipy import special

from goleague.league import rate
from goleague.league.players.participant import Participant
from goleague.ratings.units import ELO
from goleague.selfplay.players.specs import EnginePlayer, PlayerCheck

_ENGINE = EnginePlayer(("engine",), "engine", 1)
ENGINE = Participant("engine", _ENGINE, None, PlayerCheck(_ENGINE, 0))


def series(a, b, wins, losses):
    """Rows of a file of results, with the colours alternating."""
    winners = [a] * wins + [b] * losses
    return [(*((a, b), (b, a))[game % 2], winner) for game, winner in enumerate(winners)]


def sampled(elo, games, seed=0, reach=None):
    """`games` between each two of `step0`, `step1`... that are at most `reach` apart."""
    rng, rows = np.random.default_rng(seed), []
    for a, b in zip(*np.triu_indices(len(elo), 1), strict=True):
        if b - a <= (reach or len(elo)):
            wins = rng.binomial(games, special.expit((elo[a] - elo[b]) / ELO))
            rows += series(f"step{a}", f"step{b}", wins, games - wins)
    return rows


def rated(rows, **options):
    Path("results.csv").write_text("\n".join(["black,white,result", *map(",".join, rows)]))
    return rate("results.csv", **options)


def column(standings, name):
    return dict(standings.players.select("name", name).iter_rows())
