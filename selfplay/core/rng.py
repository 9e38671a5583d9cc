"""Random numbers and hashing for kernels.

A generator is any record with a uint64 field `rng`. Every game carries its own, so its course
does not depend on which other games share its batch. The algorithm is SplitMix64 (Steele, Lea
and Flood, 2014).
"""

import math

import numpy as np

from goleague.selfplay.core.jit import Record, helper, inline, record

GENERATOR = record(rng=np.uint64)

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_SECOND = np.uint64(0x94D049BB133111EB)


@inline
def mix(a: int | np.uint64, b: int | np.uint64) -> np.uint64:
    """Hash two integers into one."""
    z = np.uint64(a) + (np.uint64(b) + np.uint64(1)) * _GOLDEN
    z = (z ^ (z >> np.uint64(30))) * _FIRST
    z = (z ^ (z >> np.uint64(27))) * _SECOND
    return z ^ (z >> np.uint64(31))


@inline
def next_32_bits(generator: Record) -> np.uint64:
    generator.rng += _GOLDEN
    return mix(generator.rng, 0) >> np.uint64(32)


@inline
def below(generator: Record, limit: int) -> np.uint32:
    """An integer in [0, limit)."""
    return np.uint32((next_32_bits(generator) * np.uint64(limit)) >> np.uint64(32))


@inline
def fraction(bits: np.uint64) -> float:
    """A number in (0, 1), both ends left out, from the low 32 bits."""
    return (float(np.uint32(bits)) + 0.5) / 2.0**32


@inline
def uniform(generator: Record) -> float:
    return fraction(next_32_bits(generator))


@helper
def gamma(generator: Record, shape: float) -> float:
    """A Gamma(shape, 1) variate (Marsaglia and Tsang, 2000), drawn at shape + 1 and scaled."""
    d = shape + 2 / 3
    while True:
        x = math.sqrt(-2 * math.log(uniform(generator))) * math.cos(
            2 * math.pi * uniform(generator)
        )
        v = (1 + x / math.sqrt(9 * d)) ** 3
        if v > 0 and math.log(uniform(generator)) < x * x / 2 + d - d * v + d * math.log(v):
            return d * v * math.pow(uniform(generator), 1 / shape)
