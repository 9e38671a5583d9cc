"""`league tune`: Bayesian optimisation of a player's search options."""
