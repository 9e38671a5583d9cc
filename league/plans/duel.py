"""A match of two players, judged in the order in which its games were begun.

Short games end first. Counting results as they arrive would favour whoever wins quickly.
"""

from collections.abc import Iterable

from goleague.league.ledger import SCORES, Ledger
from goleague.league.lineup import Lineup
from goleague.league.plans.plan import Plan
from goleague.ratings.head_to_head import Gate, Sprt
from goleague.ratings.units import Pair


class Scoresheet:
    """The first player's scores. It has Black in the even games, and two games make a round."""

    def __init__(self, ids: Pair, games: int, test: Sprt | Gate | None) -> None:
        self.ids, self.games, self.test = ids, games, test
        self.scores: list[float] = []
        """Up to the first game that is still missing, or to the verdict."""
        self.pairs = [0] * 5
        """How many rounds gave 0, 0.5, 1, 1.5 and 2 points."""
        self.verdict: str | None = None
        self._points = 0.0
        self._early: dict[int, float] = {}

    @property
    def is_over(self) -> bool:
        return self.verdict is not None or len(self.scores) == self.games

    def summary(self) -> str:
        wins, draws, losses = map(self.scores.count, (1, 0.5, 0))
        text = f"{wins:,} wins, {draws:,} draws, {losses:,} losses"
        if isinstance(self.test, Sprt):
            lower, upper = self.test.bounds
            text += f"; LLR {self.test.ratio(self.pairs):.2f} ({lower:.2f} to {upper:.2f})"
        return text

    def recall(self, played: Iterable[tuple[int, int, int, str]]) -> None:
        for black, white, round_, winner in played:
            if {black, white} == set(self.ids):
                self.record((black, white), round_, SCORES[winner])

    def record(self, pair: Pair, round_: int, black_score: float) -> None:
        is_white = pair != self.ids
        self._early[2 * round_ + is_white] = 1 - black_score if is_white else black_score
        while not self.is_over and len(self.scores) in self._early:
            self._count(self._early.pop(len(self.scores)))

    def _count(self, score: float) -> None:
        self.scores.append(score)
        self._points += score
        if ends_round := len(self.scores) % 2 == 0:
            self.pairs[int(2 * sum(self.scores[-2:]))] += 1
        if isinstance(self.test, Sprt) and ends_round:
            self.verdict = self.test.verdict(self.pairs)
        elif isinstance(self.test, Gate) and (ends_round or self.is_over):
            self.verdict = self.test.verdict(self._points, len(self.scores), self.games)


class DuelPlan(Plan):
    def __init__(self, lineup: Lineup, ledger: Ledger, sheet: Scoresheet) -> None:
        a, b = sheet.ids
        self._sheet, self.is_decided = sheet, sheet.is_over
        self._missing = {
            (b, a): ledger.rounds[b, a].free_below(sheet.games // 2),
            (a, b): ledger.rounds[a, b].free_below((sheet.games + 1) // 2),
        }
        self.is_open_ended = isinstance(sheet.test, Sprt)
        self.games_aside = ledger.taken().total() - sheet.games + sum(self._missing.values())
        self.engine_share = float(any(entrant.is_engine for entrant in lineup.line))

    def games_left(self) -> int:
        return 0 if self.is_decided else sum(self._missing.values())

    def stretch(self) -> list[Pair]:
        return [game] if not self.engine_share and (game := self._next()) else []

    def engine_game(self) -> Pair | None:
        return self._next() if self.engine_share else None

    def record(self, pair: Pair, round_: int, score: float) -> None:
        self._sheet.record(pair, round_, score)
        self.is_decided = self._sheet.is_over

    def _next(self) -> Pair | None:
        if not self.games_left():
            return None
        pair = max(self._missing, key=self._missing.__getitem__)
        self._missing[pair] -= 1
        return pair
