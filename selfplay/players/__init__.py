"""Descriptions of players, and what runs them: engines, searchers and the network cache."""
