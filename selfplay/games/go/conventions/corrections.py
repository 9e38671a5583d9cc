"""The usual mistakes in a Go network's policy and planes, each with the line that undoes it."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks.corrections import Correction

# Each key says whether the rows are flipped, whether the columns are, and whether they then swap.
_TURNS = {
    (False, False, True): ("is transposed: it goes by column * size + row", ".mT"),
    (True, False, False): ("is upside down: its first row is the bottom one", ".flip(1)"),
    (False, True, False): ("is mirrored left to right", ".flip(2)"),
    (True, True, False): ("is turned by half a circle", ".flip(1, 2)"),
    (True, False, True): ("is turned by a quarter of a circle", ".flip(1).mT"),
    (False, True, True): ("is turned by a quarter of a circle", ".flip(2).mT"),
    (True, True, True): ("is mirrored in the other diagonal", ".flip(1, 2).mT"),
}


def of_policy(size: int, lacks_pass: bool = False) -> Iterator[Correction]:
    """Yield the corrections of a policy whose moves are in another order, or that is negated."""
    moves, roll = np.arange(size * size + 1), "policy = policy.roll(-1, 1)"
    if not lacks_pass:
        mistake = "policy has the pass first"
        yield Correction("pass_first", mistake, roll, _taking(np.roll(moves, -1)))
    mistake, line = "policy is negated", "policy = -policy"
    yield Correction("policy_negated", mistake, line, lambda policy, _: -policy)
    for (rows, columns, is_transposed), (mistake, turn) in _TURNS.items():
        grid = moves[:-1].reshape(size, size)[:: -1 if rows else 1, :: -1 if columns else 1]
        order = np.append((grid.T if is_transposed else grid).ravel(), moves[-1])
        kind = "policy_transposed" if turn == ".mT" else "policy_turned"
        turned = f".reshape(-1, {size}, {size}){turn}.flatten(1)"
        if lacks_pass:
            yield Correction(kind, f"policy {mistake}", f"policy = policy{turned}", _taking(order))
            continue
        line = f"policy = torch.cat([policy[:, :-1]{turned}, policy[:, -1:]], 1)"
        yield Correction(kind, f"policy {mistake}", line, _taking(order))
        both = f"policy has the pass first, and {mistake}"
        yield Correction(kind, both, f"{roll}; {line}", _taking(np.roll(moves, -1)[order]))


def of_planes(count: int, has_channels_last: bool = False) -> Iterator[Correction]:
    """Yield the corrections of the first input, which is [batch, count, size, size]."""
    if count == 1:
        mistake = "plane has the two sides' signs swapped"
        yield Correction(
            "plane_order", mistake, "planes = -planes", lambda planes, _: -planes, True
        )
        return
    axes = "..." if has_channels_last else ":"
    swaps = list(dict.fromkeys(_swaps_of_sides(count)))
    for order in dict.fromkeys([*swaps, *_other_orders(count)]):
        if order != tuple(range(count)):
            line = f"planes = planes[{axes}, {list(order)}]"
            is_swap = order in swaps
            mistake = "planes have the sides swapped" if is_swap else "planes are in another order"
            yield Correction("plane_order", mistake, line, _taking(order), is_swap)
    for order in swaps:
        yield Correction(
            "plane_order",
            "planes are Black's and White's where it wants the mover's and the opponent's, or the "
            "reverse",
            f"planes[white_is_to_move] = planes[white_is_to_move][{axes}, {list(order)}]",
            lambda planes, colours, order=order: np.where(  # type: ignore[misc]
                colours[:, None, None, None] > 0, planes, planes[:, order]
            ),
            swaps_sides=True,
        )


def _swaps_of_sides(count: int) -> Iterator[tuple[int, ...]]:
    """Yield the orders that swap the sides: in the first planes, or all through a history."""
    for first in range(min(2, count - 1)):
        yield (*range(first), first + 1, first, *range(first + 2, count))
    for pairs, rest in _histories(count):
        for history in (pairs[:, ::-1], pairs.reshape(2, -1)[::-1]):
            yield (*history.ravel().tolist(), *rest)


def _other_orders(count: int) -> Iterator[tuple[int, ...]]:
    planes = tuple(range(count))
    yield from (planes[::-1], planes[1:] + planes[:1], planes[-1:] + planes[:-1])
    for pairs, rest in _histories(count):
        blocks = pairs.reshape(2, -1)
        for history in (pairs[::-1], blocks[:, ::-1], pairs.T, blocks.T):
            yield (*history.ravel().tolist(), *rest)


def _histories(count: int) -> Iterator[tuple[Array, range]]:
    """Yield the planes that may be pairs of boards, [ages, 2], and the up to two after them."""
    for ages in sorted({(count - 1) // 2, count // 2} - {0}):
        yield np.arange(2 * ages).reshape(ages, 2), range(2 * ages, count)


def _taking(order: Sequence[int] | Array) -> Callable[[Array, Array], Array]:
    return lambda batch, _: np.ascontiguousarray(batch[:, np.asarray(order)])
