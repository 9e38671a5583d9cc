"""Chess and Chess960. `game.Chess` is the only name that shared code uses."""
