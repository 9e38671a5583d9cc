"""Array types, and the *natural unit* of the statistics: the logit of the expected score."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Pair: TypeAlias = tuple[int, int]

ELO = 400 / math.log(10)
"""The number of Elo points in one natural unit."""
Z95 = 1.959964
"""A 95% interval reaches this many standard errors to each side."""
RISK = 0.05
"""The accepted chance of any false alarm in one family of tests."""
