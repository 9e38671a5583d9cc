"""The mistakes of a loader that any game can have, each with the line that undoes it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from goleague.selfplay.core.jit import Array


class Correction(NamedTuple):
    """A mistake that a loader may have made, and how to undo it."""

    kind: str
    mistake: str
    """This completes a sentence that begins with "Its"."""
    line: str
    """This line of Python, in the module's `forward`, undoes the mistake."""
    apply: Callable[[Array, Array], Array]
    """This undoes it in a batch, given the colours to move: 1 for Black and -1 for White."""
    swaps_sides: bool = False


def of_view(output: str) -> Iterator[Correction]:
    """Yield the corrections of a `value` or a `lead` that is not from the mover's view."""
    yield Correction(
        f"{output}_negated",
        f"{output} is negated: it is for the player who has just moved",
        f"{output} = -{output}",
        lambda values, _: -values,
    )
    for name, sign in (("Black", 1), ("White", -1)):
        yield Correction(
            f"{output}_for_{name.lower()}",
            f"{output} is from {name}'s view, and not from that of the player to move",
            f"{output} = torch.where({name.lower()}_is_to_move, {output}, -{output})",
            lambda values, colours, sign=sign: sign * colours * values,  # type: ignore[misc]
        )


def of_range() -> Iterator[Correction]:
    """Yield the corrections of a value that is never below 0."""
    mistake, line = "value runs from 0 to 1, and not from -1 to 1", "value = 2 * value - 1"
    yield Correction("value_range", mistake, line, lambda values, _: 2 * values - 1)
    for view in of_view("value"):
        yield Correction(
            "value_range",
            f"{mistake}. Also, its {view.mistake}",
            f"{line}; {view.line}",
            lambda values, colours, view=view: view.apply(2 * values - 1, colours),  # type: ignore[misc]
        )
