"""A match of two players, judged in the order in which its games were begun.

Short games end first. Counting results as they arrive would favour whoever wins quickly.
"""

from collections import defaultdict
from collections.abc import Iterable

from goleague.league.players.participant_list import ParticipantList
from goleague.league.scheduling.pairing_history import PairingHistory
from goleague.league.scheduling.scheduler import Scheduler
from goleague.league.store.repeats import SCORES, CountedGame, OpeningKind, RepeatCounts
from goleague.ratings.head_to_head import Gate, Sprt
from goleague.ratings.units import Pair


class MatchScore:
    """The first player's scores. Two games make a round, and it has `first_side` in the first.

    Once the two are seen to repeat their games, only rounds from varied openings count. In a match
    that is not `paired`, the first player always has Black, and each game is a round.
    """

    def __init__(
        self,
        ids: Pair,
        games: int,
        test: Sprt | Gate | None,
        paired: bool = True,
        first_side: int = 0,
    ) -> None:
        self.ids, self.games, self.test = ids, games, test
        self.sides = (first_side, 1 - first_side) if paired else (0,)
        """The first player's in each game of a round: 0 is Black, and 1 is White."""
        self.pairings: tuple[Pair, ...] = tuple(ids[::-1] if side else ids for side in self.sides)
        """Black and White in each game of a round."""
        self._outcomes = range(2 * len(self.pairings) + 1)
        self.scores: list[float] = []
        """They run up to the first game that is still missing, or to the verdict."""
        self.rounds: list[int] = []
        """The rounds that the scores come from."""
        self.skipped = 0
        """How many rounds between those did not count."""
        self.verdict: str | None = None
        self.is_repeating = False
        self._repeats: dict[int, RepeatCounts] = defaultdict(RepeatCounts)
        self._pairs: dict[int, list[int]] = defaultdict(lambda: [0] * len(self._outcomes))
        """This and `_repeats` are keyed by the `OpeningKind` of the rounds."""
        self._opening_kind: int = OpeningKind.INITIAL_POSITION
        self._seen: set[tuple[int, int]] = set()
        self._waiting: dict[int, CountedGame] = {}

    @property
    def is_over(self) -> bool:
        return self.verdict is not None or len(self.scores) == self.games

    @property
    def pairs(self) -> list[int]:
        """How many rounds gave 0, 0.5 and 1 point and, if they are pairs, 1.5 and 2."""
        return [sum(pairs[points] for pairs in self._pairs.values()) for points in self._outcomes]

    @property
    def weighted_pairs(self) -> list[float]:
        """The same counts, scaled down where games repeat."""
        parts = [(self._repeats[kind], pairs) for kind, pairs in self._pairs.items()]
        return [
            sum(counts.weighted(pairs[points]) for counts, pairs in parts)
            for points in self._outcomes
        ]

    @property
    def distinct(self) -> int:
        return len(self._seen)

    @property
    def weighted_points(self) -> float:
        """The first player's points, scaled down to the `distinct` games."""
        return sum(counts.weighted(counts.points) for counts in self._repeats.values())

    @property
    def varied(self) -> int:
        """How many games started from varied openings."""
        return self._repeats[OpeningKind.VARIED].games

    def scores_as(self, side: int) -> list[float]:
        return self.scores[self.sides.index(side) :: len(self.sides)] if side in self.sides else []

    def counted(self) -> set[tuple[int, int]]:
        """Return the round and the first player's side of each game that has a score."""
        places = (divmod(index, len(self.sides)) for index in range(len(self.scores)))
        return {(self.rounds[number], self.sides[place]) for number, place in places}

    def summary(self) -> str:
        wins, draws, losses = map(self.scores.count, (1, 0.5, 0))
        text = f"{wins:,} wins, {draws:,} draws, {losses:,} losses"
        if isinstance(self.test, Sprt):
            lower, upper = self.test.bounds
            text += f"; LLR {self.test.ratio(self.weighted_pairs):.2f} ({lower:.2f} to {upper:.2f})"
        return text

    def record_all(self, played: Iterable[CountedGame]) -> None:
        for game in played:
            if game.pair in self.pairings:
                self.record(game)

    def record(self, game: CountedGame) -> None:
        """Count a game as soon as all that began before it are counted."""
        size = len(self.pairings)
        self._waiting[size * game.round + self.pairings.index(game.pair)] = game
        while not self.is_over and (due := size * self.skipped + len(self.scores)) in self._waiting:
            game = self._waiting.pop(due)
            if due % size == 0 and self.is_repeating and game.opening_kind != OpeningKind.VARIED:
                self.skipped += 1
            else:
                self._count(game)

    def _count(self, game: CountedGame) -> None:
        size = len(self.pairings)
        place = len(self.scores) % size
        if place == 0:
            self._opening_kind = game.opening_kind
            self.rounds.append(game.round)
        self.scores.append(abs(self.sides[place] - SCORES[game.winner]))
        counts, key = self._repeats[self._opening_kind], (game.black, game.fingerprint)
        counts.add(self.scores[-1], is_repeat=key in self._seen)
        self._seen.add(key)
        if ends_round := place == size - 1:
            self._pairs[self._opening_kind][int(2 * sum(self.scores[-size:]))] += 1
            self.is_repeating |= counts.is_repeating
        if isinstance(self.test, Sprt) and ends_round:
            self.verdict = self.test.verdict(self.weighted_pairs)
        elif isinstance(self.test, Gate) and (ends_round or self.is_over):
            in_all = self.distinct + self.games - len(self.scores)
            self.verdict = self.test.verdict(self.weighted_points, self.distinct, in_all)


class MatchScheduler(Scheduler):
    """Plays two players, round after round, until their `MatchScore` is over."""

    def __init__(
        self, participants: ParticipantList, history: PairingHistory, score: MatchScore
    ) -> None:
        self._history, self._score = history, score
        self._limits: dict[Pair, int] = dict.fromkeys(reversed(score.pairings), 0)
        """Each round below these numbers is played, in play, or counted in `_missing`."""
        self._missing = dict(self._limits)
        self.other_games = history.taken().total() - score.games
        self._follow_score()
        self.is_open_ended = isinstance(score.test, Sprt)
        self.engine_share = float(
            any(participant.is_engine for participant in participants.members)
        )

    def games_left(self) -> int:
        return 0 if self.is_decided else sum(self._missing.values())

    def next_pairings(self) -> list[Pair]:
        return [game] if not self.engine_share and (game := self._next()) else []

    def next_engine_pairing(self) -> Pair | None:
        return self._next() if self.engine_share else None

    def record(self, game: CountedGame) -> None:
        self._score.record(game)
        self._follow_score()

    def _follow_score(self) -> None:
        """Stop if the score is decided, and add a round for each one that it has skipped."""
        score, self.is_decided = self._score, self._score.is_over
        if score.is_repeating:
            self._history.vary(score.ids)
        for pair, limit in self._limits.items():
            rounds = self._history.rounds[pair]
            its_games = range(score.pairings.index(pair), score.games, len(score.pairings))
            self._limits[pair] = len(its_games) + score.skipped
            more = rounds.free_below(self._limits[pair]) - rounds.free_below(limit)
            self._missing[pair] += more
            self.other_games += more

    def _next(self) -> Pair | None:
        if not self.games_left():
            return None
        pair = max(self._missing, key=self._missing.__getitem__)
        self._missing[pair] -= 1
        return pair
