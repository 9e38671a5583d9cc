"""The benchmarks of `league bench`. Each compares us with a peer that runs on the same machine."""
