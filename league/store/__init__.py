"""The record: one SQLite file a league. It never looks inside a game's moves."""
