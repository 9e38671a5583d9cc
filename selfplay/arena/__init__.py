"""Plays many games at once, between players of any kinds."""
