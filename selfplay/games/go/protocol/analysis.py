"""The requests and the lines of `lz-analyze` and `kata-analyze`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.go.protocol.gtp_stream import (
    COLOURS,
    CommandFailure,
    colour_of,
    integer_of,
    move_of,
)
from goleague.selfplay.games.go.rules.coords import to_vertex
from goleague.selfplay.players.searcher import Candidate

_COUNTS = ("interval", "minmoves", "maxmoves")
_SHORTEST_INTERVAL = 0.01


@dataclass(frozen=True)
class AnalysisRequest:
    """The options of one analysis command."""

    is_katago: bool
    colour: int | None
    seconds: float
    """This much time passes between lines."""
    max_moves: int | None
    wants_ownership: bool
    avoided: Array | None
    """These are the moves not to search, in the form that `Searcher.begin` takes."""

    @classmethod
    def read(cls, words: Sequence[str], is_katago: bool, size: int) -> "AnalysisRequest":
        """Read a command's words: `[COLOUR] [CENTISECONDS]`, and then keys with their values."""
        rest = [word.lower() for word in words]
        colour = colour_of(rest.pop(0)) if rest and rest[0] in COLOURS else None
        rest = ["interval", *rest] if rest and rest[0].isdecimal() else rest
        options, restrictions = {}, []
        while rest:
            key, count = rest[0], 3 if rest[0] in ("allow", "avoid") else 1
            values, rest = rest[1 : 1 + count], rest[1 + count :]
            if len(values) < count:
                needs = "a value" if count == 1 else "a colour, vertices and a depth"
                raise CommandFailure(f"syntax error: {key[:40]!r} needs {needs}")
            if count == 1:
                options[key] = values[0]
            else:
                restrictions.append([key, *values])
        for key, value in options.items():
            if key not in _COUNTS and not (key == "ownership" and is_katago) and value != "false":
                raise CommandFailure(f"the option {key[:40]!r} is not supported")
        counts = {key: integer_of(options[key]) for key in _COUNTS if key in options}
        seconds = max(counts.get("interval", 100) / 100, _SHORTEST_INTERVAL)
        wants_ownership = options.get("ownership") == "true"
        avoided = _avoided(restrictions, size) if restrictions else None
        return cls(is_katago, colour, seconds, counts.get("maxmoves"), wants_ownership, avoided)

    def line(self, candidates: Sequence[Candidate], ownership: Array | None, size: int) -> str:
        """Return one line of the analysis. It is empty while there is no candidate."""
        parts = [
            f"info move {to_vertex(candidate.line[0], size)} visits {candidate.visits} "
            f"{self._statistics(candidate)} order {order} "
            f"pv {' '.join(to_vertex(move, size) for move in candidate.line)}"
            for order, candidate in enumerate(candidates[: self.max_moves])
        ]
        if parts and ownership is not None:
            parts += ["ownership", *(f"{owner:.3f}" for owner in ownership.tolist())]
        return " ".join(parts)

    def _statistics(self, candidate: Candidate) -> str:
        win, lead, prior = candidate.win, candidate.lead, candidate.prior
        if not self.is_katago:
            return f"winrate {round(10_000 * win)} prior {round(10_000 * prior)}"
        points = "" if lead is None else f" scoreMean {lead:.2f} scoreLead {lead:.2f}"
        return f"winrate {win:.6f}{points} prior {prior:.6f}"


def _avoided(restrictions: Sequence[Sequence[str]], size: int) -> Array:
    """Return for each side and move the depth to which that move is not searched.

    Each restriction is `allow` or `avoid`, a colour, vertices and a depth. Several `allow`s add up.
    """
    avoided, limited = np.zeros((2, 2, size**2 + 1), np.int64)
    allowed = np.zeros(avoided.shape, bool)
    for key, colour, vertices, depth in restrictions:
        side, moves = colour_of(colour) - BLACK, _moves(vertices, size)
        if not 0 <= (plies := integer_of(depth)) < 2**31:
            raise CommandFailure("syntax error: the depth is out of range")
        if key == "avoid":
            avoided[side, moves] = np.maximum(avoided[side, moves], plies)
        else:
            allowed[side, moves], limited[side] = True, np.maximum(limited[side], plies)
    return np.maximum(avoided, limited * ~allowed)


def _moves(vertices: str, size: int) -> list[int]:
    """Read vertices with commas between them. `A1:C3` is a rectangle, and `resign` is ignored."""
    moves = []
    for item in set(vertices.split(",")) - {"", "resign"}:
        corners = [move_of(vertex, size) for vertex in item.split(":")]
        rows, columns = np.divmod(corners, size)
        moves += [
            row * size + column
            for row in range(rows.min(), rows.max() + 1)
            for column in range(columns.min(), columns.max() + 1)
        ]
        if max(moves) > size**2:
            raise CommandFailure("syntax error: a rectangle needs two points")
    return moves
