"""Games as SGF."""
