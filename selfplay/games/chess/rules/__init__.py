"""The rules of chess. Only `notation` can be imported without Numba."""
