"""The board as it is, and mirrored from left to right. The other six are left out on purpose."""

import numpy as np

_SQUARES = np.arange(18, dtype=np.uint16).reshape(2, 3, 3)
SYMMETRIES = np.stack([_SQUARES.ravel(), _SQUARES[..., ::-1].ravel()])
