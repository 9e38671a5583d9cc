"""Batched Monte Carlo tree search: many games advance together, by one leaf each.

`kernels` loops over the games, and `simulation` is what one game does next. That descends the
`tree` by `puct` or `gumbel`, `expand`s a leaf, and at the `root` begins and ends each search.
"""
