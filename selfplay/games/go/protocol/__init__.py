"""One of our players as a GTP 2 engine. `players/gtp.py` is the other end of such a wire."""
