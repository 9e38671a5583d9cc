"""Who plays: finding checkpoints, the PLAYER notation, identities and cost estimates.

A `Participant` comes from a folder of checkpoints (`pool`) or from a PLAYER (`notation`). Once a
worker has checked it, it has an `identity`. `stored_identities` and `superseding` compare that with
the players that the league already has, and `participant_list` enters it in the league.
"""
