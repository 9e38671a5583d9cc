"""The orders in which a policy may have AlphaZero's 11,259 moves, other than ours."""

from collections.abc import Iterator

import numpy as np

from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.shogi.rules.notation import (
    HAND_KINDS,
    KIND_NAMES,
    POLICY_PLANES,
    SQUARES,
)
from goleague.selfplay.games.shogi.rules.policy import (
    DROP_PLANE,
    JUMP_PLANE,
    PROMOTION_PLANE,
    policy_targets,
)
from goleague.selfplay.networks.corrections import Correction
from goleague.selfplay.networks.piece_probe import reordering, usual_move_orders

_LOGITS = np.arange(POLICY_PLANES * SQUARES).reshape(POLICY_PLANES, 9, 9)
_PLANES = f"policy.reshape(-1, {POLICY_PLANES}, 9, 9)"
_OUR_DROPS = "".join(KIND_NAMES[:HAND_KINDS])
_USUAL_DROPS = ("PLNSGBR", "GPLNSBR", "RBGSNLP", "GRBSNLP")


def turned_logits(images: Array) -> Array:
    """A knight's jump that has no image keeps its plane, since only its origin can be turned."""
    targets = policy_targets().reshape(POLICY_PLANES, SQUARES)[:PROMOTION_PLANE]
    planes, origins = np.indices(targets.shape)
    plane_of = np.full((SQUARES, SQUARES), -1)
    plane_of[origins, targets] = np.where(origins == targets, -1, planes)
    turned = plane_of[images[origins], images[targets]]
    steps = np.where(turned < 0, planes, turned) * SQUARES + images
    drops = np.arange(DROP_PLANE, POLICY_PLANES)[:, None] * SQUARES + images
    return np.concatenate([steps, steps + PROMOTION_PLANE * SQUARES, drops]).ravel()


def of_moves() -> Iterator[Correction]:
    """Yield the corrections that change the moves on the board."""
    yield from usual_move_orders(POLICY_PLANES, SQUARES)
    for turn, order in {
        ".flip(2)": _LOGITS[:, ::-1],
        ".flip(3)": _LOGITS[:, :, ::-1],
        ".flip(2, 3)": _LOGITS[:, ::-1, ::-1],
        ".mT": _LOGITS.swapaxes(1, 2),
    }.items():
        mistake = "policy's squares are turned, and its directions are not"
        yield reordering("policy_turned", mistake, f"policy = {_PLANES}{turn}.flatten(1)", order)
    for shift, mistake in ((-HAND_KINDS, "has the drops first"), (HAND_KINDS, "is 7 planes early")):
        line = f"policy = {_PLANES}.roll({shift}, 1).flatten(1)"
        yield reordering("drop_planes", f"policy {mistake}", line, np.roll(_LOGITS, shift, 0))
    slides = np.arange(JUMP_PLANE).reshape(8, 8)
    for mistake, planes in {
        "goes by distance and then by direction": slides.T,
        "has its directions anticlockwise": np.roll(slides[::-1], 1, 0),
        "has its directions begin backward": np.roll(slides, 4, 0),
    }.items():
        steps = np.r_[planes.ravel(), JUMP_PLANE:PROMOTION_PLANE]
        yield _taking("policy_layout", mistake, [*steps, *steps + PROMOTION_PLANE])
    for mistake, planes in {
        "has the promotions first": np.r_[PROMOTION_PLANE:DROP_PLANE, :PROMOTION_PLANE],
        "has each promotion beside its plain move": np.r_[:DROP_PLANE:2, 1:DROP_PLANE:2],
        "has the knight's jumps after the promotions": np.r_[:64, 128, 129, 64:128, 130, 131],
    }.items():
        yield _taking("promotion_planes", mistake, list(planes))


def of_drops() -> Iterator[Correction]:
    """Yield the corrections of a policy that drops the pieces in another order."""
    for theirs in _USUAL_DROPS:
        places = np.array([theirs.index(kind) for kind in _OUR_DROPS])
        for order in dict.fromkeys([tuple(places), tuple(places.argsort())]):
            named = "".join(_OUR_DROPS[kind] for kind in np.argsort(order))
            mistake = f"drops the pieces in the order {named}, and not {_OUR_DROPS}"
            yield _taking("drop_planes", mistake, list(np.add(order, DROP_PLANE)), DROP_PLANE)


def _taking(kind: str, mistake: str, planes: list[int], first: int = 0) -> Correction:
    """Return the correction that puts these planes in place of as many from the `first`."""
    last, order = first + len(planes), _LOGITS.copy()
    order[first:last] = _LOGITS[planes]
    places = f"[*range({first}), " if first else "["
    places += ", ".join(map(str, planes))
    places += f", *range({last}, {POLICY_PLANES})]" if last < POLICY_PLANES else "]"
    line = f"policy = {_PLANES}[:, {places}].flatten(1)"
    return reordering(kind, f"policy {mistake}", line, order)
