"""Choose the games that shrink the ratings' variance most for their cost.

With covariance S, a game of i against j carries information w about its log-odds, which is the
parameters times x = e_i - e_j + e_advantage. It leaves

    S - c Sx (Sx)',  where c = w / (1 + w x'Sx),

which lowers a weighted sum of variances by c x'Qx, with Q = S M S for that sum's matrix M. The
best pairing is taken, S and Q are updated as if it had been played, and so on. Both updates need
only the entries of the players concerned, so the games are chosen within a shortlist of players.

For an expected score p, w is p (1 - p) divided by the dispersion, which draws bring below 1.

A *block* is the games that are chosen together for one worker. They share few networks.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from itertools import islice
from typing import Self

import numpy as np

from goleague.ratings.draw_rates import dispersion
from goleague.ratings.expected_errors import ExpectedErrors
from goleague.ratings.pair_counts import game_information
from goleague.ratings.schedules import OFFSETS
from goleague.ratings.threads import one_thread
from goleague.ratings.units import ELO, Floats, Indices, Mask, Pair

_GAP_FLOOR_RANGE = 250 / ELO, 600 / ELO
_FEW_PLAYERS = 30  # With more players than this, the floor on gaps rises.
_MAX_LOG_ODDS = 30  # Larger log-odds count as these, so that no game's information is 0.
_WORTH_PLAYING = 0.2  # It is better to wait than to play for less than this share of the best gain.
_BASELINE_WEIGHT = 0.5
_WORST_FIRST = 2  # With a precision to reach, a variance is weighted by this power of itself.
_SHORTLIST = 64
_NEW_NETWORK = 0.8  # A pairing's gain is multiplied by this for each network that it adds.
# A player may have this many more games in play than it has finished.
_GAMES_AHEAD, _BASELINE_GAMES_AHEAD = 16, 4
_TIE_BREAK = 1e-9  # Where no game would help, the most even one is played.


@dataclass(frozen=True)
class PlayerResources:
    """What each player needs in order to play."""

    costs: Floats
    """Its time for one game, in any unit."""
    networks: Indices
    """A number that is equal for players who share a network, and -1 for those who need none."""
    is_engine: Mask
    """Whether it is an external engine. Only a few games with those can be played at once."""


@dataclass(frozen=True)
class BlockLimits:
    """The most games, networks and games with engines that one block may have."""

    games: int
    networks: int
    engine_games: int
    total: float = np.inf
    """The most games of this block and all later ones."""
    copies: int = 1
    """How many workers play the block. Copies take no time to choose."""


@one_thread
def choose_blocks(
    errors: ExpectedErrors,
    resources: PlayerResources,
    limits: BlockLimits,
    worst_first: bool,
    bulk: int = 0,
) -> list[list[Pair]]:
    """Return the next blocks as (black, white) in colour-swapped pairs, and tell `errors` of them.

    The aim is the least sum of variances, or with `worst_first` the least largest variance. After
    the first block and its copies come others, among other players, while they fit in `bulk` games.
    """
    if pairings := _linking_pairings(errors, limits):
        blocks = [_with_both_colours(pairings, limits.games)]
    else:
        blocks = list(_blocks(_Candidates.of(errors, resources, worst_first), limits, bulk))
    errors.expect([game for block in blocks for game in block])
    return blocks


def games_owed(errors: ExpectedErrors) -> Floats:
    """Return the games that each baseline still must get, however costly it is.

    It is due twice the square root of the games of a target player, unless it is alone in its
    tier, where more games would not measure it.
    """
    games = errors.played + errors.expected
    has_rivals = np.bincount(errors.tiers)[errors.tiers] > 1
    due = 2 * np.floor(np.sqrt(games[errors.is_target].mean()))
    return np.where(~errors.is_target & has_rivals, np.maximum(due - games, 0), 0)


def _blocks(candidates: "_Candidates", limits: BlockLimits, bulk: int) -> Iterator[list[Pair]]:
    for shortlist in candidates.shortlists(limits):
        if not (games := _with_both_colours(shortlist.best_pairings(limits), limits.games)):
            return
        yield from (games.copy() for _ in range(limits.copies))
        taken = limits.copies * len(games)
        if (bulk := bulk - taken) < limits.copies * limits.games:
            return
        with_engines = limits.copies * int(candidates.is_engine[games].any(axis=1).sum())
        limits = replace(
            limits, engine_games=limits.engine_games - with_engines, total=limits.total - taken
        )


def _with_both_colours(pairings: Iterable[Pair], games: int) -> list[Pair]:
    return list(islice((game for a, b in pairings for game in ((a, b), (b, a))), games))


def _linking_pairings(errors: ExpectedErrors, limits: BlockLimits) -> list[Pair]:
    """Pair each player whom no game links with those just before it, who are likely its equals."""
    firsts: dict[int, int] = {}
    for player in range(errors.size):
        firsts.setdefault(errors.links[player], player)
    unlinked = list(firsts.values())[1:]
    gaps = OFFSETS if limits.total >= 2 * len(OFFSETS) * errors.size else OFFSETS[:1]
    return [
        (player - gap, player)
        for player in unlinked[: max(1, limits.games // (2 * len(gaps)))]
        for gap in gaps
        if gap == 1 or (gap <= player and errors.is_target[[player - gap, player]].all())
    ]


@dataclass
class _Candidates:
    """Players to choose among. S and Q have a row for each, and a last row for the advantage."""

    advantage: float
    gap_floor: float
    s: Floats
    q: Floats
    # Every field from here on has an entry for each player.
    players: Indices
    is_target: Mask
    strengths: Floats
    draw_rates: Floats
    costs: Floats
    networks: Indices
    is_engine: Mask
    allowance: Floats
    """The games that it may be given before more of its results are in."""
    owed: Floats

    @classmethod
    def of(cls, errors: ExpectedErrors, resources: PlayerResources, worst_first: bool) -> Self:
        rows = errors.aims(_variance_weights(errors, worst_first))
        ahead = np.where(errors.is_target, _GAMES_AHEAD, _BASELINE_GAMES_AHEAD)
        # A total of games is a budget too, so no game counts as cheaper than a typical one.
        typical = max(np.median(resources.costs[errors.is_target]), 1e-9)
        return cls(
            advantage=errors.advantage,
            gap_floor=_gap_floor(errors),
            s=errors.covariance,
            q=rows.T @ rows,
            players=np.arange(errors.size),
            is_target=errors.is_target,
            strengths=errors.strengths,
            draw_rates=errors.draw_rates,
            costs=np.maximum(resources.costs / typical, 1),
            networks=resources.networks,
            is_engine=resources.is_engine,
            allowance=ahead + errors.played * ~errors.is_swept - errors.expected,
            owed=games_owed(errors),
        )

    def shortlists(self, limits: BlockLimits) -> Iterator[Self]:
        """Yield subsets with the best pairing, whoever is owed games, and their best opponents.

        Players who are given games in one subset get none in the later ones.
        """
        if len(self.players) <= _SHORTLIST:
            yield self._subset(np.arange(len(self.players)))
            return
        gain = self._gains()[0]
        ideal = divmod(int((gain * _pairings_among(self.is_target)).argmax()), len(gain))
        gain *= self._allowed(limits.engine_games)
        while True:
            seeds = np.r_[divmod(int(gain.argmax()), len(gain)), np.flatnonzero(self.owed)]
            ranks = (-gain[seeds]).argsort().argsort().min(axis=0)
            ranks[[*seeds, *ideal]] = -1
            chosen = np.sort(np.argsort(ranks)[:_SHORTLIST])
            yield (shortlist := self._subset(chosen))
            busy = chosen[shortlist.allowance != self.allowance[chosen]]
            self.allowance[busy] = self.owed[busy] = gain[busy] = gain[:, busy] = 0

    def best_pairings(self, limits: BlockLimits) -> Iterator[Pair]:
        """Yield the best pairing again and again, each time as if the earlier ones were played."""
        engine_games, total, networks = limits.engine_games, limits.total, limits.networks
        unloaded = self.networks >= 0
        while True:
            added = np.add.outer(unloaded, unloaded, dtype=np.intp)
            allowed = self._allowed(engine_games) & (added <= networks)
            gain, information = self._gains()
            if (urgent := allowed & ~_pairings_among(self.owed == 0)).any():
                allowed = urgent
            else:
                allowed &= gain >= _WORTH_PLAYING * gain[_pairings_among(self.is_target)].max(
                    initial=0
                )
                if not allowed.any() or total <= self.owed.sum():
                    return
            gain = np.where(allowed, gain * _NEW_NETWORK**added, -1)
            i, j = pairing = divmod(int(gain.argmax()), len(gain))
            yield int(self.players[i]), int(self.players[j])

            self._assume_played(i, j, information[i, j], limits.copies)
            self._assume_played(j, i, information[j, i], limits.copies)
            games = 2 * limits.copies
            total -= games
            engine_games -= games * (self.is_engine[i] or self.is_engine[j])
            for player in pairing:
                networks -= unloaded[player]
                unloaded &= self.networks != self.networks[player]

    def _subset(self, chosen: Indices) -> Self:
        square = np.ix_(*[np.append(chosen, -1)] * 2)
        lists = {field.name: getattr(self, field.name)[chosen] for field in fields(self)[4:]}
        return replace(self, s=self.s[square], q=self.q[square], **lists)

    def _allowed(self, engine_games: int) -> Mask:
        return _pairings_among((self.allowance > 0) & ~(self.is_engine & (engine_games <= 0)))

    def _gains(self) -> tuple[Floats, Floats]:
        """Return every pairing's fall in variance for its cost, and its w with the row as Black.

        Its two games measure the gap plus a `tilt` times the advantage, and the advantage alone.
        """
        log_odds = np.subtract.outer(self.strengths + self.advantage, self.strengths)
        # This factor averages the logistic curve over the uncertainty of the gap.
        shrink = 1 / np.sqrt(1 + np.pi / 8 * _quadratic(self.s, 0.0))
        p_times_q = game_information(shrink * np.abs(log_odds).clip(self.gap_floor, _MAX_LOG_ODDS))
        single = shrink * p_times_q
        if self.draw_rates.any():
            single /= dispersion(np.minimum.outer(self.draw_rates, self.draw_rates), p_times_q)
        both = single + single.T
        tilt = (single - single.T) / both
        of_colour = both * (1 - tilt**2)
        fall = _quadratic(self.q, tilt) / (1 / both + _quadratic(self.s, tilt))
        fall += of_colour * self.q[-1, -1] / (1 + of_colour * self.s[-1, -1])
        return (fall + _TIE_BREAK * both) / np.add.outer(self.costs, self.costs), single

    def _assume_played(self, black: int, white: int, w: float, games: int) -> None:
        sx, qx = (form[black] - form[white] + form[-1] for form in (self.s, self.q))
        xsx, xqx = (row[black] - row[white] + row[-1] for row in (sx, qx))
        c = games * w / (1 + games * w * xsx)
        half = np.outer(sx, c * qx - c * c * xqx / 2 * sx)
        self.s -= c * np.outer(sx, sx)
        self.q -= half + half.T
        for player in (black, white):
            self.allowance[player] -= games
            self.owed[player] = max(self.owed[player] - games, 0)


def _gap_floor(errors: ExpectedErrors) -> float:
    """Return the gap that all smaller gaps count as.

    Favouring pairs that look equal by chance would inflate rating differences. That effect grows
    with the errors, and with the number of opponents to choose from.
    """
    error = np.sqrt(np.median(errors.variances()[errors.is_target]))
    margin = error * np.log2(errors.size / _FEW_PLAYERS)
    return float(np.clip(_GAP_FLOOR_RANGE[0] + margin, *_GAP_FLOOR_RANGE))


def _variance_weights(errors: ExpectedErrors, worst_first: bool) -> Floats:
    """Return each variance's weight in the sum that is to shrink.

    A baseline's weight falls as its variance grows, or one far from all others would get all games.
    """
    variances, is_target = errors.variances() + 1e-12, errors.is_target
    weights = (variances / variances[is_target].max()) ** (_WORST_FIRST * worst_first)
    typical = (weights * variances)[is_target].mean()
    of_baselines: Floats = _BASELINE_WEIGHT * np.minimum(typical / variances, 1)
    return np.where(is_target, weights, of_baselines)


def _quadratic(form: Floats, tilt: Floats | float) -> Floats:
    """Return x' form x, where x = e_i - e_j + tilt e_advantage, for every i and j."""
    own, with_colour = form.diagonal()[:-1], form[-1, :-1]
    values: Floats = np.add.outer(own, own) - 2 * form[:-1, :-1]
    values += tilt * (2 * np.subtract.outer(with_colour, with_colour) + tilt * form[-1, -1])
    return values.clip(0)


def _pairings_among(players: Mask) -> Mask:
    pairings: Mask = np.logical_and.outer(players, players)
    np.fill_diagonal(pairings, False)
    return pairings
