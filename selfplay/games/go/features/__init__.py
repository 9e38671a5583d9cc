"""The input planes of Go networks."""
