"""Fit an encoding's arrays to an exported model, which has fixed its batch, layout and types."""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import torch
from torch import Tensor

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.networks.heads import NamedOutputs

_TRACED_BATCHES = (1, 2, 3, 4, 8, 16, 32, 64, 128, 256, 512)


class DeclaredInput(NamedTuple):
    """What a file says of one of its inputs. None is a dimension of any size."""

    shape: tuple[int | None, ...]
    dtype: torch.dtype


class Batches(NamedTuple):
    """The sizes of batch that a model takes."""

    least: int = 1
    most: int = sys.maxsize


class InputForm(NamedTuple):
    """One way to give a model its inputs."""

    batches: Batches
    dtypes: Sequence[torch.dtype]
    arrange: Callable[[Tensor], Tensor] = Tensor.contiguous
    """It changes the layout of the first input."""

    def run(self, model: Callable[..., NamedOutputs], inputs: Sequence[Tensor]) -> NamedOutputs:
        """Return the outputs, with None for each one that has no row for each position."""
        arranged = [self.arrange(inputs[0]).contiguous(), *inputs[1:]]
        typed = [x.to(dtype) for x, dtype in zip(arranged, self.dtypes, strict=True)]
        if self.batches == Batches():
            return model(*typed)
        parts = zip(*(x.split(min(self.batches.most, len(x))) for x in typed), strict=True)
        answers = [self._run_padded(model, part) for part in parts]
        return {
            key: None if first is None else torch.cat([answer[key] for answer in answers])
            for key, first in answers[0].items()
        }

    def _run_padded(
        self, model: Callable[..., NamedOutputs], inputs: Sequence[Tensor]
    ) -> NamedOutputs:
        count = len(inputs[0])
        if (padded := max(count, self.batches.least)) > count:
            inputs = [x[torch.arange(padded, device=x.device) % count] for x in inputs]
        return {
            key: _by_row(output, padded)[:count] if _has_rows(output, padded) else None
            for key, output in model(*inputs).items()
        }


def working_form(
    forms: Iterator[InputForm], model: Callable[..., NamedOutputs], inputs: Sequence[Tensor]
) -> InputForm:
    """Return the first form in which the model runs, or else raise the first form's error."""
    errors = []
    for form in forms:
        try:
            if _keeps_rows(form, model, inputs):
                return form
        except Exception as error:
            errors.append(error)
    raise errors[0] if errors else PlayerError("its outputs have no row for each position.")


def _keeps_rows(
    form: InputForm, model: Callable[..., NamedOutputs], inputs: Sequence[Tensor]
) -> bool:
    """An export may take any batch, and yet reshape it to that of its example."""
    least, most = form.batches
    for rows in {min(max(count, least), most) for count in (2, 3)}:
        batch = [x[torch.arange(rows, device=x.device) % len(x)] for x in inputs]
        outputs = form._replace(batches=Batches()).run(model, batch).values()
        arrays = [output for output in outputs if isinstance(output, Tensor) and output.dim()]
        if rows > 1 and any(len(output) != rows for output in arrays):
            return False
    return True


def _has_rows(output: object, rows: int) -> bool:
    return isinstance(output, Tensor) and output.numel() > 0 and output.numel() % rows == 0


def _by_row(output: Tensor, rows: int) -> Tensor:
    """The other axes are kept if they can be, since a policy's shape tells its order."""
    return output if output.dim() > 1 and len(output) == rows else output.reshape(rows, -1)


def declared_forms(
    declared: Sequence[DeclaredInput], batches: Batches, inputs: Sequence[Tensor]
) -> Iterator[InputForm]:
    """Yield the form that the file declares, and then that form with fixed batches."""
    first, *others = declared or [DeclaredInput((), torch.float32)]
    arrange = next((it for it in _LAYOUTS if _fits(it(inputs[0]), first)), None)
    if len(declared) != len(inputs) or not arrange or not all(map(_fits, inputs[1:], others)):
        taken = " and ".join(_shape_text(it.shape[1:]) for it in declared) or "nothing"
        given = " and ".join(_shape_text(x.shape[1:]) for x in inputs)
        raise PlayerError(
            f"for each position it takes {taken}, and its encoding gives {given}.",
            "Give the --encoding and the --size that it was trained with.",
        )
    for x, (_, dtype) in zip(inputs, declared, strict=True):
        if not (dtype.is_floating_point or x.to(dtype).to(x.dtype).equal(x)):
            raise PlayerError(
                f"it takes {dtype}, which cannot hold its encoding's numbers.",
                "Give the --encoding that it was trained with.",
            )
    fixed = [Batches(n, n) for n in _TRACED_BATCHES if batches.least <= n <= batches.most]
    for sizes in dict.fromkeys([batches, *fixed]):
        yield InputForm(sizes, [it.dtype for it in declared], arrange)


def undeclared_forms(
    dtypes: Sequence[torch.dtype], inputs: Sequence[Tensor]
) -> Iterator[InputForm]:
    """Yield the forms that a TorchScript file may take, the likeliest first."""
    sizes = [Batches(), *(Batches(n, n) for n in _TRACED_BATCHES)]
    for batches, dtype, arrange in product(sizes, dtypes, _LAYOUTS):
        yield InputForm(batches, [dtype] * len(inputs), arrange)


_LAYOUTS: tuple[Callable[[Tensor], Tensor], ...] = (
    lambda x: x,
    lambda x: x.movedim(1, -1) if x.dim() == 4 else x,
    lambda x: x.movedim(-1, 1) if x.dim() == 4 else x,
    lambda x: x.squeeze(1) if x.dim() == 4 else x,
    lambda x: x.reshape(len(x), math.prod(x.shape[1:])),
)


def _fits(x: Tensor, declared: DeclaredInput) -> bool:
    sizes = zip(x.shape[1:], declared.shape[1:], strict=False)
    return x.dim() == len(declared.shape) and all(size in (None, ours) for ours, size in sizes)


def _shape_text(shape: Sequence[int | None]) -> str:
    return f"[{', '.join('any' if size is None else str(size) for size in shape)}]"


def declared_board(declared: Sequence[DeclaredInput]) -> int | None:
    """Return the side of the board, if the first input has two equal dimensions side by side."""
    shape = declared[0].shape[1:] if declared else ()
    pairs = pairwise(shape)
    return next((a for a, b in pairs if a == b), None) if len(shape) in (2, 3) else None
