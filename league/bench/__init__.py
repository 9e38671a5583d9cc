"""Benchmarks, each a ratio beside a peer measured in the same run."""
