"""Plays many games at once, between players of any kinds.

A game is scored by its rules' `outcome`, at the end of `search/root.py`. `ActiveGame.score` turns
that or a resignation into a result, which `Game.adjudicate` may correct if an engine played. An
`Arbiter` keeps a game's clocks, and may end it earlier.
"""
