"""The processes that play the games, on this machine or on a Ray cluster."""
