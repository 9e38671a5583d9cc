"""The rules of shogi. Only `notation` and `handicaps` can be imported without Numba."""
