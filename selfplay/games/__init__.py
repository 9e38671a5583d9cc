"""One package for each game. Shared code reaches a game only through `core.game.load_game`.

A new game needs a subclass of `Game` in its `game.py`, its rules as compiled code (`core.rules`),
an `Encoder`, and a `RecordFormat`. `tests/goleague_tictactoe` is the smallest example, and
`docs/adding-a-game.md` goes through it.
"""
