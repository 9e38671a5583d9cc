"""Draw the lines of baselines, with labels where they cover nothing."""

from collections.abc import Iterable, Mapping
from itertools import product

from matplotlib.axes import Axes
from matplotlib.transforms import Affine2D, Bbox

from goleague.analysis.charts.chart import Limits, spread
from goleague.analysis.formatting import abbreviated
from goleague.analysis.printing.style import GREY, GUIDE
from goleague.analysis.printing.typesetter import Typesetter

_BESIDE_SHARE, _LETTERS_AN_INCH = 0.37, 12  # A label beside the axes takes about two lines.
_GAP, _CLEARANCE = 0.015, 0.03  # Inches from a label to its own line, and to a curve.


def draw_levels(
    axes: Axes, levels: Mapping[str, float], size: tuple[float, float], typesetter: Typesetter
) -> float:
    """Label them in the axes of that `size`, or else beside it. Returns the inches taken there."""
    (width, height), limits = size, Limits(*axes.get_ylim())
    inside = _places_inside(axes, levels, size, typesetter) if levels else {}
    for level in levels.values():
        axes.axhline(level, **GUIDE)
    across = axes.get_yaxis_transform()
    if len(inside) == len(levels):
        for name, (is_right, is_above) in inside.items():
            axes.annotate(
                typesetter.text(name),
                (0.995 if is_right else 0.015, levels[name]),
                (0, 1 if is_above else -1.5),
                xycoords=across,
                textcoords="offset points",
                horizontalalignment="right" if is_right else "left",
                verticalalignment="bottom" if is_above else "top",
                size="small",
            )
        return 0
    labels, an_inch = labels_beside(levels, width, typesetter), (limits.high - limits.low) / height
    places = spread([*levels.values()], [an_inch * typesetter.height(it) for it in labels], limits)
    for label, level, place in zip(labels, levels.values(), places, strict=True):
        axes.plot([1, 1.035], [level, place], transform=across, clip_on=False, c=GREY, lw=0.5)
        axes.text(1.045, place, label, transform=across, verticalalignment="center", size="small")
    return max(typesetter.width(line) for label in labels for line in label.split("\n"))


def labels_beside(names: Iterable[str], width: float, typesetter: Typesetter) -> list[str]:
    labels = abbreviated(list(names), int(_LETTERS_AN_INCH * width))
    return [typesetter.wrapped(label, _BESIDE_SHARE * width) for label in labels]


def _places_inside(
    axes: Axes, levels: Mapping[str, float], size: tuple[float, float], typesetter: Typesetter
) -> dict[str, tuple[bool, bool]]:
    """Return whether each label goes to the right, and above its line, if it has a free corner."""
    (width, height), (left, _) = size, axes.get_xlim()
    to_inches = axes.transScale + axes.transLimits + Affine2D().scale(width, height)
    paths = [to_inches.transform_path(line.get_path()) for line in axes.lines]
    heights = {name: to_inches.transform((left, level))[1] for name, level in levels.items()}
    places, taken = {}, list[Bbox]()
    for name, y in heights.items():
        wide, tall = typesetter.width(name), typesetter.height("")
        for is_above, is_right in product((True, False), repeat=2):
            corner = (width - wide) * is_right, y + _GAP if is_above else y - _GAP - tall
            box = Bbox.from_bounds(*corner, wide, tall)
            if (
                wide < width
                and 0 < box.y0 < height - tall
                and not box.count_overlaps(taken)
                and not any(
                    box.y0 - _GAP / 2 < other < box.y1 + _GAP / 2 for other in heights.values()
                )
                and not any(path.intersects_bbox(box.padded(_CLEARANCE), False) for path in paths)
            ):
                places[name] = is_right, is_above
                taken.append(box)
                break
    return places
