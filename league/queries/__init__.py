"""What the games show and what the networks say: each command gathers for one analysis."""
