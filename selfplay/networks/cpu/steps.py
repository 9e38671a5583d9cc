"""The instructions that the kernels run.

Each position has its own stretch of *memory*, in which every activation is a float32 matrix. That
has a row for each square of the board, or only one row, and its channels are padded to a whole
number of wide vectors. A network's *weights* are one more array.
"""

from enum import IntEnum

import numpy as np

from goleague.selfplay.core.jit import record


class Op(IntEnum):
    """What a step computes. The interpreter relies on their order.

    The first four end by applying the unit, the bias, the term, the skip and the floor.
    """

    WINOGRAD = 0  # A 3×3 convolution.
    SCATTER = 1  # A convolution of any odd size, which is quick if most inputs are 0.
    MATMUL = 2  # A linear layer, or a 1×1 convolution.
    AFFINE = 3
    MULTIPLY = 4  # x × skip
    MAXIMUM = 5  # max(x, skip)
    SIGMOID = 6
    MISH = 7
    EXP = 8
    LOG = 9
    SOFTPLUS = 10
    RECIPROCAL = 11
    LOG_SOFTMAX = 12  # Over the channels of each row.
    SUM_ROWS = 13
    MAX_ROWS = 14
    GATHER = 15  # The weights are offsets in memory.
    FILL = 16  # The weights are the result.
    READ = 17  # x is an offset in the position's inputs, whose channels are not padded.
    WRITE = 18  # y is an offset in its outputs, likewise.


STEP = record(
    op=np.int64,
    rows=np.int64,  # Those of x or of y, whichever has more.
    side=np.int64,  # The side of the board, for a convolution.
    tile=np.int64,  # The side of its tiles, for WINOGRAD.
    taps=np.int64,  # The side of its filter.
    channels=np.int64,  # Those of y, without the padding.
    inputs=np.int64,  # The padded channels of x.
    outputs=np.int64,  # The padded channels of y.
    # These are offsets in memory. A step without a term or a skip points at a row of zeros.
    x=np.int64,
    y=np.int64,
    term=np.int64,  # One row, which is added to every row.
    skip=np.int64,
    skip_stride=np.int64,  # 0 if the skip has only one row.
    # These are offsets in the weights.
    weights=np.int64,
    unit=np.int64,  # y is max(floor, unit × result + bias + term + skip).
    bias=np.int64,
    floor=np.float32,
    is_activated=np.bool_,  # If so, WINOGRAD convolves max(0, scale × x + shift).
    scale=np.int64,
    shift=np.int64,
)
