"""A vector of float32 for kernels, which Numba lacks.

A vector is two of this CPU's registers wide. Offsets count floats from the start of a contiguous
array of any shape, and are not checked.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 32 if binding.get_host_cpu_features().get("avx512f") else 16

Vector: TypeAlias = Any

_LLVM = ir.VectorType(ir.FloatType(), LANES)


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_VECTOR = _VectorType(f"float32x{LANES}")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _LLVM))


def _primitive(result: Any, emit: Callable[..., Any]) -> Any:
    """A function for kernels. `emit` gets LLVM's builder and the arguments, arrays as pointers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kinds, values = signature.args[0], cgutils.unpack_tuple(builder, arguments[0])
        return emit(
            builder,
            *(
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(kinds, values, strict=True)
            ),
        )

    return intrinsic(lambda _, *kinds: (result(types.StarArgTuple(kinds)), generate))


def _address(builder: Any, data: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(data, [offset]), _LLVM.as_pointer())


def _spread(builder: Any, number: Any) -> Any:
    single = number if number.type == _LLVM.element else builder.fptrunc(number, _LLVM.element)
    first = builder.insert_element(_LLVM(ir.Undefined), single, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _load(builder: Any, data: Any, offset: Any) -> Any:
    return builder.load(_address(builder, data, offset), align=4)


def _store(builder: Any, data: Any, offset: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, data, offset), align=4)


def _add_times(builder: Any, total: Any, number: Any, vector: Any) -> Any:
    product = builder.fmul(_spread(builder, number), vector, flags=["contract"])
    return builder.fadd(total, product, flags=["contract"])


def _relu(builder: Any, vector: Any) -> Any:
    """NaN stays NaN."""
    return builder.select(builder.fcmp_ordered("<", vector, _LLVM(None)), _LLVM(None), vector)


spread = _primitive(_VECTOR, _spread)
load = _primitive(_VECTOR, _load)
store = _primitive(types.none, _store)
add_times = _primitive(_VECTOR, _add_times)
relu = _primitive(_VECTOR, _relu)
plus = _primitive(_VECTOR, ir.IRBuilder.fadd)
minus = _primitive(_VECTOR, ir.IRBuilder.fsub)
