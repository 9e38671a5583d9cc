"""Shogi's records: CSA and KIF files, and books of SFEN."""
