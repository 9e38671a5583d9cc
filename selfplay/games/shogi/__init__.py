"""Shogi. `game.Shogi` is the only name that shared code uses."""
