"""Lc0's network files."""
