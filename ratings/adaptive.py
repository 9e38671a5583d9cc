"""Choose the games that shrink the ratings' variance most for their cost.

With covariance S, a game of i against j carries information w about its log-odds, which is the
parameters times x = e_i - e_j + e_advantage. It leaves

    S - c Sx (Sx)',  where c = w / (1 + w x'Sx),

which lowers a weighted sum of variances by c x'Qx, with Q = S M S for that sum's matrix M. The
best pairing is taken, S and Q are updated as if it had been played, and so on. Both updates need
only the entries of the players concerned, so a *stretch* of games is chosen within a shortlist.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from itertools import islice
from typing import Self

import numpy as np

from goleague.ratings.expected_errors import ExpectedErrors
from goleague.ratings.likelihood import game_information
from goleague.ratings.schedules import OFFSETS
from goleague.ratings.threads import one_thread
from goleague.ratings.units import ELO, Floats, Indices, Mask, Pair

_LEAST_GAPS = 250 / ELO, 600 / ELO
_SMALL_FIELD = 20
_SUREST = 30  # Log-odds. No game is taken to tell less than at these.
_WORTH_PLAYING = 0.2  # Of the best pairing in focus, which may have to wait for results.
_BASELINE_WEIGHT = 0.5
_WORST_FIRST = 2  # With a precision to reach, a variance is weighted by this power of itself.
_SHORTLIST = 64
_NEW_NETWORK = 0.8  # A pairing's worth is multiplied by this for each network that it brings in.
_BLIND_GAMES, _BLIND_BASELINE_GAMES = 16, 4  # In play, beyond as many as have told us something.
_TIE_BREAK = 1e-9  # Where no game would help, the most even one is played.


@dataclass(frozen=True)
class Resources:
    """What each player of the field takes up."""

    costs: Floats
    """Its time for one game, in any unit."""
    networks: Indices
    """Equal for players who share a batch, and -1 for those who need none."""
    rationed: Mask
    """Only a few of its games can be played at once."""


@dataclass(frozen=True)
class Limits:
    """The most that one stretch may have."""

    games: int
    networks: int
    rationed_games: int
    total: float = np.inf
    """Of this stretch and all later ones."""
    copies: int = 1
    """How many times it is played. Choosing costs the same, however many."""


@one_thread
def choose(
    forecast: ExpectedErrors, resources: Resources, limits: Limits, evenly: bool, bulk: int = 0
) -> list[list[Pair]]:
    """The next stretches as (black, white) in colour-swapped pairs. The forecast expects them.

    The aim is the least sum of variances, or with `evenly` the least worst one. After the first
    stretch and its copies come others, among other players, while they fit in `bulk` games.
    """
    if pairings := _introductions(forecast, limits):
        stretches = [_both_ways(pairings, limits.games)]
    else:
        stretches = list(_stretches(_Candidates.of(forecast, resources, evenly), limits, bulk))
    forecast.expect([game for stretch in stretches for game in stretch])
    return stretches


def _stretches(field: "_Candidates", limits: Limits, bulk: int) -> Iterator[list[Pair]]:
    for shortlist in field.shortlists(limits):
        if not (games := _both_ways(shortlist.picks(limits), limits.games)):
            return
        yield from (games.copy() for _ in range(limits.copies))
        taken = limits.copies * len(games)
        if (bulk := bulk - taken) < limits.copies * limits.games:
            return
        ration = limits.rationed_games - limits.copies * field.rationed[games].any(axis=1).sum()
        limits = replace(limits, rationed_games=int(ration), total=limits.total - taken)


def _both_ways(pairings: Iterable[Pair], games: int) -> list[Pair]:
    return list(islice((game for a, b in pairings for game in ((a, b), (b, a))), games))


def games_owed(forecast: ExpectedErrors) -> Floats:
    """However dear a baseline is, it gets twice the root of the games of a player in focus.

    One that is alone in its tier is out of everyone's reach, and gets no more.
    """
    games = forecast.played + forecast.expected
    has_rivals = np.bincount(forecast.tiers)[forecast.tiers] > 1
    due = 2 * np.floor(np.sqrt(games[forecast.focus].mean()))
    return np.where(~forecast.focus & has_rivals, np.maximum(due - games, 0), 0)


def _introductions(forecast: ExpectedErrors, limits: Limits) -> list[Pair]:
    """A player whom no game links meets those before it in the line, its likeliest peers."""
    firsts: dict[int, int] = {}
    for player in range(forecast.size):
        firsts.setdefault(forecast.links[player], player)
    strangers = list(firsts.values())[1:]
    gaps = OFFSETS if limits.total >= 2 * len(OFFSETS) * forecast.size else OFFSETS[:1]
    return [
        (player - gap, player)
        for player in strangers[: max(1, limits.games // (2 * len(gaps)))]
        for gap in gaps
        if gap == 1 or (gap <= player and forecast.focus[[player - gap, player]].all())
    ]


@dataclass
class _Candidates:
    """Some players of the field. Arrays have an entry for each, and S and Q one for colour."""

    advantage: float
    least_gap: float
    s: Floats
    q: Floats
    players: Indices
    focus: Mask
    strengths: Floats
    costs: Floats
    networks: Indices
    rationed: Mask
    room: Floats
    """The games that it may be given before more of its results are in."""
    owed: Floats

    @classmethod
    def of(cls, forecast: ExpectedErrors, resources: Resources, evenly: bool) -> Self:
        rows = forecast.deviations() * np.sqrt(_weights(forecast, evenly))[:, None]
        blind = np.where(forecast.focus, _BLIND_GAMES, _BLIND_BASELINE_GAMES)
        # A total of games is a budget too, so no game counts as cheaper than a typical one.
        typical = max(np.median(resources.costs[forecast.focus]), 1e-9)
        return cls(
            advantage=forecast.advantage,
            least_gap=_least_gap(forecast),
            s=forecast.covariance,
            q=rows.T @ rows,
            players=np.arange(forecast.size),
            focus=forecast.focus,
            strengths=forecast.strengths,
            costs=np.maximum(resources.costs / typical, 1),
            networks=resources.networks,
            rationed=resources.rationed,
            room=blind + forecast.played * ~forecast.is_swept - forecast.expected,
            owed=games_owed(forecast),
        )

    def shortlists(self, limits: Limits) -> Iterator[Self]:
        """Copies with the best pairings, whoever is owed games, and their best opponents.

        Those who were given games in one get none in the next.
        """
        if len(self.players) <= _SHORTLIST:
            yield self._only(np.arange(len(self.players)))
            return
        worth = self._appraise()[0]
        ideal = divmod(int((worth * _among(self.focus)).argmax()), len(worth))
        worth *= self._allowed(limits.rationed_games)
        while True:
            seeds = np.r_[divmod(int(worth.argmax()), len(worth)), np.flatnonzero(self.owed)]
            ranks = (-worth[seeds]).argsort().argsort().min(axis=0)
            ranks[[*seeds, *ideal]] = -1
            chosen = np.sort(np.argsort(ranks)[:_SHORTLIST])
            yield (shortlist := self._only(chosen))
            busy = chosen[shortlist.room != self.room[chosen]]
            self.room[busy] = self.owed[busy] = worth[busy] = worth[:, busy] = 0

    def _only(self, chosen: Indices) -> Self:
        square = np.ix_(*[np.append(chosen, -1)] * 2)
        lists = {field.name: getattr(self, field.name)[chosen] for field in fields(self)[4:]}
        return replace(self, s=self.s[square], q=self.q[square], **lists)

    def picks(self, limits: Limits) -> Iterator[Pair]:
        ration, total, networks = limits.rationed_games, limits.total, limits.networks
        unloaded = self.networks >= 0
        while True:
            brought = np.add.outer(unloaded, unloaded, dtype=np.intp)
            allowed = self._allowed(ration) & (brought <= networks)
            worth, information = self._appraise()
            if (urgent := allowed & ~_among(self.owed == 0)).any():
                allowed = urgent
            else:
                allowed &= worth >= _WORTH_PLAYING * worth[_among(self.focus)].max(initial=0)
                if not allowed.any() or total <= self.owed.sum():
                    return
            worth = np.where(allowed, worth * _NEW_NETWORK**brought, -1)
            i, j = pairing = divmod(int(worth.argmax()), len(worth))
            yield int(self.players[i]), int(self.players[j])

            self._play(i, j, information[i, j], limits.copies)
            self._play(j, i, information[j, i], limits.copies)
            games = 2 * limits.copies
            ration, total = ration - games * (self.rationed[i] or self.rationed[j]), total - games
            for player in pairing:
                networks -= unloaded[player]
                unloaded &= self.networks != self.networks[player]

    def _allowed(self, ration: int) -> Mask:
        return _among((self.room > 0) & ~(self.rationed & (ration <= 0)))

    def _appraise(self) -> tuple[Floats, Floats]:
        """For every pairing, the fall in variance for its cost; and w with the row as Black.

        Its two games tell of the gap plus a `tilt` times the advantage, and of the advantage alone.
        """
        odds = np.subtract.outer(self.strengths + self.advantage, self.strengths)
        # This averages over the gap's uncertainty.
        doubt = 1 / np.sqrt(1 + np.pi / 8 * _quadratic(self.s, 0.0))
        single = doubt * game_information(doubt * np.abs(odds).clip(self.least_gap, _SUREST))
        both = single + single.T
        tilt = (single - single.T) / both
        of_colour = both * (1 - tilt**2)
        fall = _quadratic(self.q, tilt) / (1 / both + _quadratic(self.s, tilt))
        fall += of_colour * self.q[-1, -1] / (1 + of_colour * self.s[-1, -1])
        return (fall + _TIE_BREAK * both) / np.add.outer(self.costs, self.costs), single

    def _play(self, black: int, white: int, w: float, games: int) -> None:
        sx, qx = (form[black] - form[white] + form[-1] for form in (self.s, self.q))
        xsx, xqx = (row[black] - row[white] + row[-1] for row in (sx, qx))
        c = games * w / (1 + games * w * xsx)
        half = np.outer(sx, c * qx - c * c * xqx / 2 * sx)
        self.s -= c * np.outer(sx, sx)
        self.q -= half + half.T
        for player in (black, white):
            self.room[player] -= games
            self.owed[player] = max(self.owed[player] - games, 0)


def _least_gap(forecast: ExpectedErrors) -> float:
    """Smaller gaps count as this. Trusting them sorts players by luck, and stretches the scale.

    That grows with the errors and with the number of rivals to choose from.
    """
    error = np.sqrt(np.median(forecast.variances()[forecast.focus]))
    margin = error * np.log2(forecast.size / _SMALL_FIELD)
    return float(np.clip(_LEAST_GAPS[0] + margin, *_LEAST_GAPS))


def _weights(forecast: ExpectedErrors, evenly: bool) -> Floats:
    """A baseline's variance counts in proportion to itself, or a hopeless one would take all."""
    variances, focus = forecast.variances() + 1e-12, forecast.focus
    weights = (variances / variances[focus].max()) ** (_WORST_FIRST * evenly)
    typical = (weights * variances)[focus].mean()
    of_baselines: Floats = _BASELINE_WEIGHT * np.minimum(typical / variances, 1)
    return np.where(focus, weights, of_baselines)


def _quadratic(form: Floats, tilt: Floats | float) -> Floats:
    """x' form x, where x = e_i - e_j + tilt e_advantage, for every i and j."""
    own, with_colour = form.diagonal()[:-1], form[-1, :-1]
    values: Floats = np.add.outer(own, own) - 2 * form[:-1, :-1]
    values += tilt * (2 * np.subtract.outer(with_colour, with_colour) + tilt * form[-1, -1])
    return values.clip(0)


def _among(players: Mask) -> Mask:
    """Their pairings."""
    pairings: Mask = np.logical_and.outer(players, players)
    np.fill_diagonal(pairings, False)
    return pairings
