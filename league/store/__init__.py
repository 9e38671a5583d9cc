"""The store: one SQLite file for each league. It never interprets a game's moves."""
