"""What has been played or begun, by the players' ids in the store."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from goleague.ratings.units import Pair
from goleague.selfplay.games import Result

SCORES = {"B": 1.0, "W": 0.0, "draw": 0.5}


@dataclass
class Rounds:
    """The rounds of one ordered pair that are played or in play: all below `end` but the gaps."""

    end: int = 0
    gaps: list[int] = field(default_factory=list)
    voids: int = 0

    def take(self) -> int:
        if self.gaps:
            return self.gaps.pop(0)
        self.end += 1
        return self.end - 1

    def free_below(self, limit: int) -> int:
        return sum(gap < limit for gap in self.gaps) + max(0, limit - self.end)


class Ledger:
    def __init__(self, played: Iterable[tuple[int, int, int, str]]) -> None:
        """`played` is Black, White, round and winner, sorted."""
        self.rounds: dict[Pair, Rounds] = defaultdict(Rounds)
        self.results: dict[Pair, tuple[float, float]] = {}
        """The games of each (black, white), and Black's points."""
        self.in_play: Counter[Pair] = Counter()
        self._timed: dict[int, tuple[int, float]] = {}
        for black, white, round_, winner in played:
            rounds = self.rounds[black, white]
            rounds.gaps += range(rounds.end, round_)
            rounds.end = round_ + 1
            self._count((black, white), winner)

    def taken(self) -> Counter[Pair]:
        """The games of each ordered pair, those in play included."""
        return Counter({pair: r.end - len(r.gaps) for pair, r in self.rounds.items()})

    def seconds_a_game(self, player: int, guess: float) -> float:
        """As measured in this run. The guess counts as one game."""
        games, seconds = self._timed.get(player, (0, 0.0))
        return (seconds + guess) / (games + 1)

    def begin(self, pair: Pair) -> int:
        """Returns the game's round."""
        self.in_play[pair] += 1
        return self.rounds[pair].take()

    def end(self, pair: Pair, round_: int, result: Result) -> None:
        self.in_play[pair] -= 1
        if result.winner is None:
            self.rounds[pair].gaps = sorted([*self.rounds[pair].gaps, round_])
            self.rounds[pair].voids += 1
            return
        self._count(pair, result.winner)
        for player, spent in zip(pair, result.seconds, strict=True):
            games, seconds = self._timed.get(player, (0, 0.0))
            self._timed[player] = games + 1, seconds + spent

    def _count(self, pair: Pair, winner: str) -> None:
        games, points = self.results.get(pair, (0, 0))
        self.results[pair] = games + 1, points + SCORES[winner]
