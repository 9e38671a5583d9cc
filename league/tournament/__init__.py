"""The commands that play games: `run`, `match`, `scale` and `tune`, and the steps that they share.

Each command says who is to play (`requested_players`), and then does this:

    with Tournament.open(settings, players, listener, folder) as tournament:
        tournament.play(participants, scheduler)

`Tournament.open` takes these steps, which are in `tournament_setup`:

1. It parses the players, so that a typing mistake leaves no folder behind.
2. It locks the league's store, and merges the user's settings with its `stored_settings`.
3. It starts the workers.
4. It fixes the game and its rules (`game_choice`).
5. It has the workers check the players (`player_checker`, `convention_checker`) and the `openings`.
6. It chooses the visits, the seed and the stop rule, which complete the `tournament_config`.
7. It saves the choices, and prints them (`announcements`).

`Tournament.play` runs the `game_loop`, which sends games to the workers and commits their results.
It retires any `failing_players`. No pairing is chosen in this package. That is the job of a
scheduler in `league.scheduling`. When the scheduler has no more games, the command reads its result
from the store.

Under `league run --watch`, the `pool_watcher` finds new checkpoints while games are played, and
`Tournament.add_players` lets them join. `check` and `demo` are the commands of those names, and
`tuning` is the command `tune`.
"""
