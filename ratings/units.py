"""Elo, and the natural units that the statistics work in: log-odds of winning."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Pair: TypeAlias = tuple[int, int]

ELO = 400 / math.log(10)
"""Elo points in one natural unit."""
Z95 = 1.959964
RISK = 0.05
"""Of any false alarm in one family of tests."""
