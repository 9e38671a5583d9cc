"""The `go` command, which starts a search and gives its limits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import Self

from goleague.selfplay.core.clock import Clock
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.players.specs import EngineBudget

_LETTERS = {WHITE: "w", BLACK: "b"}
_NUMBERS = (
    *("wtime", "btime", "winc", "binc", "movestogo", "movetime", "byoyomi"),
    *("nodes", "depth", "mate"),
)
_KEYWORDS = (*_NUMBERS, "infinite", "ponder", "searchmoves")
_NUMBER = re.compile(r"-?[0-9]{1,18}")


@dataclass(frozen=True)
class GoCommand:
    """Its `numbers` are by their keywords, with times in milliseconds."""

    numbers: dict[str, int] = field(default_factory=dict)
    is_infinite: bool = False
    is_ponder: bool = False
    searchmoves: Sequence[str] = ()

    @classmethod
    def of(
        cls, budget: EngineBudget, colour: int, clock: Clock | None, opponent: Clock | None
    ) -> Self:
        """Return UCI's command, in which a byoyomi is an increment that has been added already.

        Some engines need both clocks, so an opponent without one is said to have the same.
        """
        numbers = {}
        if clock:
            clocks = {colour: clock, BLACK + WHITE - colour: opponent or clock}
            for side, letter in _LETTERS.items():
                numbers[f"{letter}time"] = max(1, round(1000 * clocks[side].allowed))
                control = clocks[side].control
                numbers[f"{letter}inc"] = round(1000 * (control.increment or control.byoyomi))
            numbers["movestogo"] = clock.moves_to_go
        numbers["movetime"] = round(1000 * (budget.seconds or 0))
        numbers |= {"nodes": budget.nodes or 0, "depth": budget.depth or 0}
        return cls({key: numbers[key] for key in _NUMBERS if numbers.get(key)})

    @classmethod
    def parse(cls, words: Sequence[str]) -> Self:
        """Read what follows `go`. The protocol says to skip any word that makes no sense."""
        numbers = {
            key: int(text)
            for key, text in pairwise(words)
            if key in _NUMBERS and _NUMBER.fullmatch(text)
        }
        listed = words[words.index("searchmoves") + 1 :] if "searchmoves" in words else ()
        moves = list(takewhile(lambda word: word not in _KEYWORDS, listed))
        return cls(numbers, "infinite" in words, "ponder" in words, moves)

    def clock_of(self, colour: int) -> tuple[float, float] | None:
        """Return the seconds that a side has left and its increment, if it has any clock."""
        letter = _LETTERS[colour]
        if self.numbers.keys().isdisjoint((f"{letter}time", "byoyomi")):
            return None
        left = self.numbers.get(f"{letter}time", 0)
        return max(0, left) / 1000, max(0, self.numbers.get(f"{letter}inc", 0)) / 1000

    def __str__(self) -> str:
        words = ["go", *["ponder"] * self.is_ponder, *["infinite"] * self.is_infinite]
        words += [f"{key} {number}" for key, number in self.numbers.items()]
        return " ".join([*words, *["searchmoves"] * bool(self.searchmoves), *self.searchmoves])
