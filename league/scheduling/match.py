"""A match of two players, judged in the order in which its games were begun.

Short games end first. Counting results as they arrive would favour whoever wins quickly.
"""

from collections import defaultdict
from collections.abc import Iterable

from goleague.league.players.participant_list import ParticipantList
from goleague.league.scheduling.pairing_history import PairingHistory
from goleague.league.scheduling.scheduler import Scheduler
from goleague.league.store.repeats import SCORES, Evidence, Played, Start
from goleague.ratings.head_to_head import Gate, Sprt
from goleague.ratings.units import Pair


class MatchScore:
    """The first player's scores. It has Black in the even games, and two games make a round.

    Once the two are seen to repeat their games, only rounds from varied openings count.
    """

    def __init__(self, ids: Pair, games: int, test: Sprt | Gate | None) -> None:
        self.ids, self.games, self.test = ids, games, test
        self.scores: list[float] = []
        """Up to the first game that is still missing, or to the verdict."""
        self.rounds: list[int] = []
        """Those that the scores are of."""
        self.skipped = 0
        """The rounds between those."""
        self.verdict: str | None = None
        self.is_repeating = False
        self._evidence: dict[int, Evidence] = defaultdict(Evidence)
        self._pairs: dict[int, list[int]] = defaultdict(lambda: [0] * 5)
        """Both by how their rounds started."""
        self._start: int = Start.EMPTY_BOARD
        self._seen: set[tuple[int, int]] = set()
        self._early: dict[int, Played] = {}

    @property
    def is_over(self) -> bool:
        return self.verdict is not None or len(self.scores) == self.games

    @property
    def pairs(self) -> list[int]:
        """How many rounds gave 0, 0.5, 1, 1.5 and 2 points."""
        return [sum(pairs[points] for pairs in self._pairs.values()) for points in range(5)]

    @property
    def weighted_pairs(self) -> list[float]:
        """What those count for, where games repeat."""
        parts = [(self._evidence[start], pairs) for start, pairs in self._pairs.items()]
        return [sum(its.weighted(pairs[points]) for its, pairs in parts) for points in range(5)]

    @property
    def distinct(self) -> int:
        return len(self._seen)

    @property
    def weighted_points(self) -> float:
        """Out of the `distinct` games."""
        return sum(evidence.weighted(evidence.points) for evidence in self._evidence.values())

    @property
    def varied(self) -> int:
        """The games that started from varied openings."""
        return self._evidence[Start.VARIED].games

    def summary(self) -> str:
        wins, draws, losses = map(self.scores.count, (1, 0.5, 0))
        text = f"{wins:,} wins, {draws:,} draws, {losses:,} losses"
        if isinstance(self.test, Sprt):
            lower, upper = self.test.bounds
            text += f"; LLR {self.test.ratio(self.weighted_pairs):.2f} ({lower:.2f} to {upper:.2f})"
        return text

    def record_all(self, played: Iterable[Played]) -> None:
        for game in played:
            if set(game.pair) == set(self.ids):
                self.record(game)

    def record(self, game: Played) -> None:
        self._early[2 * game.round + (game.pair != self.ids)] = game
        while not self.is_over and (due := 2 * self.skipped + len(self.scores)) in self._early:
            game = self._early.pop(due)
            if due % 2 == 0 and self.is_repeating and game.start != Start.VARIED:
                self.skipped += 1
            else:
                self._count(game)

    def _count(self, game: Played) -> None:
        if not (ends_round := len(self.scores) % 2):
            self._start = game.start
            self.rounds.append(game.round)
        self.scores.append(abs(ends_round - SCORES[game.winner]))
        evidence, key = self._evidence[self._start], (game.black, game.fingerprint)
        evidence.add(self.scores[-1], is_repeat=key in self._seen)
        self._seen.add(key)
        if ends_round:
            self._pairs[self._start][int(2 * sum(self.scores[-2:]))] += 1
            self.is_repeating |= evidence.is_repeating
        if isinstance(self.test, Sprt) and ends_round:
            self.verdict = self.test.verdict(self.weighted_pairs)
        elif isinstance(self.test, Gate) and (ends_round or self.is_over):
            in_all = self.distinct + self.games - len(self.scores)
            self.verdict = self.test.verdict(self.weighted_points, self.distinct, in_all)


class MatchScheduler(Scheduler):
    def __init__(self, lineup: ParticipantList, ledger: PairingHistory, sheet: MatchScore) -> None:
        a, b = sheet.ids
        self._ledger, self._sheet = ledger, sheet
        self._limits = {(b, a): 0, (a, b): 0}
        """The rounds below these are played, in play or `_missing`."""
        self._missing = dict(self._limits)
        self.other_games = ledger.taken().total() - sheet.games
        self._follow_sheet()
        self.is_open_ended = isinstance(sheet.test, Sprt)
        self.engine_share = float(any(participant.is_engine for participant in lineup.members))

    def games_left(self) -> int:
        return 0 if self.is_decided else sum(self._missing.values())

    def next_pairings(self) -> list[Pair]:
        return [game] if not self.engine_share and (game := self._next()) else []

    def next_engine_pairing(self) -> Pair | None:
        return self._next() if self.engine_share else None

    def record(self, game: Played) -> None:
        self._sheet.record(game)
        self._follow_sheet()

    def _follow_sheet(self) -> None:
        """Each round that it skips is made up for."""
        sheet, self.is_decided = self._sheet, self._sheet.is_over
        if sheet.is_repeating:
            self._ledger.vary(sheet.ids)
        for pair, limit in self._limits.items():
            rounds = self._ledger.rounds[pair]
            self._limits[pair] = (sheet.games + (pair == sheet.ids)) // 2 + sheet.skipped
            more = rounds.free_below(self._limits[pair]) - rounds.free_below(limit)
            self._missing[pair] += more
            self.other_games += more

    def _next(self) -> Pair | None:
        if not self.games_left():
            return None
        pair = max(self._missing, key=self._missing.__getitem__)
        self._missing[pair] -= 1
        return pair
