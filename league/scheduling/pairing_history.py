"""Keeps track of the games that each pair of players has played or begun."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from goleague.league.store.repeats import (
    SCORES,
    CountedGame,
    OpeningKind,
    RepeatCounts,
)
from goleague.ratings.pair_counts import Totals
from goleague.ratings.units import Pair

_REMEMBERED_GAMES = 50_000  # For finding repeats during play. The standings use all games.


@dataclass
class Rounds:
    """The rounds of one ordered pair that are played or in play: all below `end` except `gaps`."""

    end: int = 0
    gaps: list[int] = field(default_factory=list)
    voids: int = 0
    unscored: list[int] = field(default_factory=list)
    """The round of each game that was void because its winner was in doubt."""

    def take(self) -> int:
        if self.gaps:
            return self.gaps.pop(0)
        self.end += 1
        return self.end - 1

    def free_below(self, limit: int) -> int:
        return sum(gap < limit for gap in self.gaps) + max(0, limit - self.end)


class PairingHistory:
    """The rounds, results and timings from which schedulers choose. Players go by their ids."""

    def __init__(self, played: Iterable[CountedGame]) -> None:
        """`played` must be sorted by pair and round."""
        self.rounds: dict[Pair, Rounds] = defaultdict(Rounds)
        self.results: dict[Pair, Totals] = {}
        """The totals of each (black, white), in which repeated games count for less."""
        self.in_play: Counter[Pair] = Counter()
        self._timed: dict[int, tuple[int, float]] = {}
        self._repeats: dict[Pair, dict[int, RepeatCounts]] = defaultdict(dict)
        """By pair, and then by how the games started."""
        self._latest: OrderedDict[int, None] = OrderedDict()
        self._first_varied: dict[frozenset[int], int] = {}
        """For each pairing, the first round that was played from a varied opening."""
        self._varied_from: dict[frozenset[int], int] = {}
        """For each pairing, the round from which new games get a varied opening."""
        for game in played:
            rounds = self.rounds[game.pair]
            rounds.gaps += range(rounds.end, game.round)
            rounds.end = game.round + 1
            self._count(game)

    def taken(self) -> Counter[Pair]:
        """Count the games of each ordered pair, including those in play."""
        return Counter({pair: r.end - len(r.gaps) for pair, r in self.rounds.items()})

    def seconds_a_game(self, player: int, guess: float) -> float:
        """Return the player's mean time in this run. The guess counts as one game."""
        games, seconds = self._timed.get(player, (0, 0.0))
        return (seconds + guess) / (games + 1)

    def begin(self, pair: Pair) -> int:
        """Put a game in play, and return its round."""
        self.in_play[pair] += 1
        return self.rounds[pair].take()

    def end(self, game: CountedGame, seconds: Sequence[float]) -> None:
        self.in_play[game.pair] -= 1
        self._count(game)
        for player, spent in zip(game.pair, seconds, strict=True):
            games, before = self._timed.get(player, (0, 0.0))
            self._timed[player] = games + 1, before + spent

    def void(self, pair: Pair, round_: int, is_unscored: bool) -> None:
        """Take a void game out of play, so that its round is free again."""
        self.in_play[pair] -= 1
        rounds = self.rounds[pair]
        rounds.gaps = sorted([*rounds.gaps, round_])
        rounds.voids += 1
        if is_unscored:
            rounds.unscored.append(round_)

    def is_varied(self, pair: Pair, round_: int, usual: OpeningKind) -> bool:
        """Return whether a round is to start from a varied opening, and not in the `usual` way."""
        both_ways = (self._repeats.get(ordered, {}).get(usual) for ordered in (pair, pair[::-1]))
        if sum(filter(None, both_ways), RepeatCounts()).is_repeating:
            self.vary(pair)
        return round_ >= self._varied_from.get(frozenset(pair), round_ + 1)

    def is_repeating(self, pair: Pair) -> bool:
        """Return whether repeats have put the pairing on varied openings."""
        return frozenset(pair) in self._varied_from

    def vary(self, pair: Pair) -> None:
        """Vary the openings from the first round that is not yet begun with either colour."""
        if (pairing := frozenset(pair)) not in self._varied_from:
            untouched = max(self.rounds[pair].end, self.rounds[pair[::-1]].end)
            self._varied_from[pairing] = self._first_varied.get(pairing, untouched)

    def _count(self, game: CountedGame) -> None:
        key, by_opening_kind = hash((game.pair, game.fingerprint)), self._repeats[game.pair]
        by_opening_kind.setdefault(game.opening_kind, RepeatCounts()).add(
            SCORES[game.winner], key in self._latest
        )
        self._latest[key] = None
        if len(self._latest) > _REMEMBERED_GAMES:
            self._latest.popitem(last=False)
        self.results[game.pair] = _weighted_totals(by_opening_kind.values())
        if game.opening_kind == OpeningKind.VARIED:
            first = self._first_varied.get(pairing := frozenset(game.pair), game.round)
            self._first_varied[pairing] = min(first, game.round)


def _weighted_totals(by_opening_kind: Collection[RepeatCounts]) -> Totals:
    """Return what a pair's games count for in the ratings."""
    return Totals(
        games=sum(counts.distinct for counts in by_opening_kind),
        points=sum(counts.weighted(counts.points) for counts in by_opening_kind),
        draws=sum(counts.weighted(counts.draws) for counts in by_opening_kind),
    )
