"""Which games come next, and when a league or a match has enough."""
