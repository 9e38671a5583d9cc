"""Search on a CUDA device, compiled from the same rules and search as on the CPU."""
