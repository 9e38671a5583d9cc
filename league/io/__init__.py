"""Bring in games and results from record files, other leagues and tables."""
