"""Tic-tac-toe as a plug-in game: the least that `league` needs to train, rate and show one.

It differs from Go wherever shared code might assume Go. White moves first, nobody passes, there is
no margin, most games are drawn, a move is not its logit, and one input plane holds a count.
"""
