"""Read openings from SGF: every variation of every game, as far as a set number of moves."""

from collections.abc import Iterator
from typing import Any

from sgfmill import sgf_grammar, sgf_properties

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Opening
from goleague.selfplay.games.go.records.decoding import decode
from goleague.selfplay.games.go.rules.coords import from_sgfmill

_SET_UP = {"AB", "AW", "AE"}


def read_openings(data: bytes, size: int, depth: int) -> Iterator[Opening | str]:
    """Yield each variation's moves as far as a pass, or why it is left out."""
    for tree in sgf_grammar.parse_sgf_collection(decode(data).encode()):
        yield from _lines(tree, size, depth)


def _lines(tree: Any, size: int, depth: int) -> Iterator[Opening | str]:
    written = tree.sequence[0].get("SZ", [b"19"])[0].decode("ascii", "replace").strip()
    if set(written.split(":")) != {str(size)}:
        yield f"for board size {written[:8]}"
        return
    branches: list[tuple[Any, Opening]] = [(tree, ())]
    while branches:
        branch, moves = branches.pop()
        try:
            moves, goes_on = _follow(branch.sequence, moves, size, depth)
        except LeagueError as error:
            yield str(error)
            continue
        if goes_on and branch.children:
            branches += [(child, moves) for child in reversed(branch.children)]
        else:
            yield moves


def _follow(nodes: list[Any], moves: Opening, size: int, depth: int) -> tuple[Opening, bool]:
    """Return the line with these nodes added, and whether it may go on."""
    for node in nodes:
        turn, other = ("B", "W") if len(moves) % 2 == 0 else ("W", "B")
        if _SET_UP & node.keys():
            raise LeagueError("with handicap or set-up stones")
        if other in node:
            raise LeagueError("with a move out of turn")
        if turn not in node:
            continue
        try:
            point = sgf_properties.interpret_go_point(node[turn][0].strip(), size)
        except ValueError as error:
            raise LeagueError("with a move off the board") from error
        if point is not None:
            moves = (*moves, from_sgfmill(point, size))
        if point is None or len(moves) == depth:
            return moves, False
    return moves, True
