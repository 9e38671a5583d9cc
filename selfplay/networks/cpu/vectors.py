"""Vectors for kernels, which Numba lacks.

A vector is one of this CPU's registers, and a *wide* one is two. Its lanes are float32, or int32
that each hold a pair of int16. Offsets count elements from the start of a contiguous array of any
shape, and are not checked.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, register_model

_, _, FEATURES = cpu_target.target_context.codegen().magic_tuple()
"""These are the CPU features that Numba compiles for, as in `+avx2,-avx512f`."""

HAS_INT16 = "+avx2" in FEATURES
LANES = 16 if "+avx512bw" in FEATURES else 8
WIDE = 2 * LANES

Vector: TypeAlias = Any

_FLOAT, _INT, _SHORT = ir.FloatType(), ir.IntType(32), ir.IntType(16)
_PAIR_PRODUCTS = {8: "llvm.x86.avx2.pmadd.wd", 16: "llvm.x86.avx512.pmaddw.d.512"}[LANES]
_LANES_PER_CACHE_LINE = 16
_ROUNDER = 1.5 * 2**23  # Added to a small float, it leaves the nearest integer in the low bits.


class _VectorType(types.Type):  # type: ignore[misc]
    """Numba's type for an LLVM vector of float32 or int32."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        super().__init__(f"{dtype}x{lanes}")
        self.llvm = ir.VectorType(_FLOAT if dtype == types.float32 else _INT, lanes)


register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))
_VECTOR = _VectorType(types.float32, LANES)


