"""The input planes of chess networks."""
