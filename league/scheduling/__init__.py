"""Which games come next, which worker plays them, and when a league or a match has enough.

A `scheduler` chooses the pairings: `adaptive` or `fixed` for a league, and `match` for two players.
It knows what has been played from the `pairing_history`. The `league_dispatcher` gives each pairing
its seed and opening, and the `dispatcher` that it extends shares the games among the workers.
"""