def _primitive(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn a function that emits LLVM code into one that kernels can call.

    It gets LLVM's builder and then the arguments, with arrays as pointers. `result` is the type of
    its result, or a function that finds that from the first argument's type.
    """

    def define(emit: Callable[..., Any]) -> Any:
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

        def declare(_: Any, *kinds: Any) -> Any:
            kind = result if isinstance(result, types.Type) else result(kinds[0])
            return kind(types.StarArgTuple(kinds)), generate

        return intrinsic(declare)

    return define


def _wide_like(array: Any) -> Any:
    return _VectorType(array.dtype, WIDE)


def _broadcast(builder: Any, number: Any, lanes: int = LANES) -> Any:
    """Return a vector with the number in every lane. A vector stays as it is."""
    if isinstance(number.type, ir.VectorType):
        return number
    if number.type == ir.DoubleType():
        number = builder.fptrunc(number, _FLOAT)
    blank = ir.VectorType(number.type, lanes)(ir.Undefined)
    first = builder.insert_element(blank, number, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, lanes)(None))


def _address(builder: Any, data: Any, offset: Any, lanes: int) -> Any:
    kind = ir.VectorType(data.type.pointee, lanes)
    return builder.bitcast(builder.gep(data, [offset]), kind.as_pointer())


def _bits(builder: Any, vector: Any, lane: Any = _INT) -> Any:
    return builder.bitcast(vector, ir.VectorType(lane, vector.type.count * 32 // lane.width))


def _rounded(builder: Any, vector: Any) -> Any:
    """Return integers whose low 16 bits are the nearest ones to the lanes."""
    rounder = _broadcast(builder, _FLOAT(_ROUNDER), vector.type.count)
    return _bits(builder, builder.fadd(vector, rounder, flags=["contract"]))


def _pick(builder: Any, first: Any, second: Any, lanes: range) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(lanes))(list(lanes)))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


broadcast = _primitive(_VECTOR)(_broadcast)
plus = _primitive(_VECTOR)(ir.IRBuilder.fadd)
minus = _primitive(_VECTOR)(ir.IRBuilder.fsub)
over = _primitive(_VECTOR)(ir.IRBuilder.fdiv)


@_primitive(_VECTOR)
def times(builder: Any, factor: Any, vector: Any) -> Any:
    return builder.fmul(_broadcast(builder, factor), vector, flags=["contract"])


@_primitive(lambda total: total)
def add_times(builder: Any, total: Any, factor: Any, vector: Any) -> Any:
    """Return total + factor × vector. An integer lane gains the sum of its pair's two products."""
    factor = _broadcast(builder, factor, vector.type.count)
    if vector.type.element == _FLOAT:
        product = builder.fmul(factor, vector, flags=["contract"])
        return builder.fadd(total, product, flags=["contract"])
    halves = []
    for lanes in (range(LANES), range(LANES, WIDE)):
        pairs = [_bits(builder, _pick(builder, x, x, lanes), _SHORT) for x in (factor, vector)]
        halves.append(_call(builder, _PAIR_PRODUCTS, ir.VectorType(_INT, LANES), *pairs))
    return builder.add(total, _pick(builder, halves[0], halves[1], range(WIDE)))


@_primitive(_VECTOR)
def at_least(builder: Any, vector: Any, floor: Any) -> Any:
    """Return the larger of each two lanes. NaN stays NaN."""
    return builder.select(builder.fcmp_ordered("<", vector, floor), floor, vector)


@_primitive(_VECTOR)
def at_most(builder: Any, vector: Any, ceiling: Any) -> Any:
    """Return the smaller of each two lanes. NaN stays NaN."""
    return builder.select(builder.fcmp_ordered(">", vector, ceiling), ceiling, vector)


@_primitive(_VECTOR)
def nearest_integer(builder: Any, vector: Any) -> Any:
    return _call(builder, f"llvm.rint.v{LANES}f32", vector.type, vector)


@_primitive(_VECTOR)
def power_of_two(builder: Any, exponents: Any) -> Any:
    """The exponents must be integers from -126 to 127."""
    biased = builder.add(_rounded(builder, exponents), _broadcast(builder, _INT(127)))
    return builder.bitcast(builder.shl(biased, _broadcast(builder, _INT(23))), exponents.type)


@_primitive(_VECTOR)
def larger_magnitude(builder: Any, magnitude: Any, vector: Any) -> Any:
    """Return max(magnitude, |vector|). Lanes are compared as integers, so NaN is the largest."""
    old, new = _bits(builder, magnitude), _bits(builder, vector)
    new = builder.and_(new, _broadcast(builder, _INT(2**31 - 1)))
    return builder.bitcast(
        builder.select(builder.icmp_signed(">", old, new), old, new), vector.type
    )


@_primitive(types.float32)
def largest_lane(builder: Any, magnitude: Any) -> Any:
    name = f"llvm.vector.reduce.smax.v{LANES}i32"
    return builder.bitcast(_call(builder, name, _INT, _bits(builder, magnitude)), _FLOAT)


@_primitive(lambda array: array.dtype)
def load_one(builder: Any, data: Any, offset: Any) -> Any:
    return builder.load(builder.gep(data, [offset]))


@_primitive(_VECTOR)
def load(builder: Any, data: Any, offset: Any) -> Any:
    return builder.load(_address(builder, data, offset, LANES), align=4)


@_primitive(_wide_like)
def load_wide(builder: Any, data: Any, offset: Any) -> Any:
    return builder.load(_address(builder, data, offset, WIDE), align=4)


@_primitive(_wide_like)
def wide_zeros(builder: Any, data: Any) -> Any:
    return ir.VectorType(data.type.pointee, WIDE)(None)


@_primitive(types.none)
def store(builder: Any, data: Any, offset: Any, vector: Any) -> None:
    """Store a vector into an array of float32 or, rounded, into one of int16."""
    lanes = vector.type.count
    if vector.type.element == _INT:
        vector = builder.sitofp(vector, ir.VectorType(_FLOAT, lanes))
    if data.type.pointee == _SHORT:
        vector = builder.trunc(_rounded(builder, vector), ir.VectorType(_SHORT, lanes))
    builder.store(vector, _address(builder, data, offset, lanes), align=2)


@_primitive(types.none)
def prefetch_wide(builder: Any, data: Any, offset: Any) -> None:
    """Start loading a wide vector into the cache. The offset may lie beyond the array."""
    for lane in range(0, WIDE, _LANES_PER_CACHE_LINE):
        address = builder.gep(data, [builder.add(offset, offset.type(lane))])
        to_read, to_second_level, as_data = _INT(0), _INT(2), _INT(1)
        arguments = builder.bitcast(address, cgutils.voidptr_t), to_read, to_second_level, as_data
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), *arguments)
