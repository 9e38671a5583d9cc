"""The rules that a game of Go can vary. Scoring is always by area."""

from dataclasses import dataclass

from goleague.selfplay.core.errors import LeagueError

MIN_SIZE, MAX_SIZE = 5, 19
MAX_KOMI = 400
HANDICAP_KOMI = 0.5
KO_RULES = ("positional", "situational", "simple")
POSITIONAL, SITUATIONAL, SIMPLE = range(3)
LEELA_ZERO_RULES = {"komi": 7.5}
"""Leela Zero's networks have no input for komi, and judge every position with this one."""

EMPTY, EDGE = 0, 3
"""A point of the board holds one of these, or BLACK or WHITE."""


def default_komi(size: int) -> float:
    """Return 7 on 9×9, where that is fair and makes draws possible, and 7.5 elsewhere."""
    return 7.0 if size == 9 else 7.5


def nearest_komi(points: float) -> float:
    """Round a record's komi, which may be any number, to one that Rules accept."""
    return min(max(round(2 * points) / 2, -MAX_KOMI), MAX_KOMI)


@dataclass(frozen=True)
class Rules:
    """Board size, komi, ko rule, and whether a chain of two or more may take its last liberty."""

    size: int
    komi: float
    ko: str = "positional"
    suicide: bool = False

    def __post_init__(self) -> None:
        if not MIN_SIZE <= self.size <= MAX_SIZE:
            raise LeagueError(f"size must be from {MIN_SIZE} to {MAX_SIZE}, not {self.size}.")
        if not abs(self.komi) <= MAX_KOMI or self.komi % 0.5:
            raise LeagueError(
                f"komi must be a multiple of 0.5 within ±{MAX_KOMI}, not {self.komi:g}."
            )
        if self.ko not in KO_RULES:
            raise LeagueError(f"ko must be one of {', '.join(KO_RULES)}, not {self.ko!r}.")

    @property
    def move_cap(self) -> int:
        """After this many moves a game is counted as it stands."""
        return 3 * self.size**2

    def __str__(self) -> str:
        ko = "simple ko" if self.ko == "simple" else f"{self.ko} superko"
        suicide = "suicide allowed" if self.suicide else "no suicide"
        return f"{self.size}×{self.size}, komi {self.komi:g}, {ko}, {suicide}"
