"""The rules of Go. `state.py` is the way in from Python, and `kernels.py` from the search."""
