"""Read and write Go records in SGF."""
