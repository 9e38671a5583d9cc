"""What the diagrams of games with moving pieces share: pieces on squares, and arrows for moves."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from goleague.analysis.diagram import Place, Step, text_at

_ARROW = "#0B4F8A"
_MOST_ARROWS, _LEAST_SHARE = 6, 0.02


def stacked(names: Sequence[str], place: Place) -> list[str]:
    """Put some symbols on a square as one shape, so that the order of squares does not matter."""
    uses = [f'<use href="#{name}" x="{place[1]}" y="{place[0]}"/>' for name in names]
    return [f"<g>{''.join(uses)}</g>"] if len(uses) > 1 else uses


def arrows(
    heat: Mapping[int, float], step_of: Callable[[int], Step], scale: float = 1
) -> list[str]:
    """A likelier move has a wider arrow. Its share, in per cent, stands on the arrow's head.

    Moves that differ only in promotion share an arrow. Where a likelier move ends on the same
    square, the share stands further back. `scale` enlarges the shares, on a board of small squares.
    """
    shares = defaultdict[Step, float](float)
    for move, share in heat.items():
        shares[step_of(move)] += share
    likely = (item for item in shares.items() if item[1] >= _LEAST_SHARE)
    ranked = sorted(likely, key=lambda item: -item[1])[:_MOST_ARROWS]
    shafts, labels, reached = [], [], set()
    for (origin, target), share in ranked:
        tail, tip = complex(origin[1], origin[0]), complex(target[1], target[0])
        shafts.append(_arrow(tail, tip, strength=share / ranked[0][1]))
        at = tip + (0.55 * scale if target in reached else 0.16) * (tail - tip) / abs(tail - tip)
        reached.add(target)
        x, y = round(at.real, 2), round(at.imag, 2)
        disc = f'<circle cx="{x}" cy="{y}" r="{0.19 * scale:g}" fill="{_ARROW}"/>'
        labels.append(f"<g>{disc}{text_at(x, y, f'{100 * share:.0f}', '#fff', 0.22 * scale)}</g>")
    return [*reversed(shafts), *reversed(labels)]


def _arrow(tail: complex, tip: complex, strength: float) -> str:
    """The ends are the centres of two squares, as x + iy."""
    forward, half = (tip - tail) / abs(tip - tail), 0.04 + 0.08 * math.sqrt(strength)
    tail, neck, tip = tail + 0.3 * forward, tip - 0.34 * forward, tip + 0.28 * forward
    side = [(tail, half), (neck, half), (neck, half + 0.24)]
    left, right = ([at + turn * forward * out for at, out in side] for turn in (1j, -1j))
    outline = "L".join(f"{at.real:.2f} {at.imag:.2f}" for at in (*left, tip, *reversed(right)))
    return f'<path d="M{outline}Z" fill="{_ARROW}" opacity="{0.4 + 0.45 * strength:.2f}"/>'
