"""Openings and joseki: lines of play under symmetry, counted and dated."""
