"""How one of our players answers `go`: how far it searches, and what it says meanwhile."""

import math
from dataclasses import replace

from goleague.selfplay.core.clock import MOVES_TO_PLAN_FOR
from goleague.selfplay.core.scores import pawns_of
from goleague.selfplay.players.searcher import Candidate
from goleague.selfplay.players.uci.dialect import Dialect
from goleague.selfplay.players.uci.go_command import GoCommand
from goleague.selfplay.search.params import MAX_VISITS, SearchParams

_SECONDS = 3.0  # A move takes this long if neither the player nor the command has a limit.
_COUNTED_LIMITS = ("nodes", "depth", "mate")


def search_for(go: GoCommand, own: SearchParams, colour: int) -> SearchParams:
    """Return the player's search, in which a limit other than time replaces its own budget."""
    if go.clock_of(colour) or "movetime" in go.numbers:
        own = own.without_clock()
    if go.numbers.keys().isdisjoint(_COUNTED_LIMITS):
        return own
    depth = min(max(1, go.numbers.get("depth", 64)), 64)
    visits = min(max(1, go.numbers.get("nodes", MAX_VISITS)), 2**depth, MAX_VISITS)
    return replace(own.without_clock(), visits=visits, seconds=None)


def seconds_for(go: GoCommand, own: SearchParams, colour: int, overhead: float) -> float:
    """Return the most time that the move may take. `overhead` is lost on the way to the GUI."""
    limits = []
    if (movetime := go.numbers.get("movetime")) is not None:
        limits.append(max(movetime / 2000, movetime / 1000 - overhead))
    if clock := go.clock_of(colour):
        left, increment = clock
        moves = min(max(0, go.numbers.get("movestogo", 0)) or MOVES_TO_PLAN_FOR, MOVES_TO_PLAN_FOR)
        share = min(left / moves + increment, left / 2)
        byoyomi = max(0, go.numbers.get("byoyomi", 0)) / 1000
        most = max(byoyomi / 2, left + byoyomi - overhead) if byoyomi else left - overhead
        limits.append(min(max((share + byoyomi) / 2, share + byoyomi - overhead), most))
    has_limit = own.budget or not go.numbers.keys().isdisjoint(_COUNTED_LIMITS)
    return min(limits, default=math.inf if has_limit else _SECONDS)


def depth_of(visits: int) -> int:
    """A tree search has no one depth, so each doubling of its visits counts as a ply."""
    return max(1, visits.bit_length() - 1)


def score_words(candidate: Candidate, dialect: Dialect, pawn_scale: float, with_wdl: bool) -> str:
    """Return the part of an `info` line from `score` on, such as `score cp 31 wdl 90 900 10`."""
    win, draw, plies = candidate.win, candidate.draw, candidate.mate
    score = f"cp {round(100 * float(pawns_of(win, pawn_scale)))}"
    if plies:
        score = f"mate {plies if dialect.counts_plies else (plies + 1) // 2}"
        win, draw = plies > 0, 0
    wins, losses = (max(0, int(1000 * (share - draw / 2) + 0.499)) for share in (win, 1 - win))
    return f"score {score}" + f" wdl {wins} {1000 - wins - losses} {losses}" * with_wdl
