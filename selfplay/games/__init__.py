"""One package a game. Shared code reaches them only through `load_game`."""
